# make torture            GCC's own tests and random programs, with every function instrumented
# make torture-sample     a few of each, for CI
# make torture-compile    every compile-only test of GCC's; it goes on where it was stopped
# docs/torture.md lists the TORTURE_ variables, which testsuite/torture/settings.tcl reads.

TORTURE_PACKAGES := gcc-12-source csmith libcsmith-dev tcl xz-utils
TORTURE_TARBALL ?= /usr/src/gcc-12/gcc-12*.tar.xz
TORTURE_SOURCES ?= $(BUILD)/gcc-tests
TORTURE_PARTS := $(addprefix gcc/testsuite/,gcc.c-torture gcc.dg c-c++-common g++.dg g++.old-deja) \
  $(addprefix libgomp/testsuite/,libgomp.c libgomp.c++ libgomp.c-c++-common)
# Named for what it holds, so that several builds can share one copy.
TORTURE_UNPACKED := $(TORTURE_SOURCES)/unpacked-$(firstword $(shell echo '$(TORTURE_TARBALL) $(TORTURE_PARTS)' | cksum))
TORTURE_FOLDER = $(BUILD)/torture
TEST_PACKAGES += tcl

.PHONY: torture torture-sample torture-compile torture-deps
torture-deps: | $(filter deps,$(MAKECMDGOALS))
	@sh tools/install-packages.sh $(TORTURE_PACKAGES)

$(TORTURE_UNPACKED): | torture-deps
	mkdir -p $(@D) && rm -rf $(addprefix $(@D)/,$(TORTURE_PARTS) unpacked*)
	tar -xf $(TORTURE_TARBALL) -C $(@D) --strip-components=1 --wildcards --no-wildcards-match-slash \
	  $(foreach part,$(TORTURE_PARTS),'*/$(part)')
	@touch $@

torture-sample: export TORTURE_SAMPLE ?= 2

torture-compile: TORTURE_FOLDER = $(BUILD)/torture-compile-$(GCC_MAJOR)
torture-compile: export TORTURE_SUITES = compile
torture-compile: export TORTURE_SAMPLE ?= all
torture-compile: export TORTURE_MODES ?= all
torture-compile: export TORTURE_LEVELS ?= -O2
torture-compile: export TORTURE_RUN ?= rest

torture torture-sample torture-compile: all $(TORTURE_UNPACKED)
	@GCC='$(GCC)' GXX='$(GXX)' OUT='$(OUT)' \
	  tclsh testsuite/torture/run.tcl $(TORTURE_SOURCES) $(TORTURE_FOLDER)
