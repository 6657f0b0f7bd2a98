# make              the plugin, the runtime and the command
# make deps         install the Debian packages that are missing
# make demo         instrument a small program, and show what instr does
# make check        the tests; TESTS=gates.exp runs one file
# make check-html   the HTML report's tests, in headless Chromium
# make lint         formatting, static analysis and -Werror
# make bench        the benchmarks; BENCHMARKS=counts runs one
# make fuzz         libFuzzer on each reader
# make man          the man pages

VERSION := 0.1.0

# The compiler that will load the plugin.
GCC ?= gcc
GXX ?= $(shell echo '$(GCC)' | sed 's/\(.*\)gcc/\1g++/')
CFLAGS ?= -O2 -g
CXXFLAGS ?= -O2 -g
NM ?= nm
OBJCOPY ?= objcopy
BUILD ?= build

GCC_MAJOR := $(firstword $(subst ., ,$(shell $(GCC) -dumpversion 2>/dev/null)))
# Looked up late, since `make deps` may only just have installed the compiler.
PLUGIN_HEADERS = $(shell $(GCC) -print-file-name=plugin 2>/dev/null)/include

BUILD_PACKAGES := gcc g++ binutils gcc-$(or $(GCC_MAJOR),12)-plugin-dev libjansson-dev \
  libsqlite3-dev zlib1g-dev
TEST_PACKAGES := dejagnu jq gdb valgrind lld procps bsdutils locales sqlite3 time gcc-11 \
  llvm-14-dev uftrace duktape-dev nlohmann-json3-dev libstb-dev clang-format clang-tidy shellcheck

WARNINGS := -Wall -Wextra $(WERROR)
C_OPTIONS := -std=c11 -D_GNU_SOURCE -Iruntime -Iruntime/include -Itools -DINSTR_VERSION='"$(VERSION)"'
CXX_OPTIONS = -std=c++17 -fno-rtti -Iruntime -isystem $(PLUGIN_HEADERS) \
  -DINSTR_VERSION='"$(VERSION)"'
