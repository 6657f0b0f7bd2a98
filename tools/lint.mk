# make lint    formatting, static analysis and -Werror; `make tidy/FILE` analyses one file

TEST_PACKAGES += clang-format clang-tidy shellcheck

LINTED := $(wildcard plugin/*/*.c runtime/*/*.c $(SHARED_SOURCES) $(TOOL_SOURCES) docs/examples/*.c testsuite/*/*.c \
  testsuite/*/*.cc testsuite/*/*/*.c testsuite/*/*/*.cc)
HEADERS := $(wildcard plugin/*.h plugin/*/*.h runtime/*/*.h runtime/*/*/*.h tools/*.h tools/*/*.h \
  testsuite/*/*.h)
SCRIPTS += .ci/run $(wildcard tools/*.sh docs/*/*.sh packaging/*.sh testsuite/*.sh testsuite/*/*.sh \
  testsuite/*/*/*.sh testsuite/bench/*.bench) tools/instr.bash-completion

TIDY_OPTIONS = $(if $(filter %.cc,$*),$(CXX_OPTIONS),$(C_OPTIONS) -DINSTR_ASSERTIONS -DRUNTIME_LAYOUT=0)
tidy/testsuite/%: TIDY_OPTIONS = $(if $(filter %.cc,$*),-std=c++20,-D_GNU_SOURCE) -w \
  -Iruntime -Iruntime/include -Itools
tidy/%/llvm_oracle.cc: TIDY_OPTIONS = -w -isystem $(shell llvm-config-14 --includedir)

# One target a file, so that make -j shares out the work.
tidy/%: FORCE
	@clang-tidy --quiet $* -- $(TIDY_OPTIONS) 2>/dev/null

# As one file, so that GCC's headers are read once. The analyser looks into the included
# sources only under this name.
tidy-plugin:
	@printf '#include "%s" // NOLINT\n' $(PLUGIN_SOURCES) >$(BUILD)/UnifiedSource.cc
	@clang-tidy --quiet --config-file=.clang-tidy --header-filter='(^|/)(plugin|runtime)/' \
	  $(BUILD)/UnifiedSource.cc -- -I. $(CXX_OPTIONS) 2>/dev/null

.PHONY: lint tidy-plugin
lint: tidy-plugin $(addprefix tidy/,$(LINTED))
	@clang-format --dry-run --Werror $(wildcard plugin/*.cc plugin/*/*.cc) $(LINTED) $(HEADERS)
	@shellcheck -x $(SCRIPTS)
	@$(MAKE) -s BUILD=$(BUILD)/strict OUT=$(BUILD)/strict WERROR=-Werror CFLAGS=-O2 CXXFLAGS=-O0 objects

tidy-plugin $(addprefix tidy/,$(LINTED)): $(BUILD)/toolchain
