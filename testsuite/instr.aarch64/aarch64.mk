# make check-aarch64    the compiler's tests with a cross compiler, under qemu-user

CROSS_GCC ?= aarch64-linux-gnu-gcc
TEST_PACKAGES += gcc-aarch64-linux-gnu g++-aarch64-linux-gnu libc6-dev-arm64-cross \
  gcc-12-plugin-dev-aarch64-linux-gnu qemu-user
AARCH64 := $(BUILD)/aarch64
AARCH64_TESTS := aarch64.exp arguments.exp counts.exp gates.exp loops.exp pointers.exp

# The command reads any processor's runs, so the machine's own will do. The plugin is not
# optimised, which saves more time in building it than the tests lose.
.PHONY: aarch64-products check-aarch64 lint-aarch64
aarch64-products: $(OUT)/instr
	@$(MAKE) GCC=$(CROSS_GCC) BUILD=$(AARCH64) OUT=$(AARCH64)/products CXXFLAGS=-O0 \
	  $(addprefix $(AARCH64)/products/,instr.so libinstr.a libinstr.so)
	@cp $(OUT)/instr $(AARCH64)/products

check-aarch64: aarch64-products
	@CROSS_GCC=$(CROSS_GCC) OUT=$(AARCH64)/products \
	  GCC=$(CURDIR)/testsuite/instr.aarch64/emulated-gcc \
	  GXX=$(CURDIR)/testsuite/instr.aarch64/emulated-g++ \
	  sh testsuite/run.sh $(AARCH64)/tests $(or $(TESTS),$(AARCH64_TESTS))

# What the machine's own build leaves out.
SCRIPTS += testsuite/instr.aarch64/emulated-gcc
lint: lint-aarch64
lint-aarch64: PLUGIN_HEADERS = $(shell $(CROSS_GCC) -print-file-name=plugin)/include
lint-aarch64:
	@clang-tidy --quiet plugin/emit/aarch64.cc -- $(CXX_OPTIONS) 2>/dev/null
	@$(HOST_CXX) $(CXX_OPTIONS) -Wall -Wextra -Werror -fsyntax-only plugin/emit/aarch64.cc
	@clang-tidy --quiet runtime/gates/hit.c -- --target=aarch64-linux-gnu $(C_OPTIONS) 2>/dev/null