RUNTIME_HEADERS := $(sort $(wildcard runtime/*/*.h))
LAYOUT_OPTION := -DRUNTIME_LAYOUT=$(firstword $(shell cat $(RUNTIME_HEADERS) | cksum))
# The runtime is small rather than fast, since counting never enters it. Its hooks
# save no AVX state, and may run before the PLT or libc can be used.
RUNTIME_OPTIONS := -Os -fPIC -fvisibility=hidden -fno-plt -fno-lto -mno-avx -fcf-protection \
  -fno-stack-protector -U_FORTIFY_SOURCE -Wno-prio-ctor-dtor $(LAYOUT_OPTION)

COMMON_SOURCES := $(wildcard runtime/common/*.c)
SHARED_SOURCES := $(COMMON_SOURCES) $(wildcard runtime/profile/*.c runtime/report/*.c)
RUNTIME_SOURCES := $(SHARED_SOURCES) $(wildcard runtime/core/*.c runtime/core/*.S)
TOOL_SOURCES := $(wildcard tools/*.c tools/*/*.c)
TOOL_LIBRARIES := -ljansson -lsqlite3 -lz -lstdc++
PLUGIN_SOURCES := $(wildcard plugin/*.cc)

objects = $(patsubst %,$(BUILD)/$(1)/%.o,$(2))
RUNTIME_OBJECTS := $(call objects,runtime,$(RUNTIME_SOURCES))
TOOL_OBJECTS := $(call objects,host,$(TOOL_SOURCES) $(SHARED_SOURCES))
PLUGIN_OBJECTS := $(call objects,host,$(PLUGIN_SOURCES) $(COMMON_SOURCES))
OBJECTS := $(sort $(RUNTIME_OBJECTS) $(TOOL_OBJECTS) $(PLUGIN_OBJECTS))

.PHONY: all objects deps demo check lint bench clean FORCE
.DELETE_ON_ERROR:

all: instr.so libinstr.a libinstr.so instr
objects: $(OBJECTS)

# Stops with the package to install, and changes when the compiler or flags do.
$(BUILD)/toolchain: FORCE | $(filter deps,$(MAKECMDGOALS))
	@test -f '$(PLUGIN_HEADERS)/gcc-plugin.h' || { echo >&2 \
	  "$(GCC) has no plugin headers. Install gcc-$(GCC_MAJOR)-plugin-dev (Fedora:" \
	  "gcc-plugin-devel), or run 'make deps'."; exit 1; }
	@for need in jansson.h:libjansson-dev sqlite3.h:libsqlite3-dev zlib.h:zlib1g-dev \
	  curses.h:libncurses-dev; do \
	  $(GCC) $(CPPFLAGS) -include $${need%:*} -fsyntax-only -xc /dev/null 2>/dev/null || { echo >&2 \
	  "$${need%:*} is missing. Install $${need#*:}, or run 'make deps'."; exit 1; }; done
	@mkdir -p $(@D)
	@{ $(GCC) -v 2>&1; echo $(CPPFLAGS) $(CFLAGS) $(CXXFLAGS); } >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

$(OBJECTS): $(BUILD)/toolchain Makefile

$(BUILD)/runtime/%.o: %
	@mkdir -p $(@D)
	$(GCC) $(C_OPTIONS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(RUNTIME_OPTIONS) -MMD -MP -c $< -o $@

$(BUILD)/runtime/runtime/core/rendezvous.c.o: $(RUNTIME_HEADERS)
# These run at every timed call or event.
$(call objects,runtime,runtime/core/scope_calls.c runtime/core/event_calls.c \
  runtime/common/real.c): RUNTIME_OPTIONS += -O2
# Or GCC would turn memcpy's loop into a call to memcpy.
$(BUILD)/runtime/runtime/core/string.c.o: RUNTIME_OPTIONS += -ffreestanding \
  -fno-tree-loop-distribute-patterns

$(BUILD)/host/%.c.o: %.c
	@mkdir -p $(@D)
	$(GCC) $(C_OPTIONS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -fPIC -fvisibility=hidden -MMD -MP -c $< -o $@

$(BUILD)/host/%.cc.o: %.cc
	@mkdir -p $(@D)
	$(GXX) $(CXX_OPTIONS) $(WARNINGS) $(CPPFLAGS) $(CXXFLAGS) -fPIC -fvisibility=hidden -MMD -MP -c $< -o $@

# The runtime's inner names get a prefix, so that none can clash with the program's.
# The objects stay apart, so that a program links only the parts that it uses.
$(BUILD)/inner-names: $(RUNTIME_OBJECTS)
	$(NM) -gP --defined-only $^ | awk 'NF > 1 && $$1 !~ /^(_*instr|stat_ev)/ \
	  { print $$1, "__instr_inner_" $$1 }' >$@

libinstr.a: $(RUNTIME_OBJECTS) $(BUILD)/inner-names
	rm -f $@
	$(AR) rcs $@ $(RUNTIME_OBJECTS)
	$(OBJCOPY) --redefine-syms=$(BUILD)/inner-names $@

libinstr.so: $(RUNTIME_OBJECTS)
	$(GCC) -shared $(LDFLAGS) -Wl,-soname,$@,-z,defs,-z,now $^ -o $@

# With weak references the plugin loads into any GCC, and can say that it is the
# wrong one. Otherwise the loader would only name some missing symbol.
instr.so: $(PLUGIN_OBJECTS)
	$(GXX) -r -nostdlib $^ -o $(BUILD)/instr-plugin.o
	$(OBJCOPY) --weaken $(BUILD)/instr-plugin.o
	$(GXX) -shared $(LDFLAGS) -Wl,--no-as-needed $(BUILD)/instr-plugin.o -o $@

instr: $(TOOL_OBJECTS)
	$(GCC) $(LDFLAGS) $^ $(TOOL_LIBRARIES) -o $@

# `make deps demo` and `make deps all` leave out the tests' packages, which are large.
ONLY_BUILDING = $(and $(filter all demo,$(MAKECMDGOALS)),$(if $(filter-out deps all demo,$(MAKECMDGOALS)),,yes))
deps:
	@sh tools/install-packages.sh $(BUILD_PACKAGES) $(if $(ONLY_BUILDING),,$(TEST_PACKAGES))

demo: all
	@GCC='$(GCC)' sh docs/examples/demo.sh $(BUILD)/demo

check: all
	@GCC='$(GCC)' GXX='$(GXX)' sh testsuite/run.sh $(BUILD)/tests $(TESTS)

# One target a file, so that make -j shares out clang-tidy's work.
LINTED := $(wildcard plugin/*.cc runtime/*/*.c $(TOOL_SOURCES) docs/examples/*.c \
  testsuite/*/*.c testsuite/*/*.cc testsuite/*/programs/*.c testsuite/*/programs/*.cc)
HEADERS := $(wildcard plugin/*.h runtime/*/*.h runtime/include/*/*.h tools/*.h tools/*/*.h)
TIDY_OPTIONS = $(if $(filter %.cc,$*),$(CXX_OPTIONS),$(C_OPTIONS) $(LAYOUT_OPTION))
tidy/testsuite/%: TIDY_OPTIONS = $(if $(filter %.cc,$*),-std=c++20,-D_GNU_SOURCE) -w \
  -Iruntime -Iruntime/include -Itools

tidy/%/llvm_oracle.cc: TIDY_OPTIONS = -w -isystem $(shell llvm-config-14 --includedir)

tidy/%: FORCE
	@clang-tidy --quiet $* -- $(TIDY_OPTIONS) 2>/dev/null

lint: $(addprefix tidy/,$(LINTED))
	@clang-format --dry-run --Werror $(LINTED) $(HEADERS)
	shellcheck .ci/run $(wildcard tools/*.sh docs/*/*.sh testsuite/*.sh testsuite/bench/*.sh \
	  testsuite/bench/*.bench)
	@$(MAKE) -s BUILD=$(BUILD)/strict WERROR=-Werror objects

$(addprefix tidy/,$(LINTED)): $(BUILD)/toolchain

bench: all
	@GCC='$(GCC)' GXX='$(GXX)' bash testsuite/bench/run.sh $(BUILD)/bench $(BENCHMARKS)

clean:
	rm -rf $(BUILD) instr.so libinstr.a libinstr.so instr

# Parts with rules and packages of their own.
include $(wildcard tools/*.mk tools/*/*.mk testsuite/*/*.mk packaging/*.mk)

-include $(OBJECTS:.o=.d)
