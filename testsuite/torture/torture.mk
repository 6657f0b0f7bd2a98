# make torture           GCC's own tests and csmith's programs, with every function instrumented
# make torture-sample    a few of each, for CI
# docs/torture.md lists the TORTURE_ variables, which testsuite/torture/settings.tcl reads.

TORTURE_PACKAGES := gcc-12-source csmith libcsmith-dev tcl xz-utils
TORTURE_TARBALL ?= /usr/src/gcc-12/gcc-12*.tar.xz
TORTURE_SOURCES := $(BUILD)/gcc-tests
TORTURE_PARTS := $(addprefix gcc/testsuite/,gcc.c-torture gcc.dg/gomp g++.dg g++.old-deja) \
  $(addprefix libgomp/testsuite/,libgomp.c libgomp.c++ libgomp.c-c++-common)
TEST_PACKAGES += tcl

.PHONY: torture torture-sample torture-deps
torture-deps: | $(filter deps,$(MAKECMDGOALS))
	@sh tools/install-packages.sh $(TORTURE_PACKAGES)

$(TORTURE_SOURCES)/unpacked: testsuite/torture/torture.mk | torture-deps
	rm -rf $(@D) && mkdir -p $(@D)
	tar -xf $(TORTURE_TARBALL) -C $(@D) --strip-components=1 --wildcards --no-wildcards-match-slash \
	  $(foreach part,$(TORTURE_PARTS),'*/$(part)')
	@touch $@

torture-sample: export TORTURE_SAMPLE ?= 2
torture torture-sample: all $(TORTURE_SOURCES)/unpacked
	@GCC='$(GCC)' GXX='$(GXX)' OUT='$(OUT)' \
	  tclsh testsuite/torture/run.tcl $(TORTURE_SOURCES) $(BUILD)/torture
