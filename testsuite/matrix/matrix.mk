# make check-matrix       the compiler's tests on each GCC; MATRIX='11 16' chooses versions
# make matrix-compilers   install those compilers, from Debian and with micromamba

MATRIX ?= 11 12 13 14 15 16
# Where the conda environments are, each called gcc-VERSION.
MATRIX_ENVIRONMENTS ?= $(BUILD)/compilers

TEST_PACKAGES += gfortran
DEBIAN_VERSIONS := 11 12
MATRIX_PACKAGES := $(foreach version,$(filter $(DEBIAN_VERSIONS),$(MATRIX)), \
  gcc-$(version) g++-$(version) gfortran-$(version) gcc-$(version)-plugin-dev)
# The other topics test only the command or the project, which no GCC version changes.
MATRIX_TOPICS := real compilers counts callers compatibility gates loops plugin runtime scopes statev statistics
MATRIX_TESTS := $(notdir $(wildcard $(MATRIX_TOPICS:%=testsuite/instr.%/*.exp)))

.PHONY: check-matrix matrix-compilers lint-matrix
check-matrix:
	@MAKE='$(MAKE)' TESTS='$(or $(TESTS),$(MATRIX_TESTS))' \
	  sh testsuite/matrix/run.sh '$(BUILD)/matrix' '$(MATRIX_ENVIRONMENTS)' $(MATRIX)

matrix-compilers:
	@command -v micromamba >/dev/null || { echo >&2 "micromamba is missing. It installs" \
	  "conda-forge's compilers."; exit 1; }
	@sh tools/install-packages.sh $(MATRIX_PACKAGES)
	@for version in $(filter-out $(DEBIAN_VERSIONS),$(MATRIX)); do \
	  environment='$(abspath $(MATRIX_ENVIRONMENTS))'/gcc-$$version; \
	  test -x "$$environment/bin/gcc" || micromamba create -q -y -p "$$environment" -c conda-forge \
	  gcc=$$version gxx=$$version gfortran=$$version gmp sysroot_linux-64=2.34 || exit; done

lint: lint-matrix
lint-matrix:
	shellcheck testsuite/matrix/run.sh
