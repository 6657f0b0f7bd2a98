# make              the plugin, the runtime and the command
# make deps         install the Debian packages that are missing
# make demo         instrument a small program, and show what instr does
# make check        the tests; TESTS=gates.exp runs one file
# make check-html   the HTML report's tests, in headless Chromium
# make lint         formatting, static analysis and -Werror
# docs/architecture.md lists the other targets.

VERSION := 0.1.0

# The compiler that will load the plugin. It builds the runtime, and may be a cross compiler.
GCC ?= gcc
GXX ?= $(shell echo '$(GCC)' | sed 's/\(.*\)gcc/\1g++/')
# The plugin and the command run on this machine, and need its libraries.
HOST_CC ?= gcc
HOST_CXX ?= g++
CFLAGS ?= -O2 -g
CXXFLAGS ?= -O2 -g
OBJCOPY ?= objcopy
# Where the objects go, and where the products do.
BUILD ?= build
OUT ?= .

GCC_MAJOR := $(firstword $(subst ., ,$(shell $(GCC) -dumpversion 2>/dev/null)))
TARGET := $(or $(shell $(GCC) -dumpmachine 2>/dev/null),$(shell uname -m)-linux-gnu)
PROCESSOR := $(firstword $(subst -, ,$(TARGET)))
PROCESSORS := x86_64 aarch64
# These are looked up late, since `make deps` may only just have installed the compiler.
PLUGIN_HEADERS = $(shell $(GCC) -print-file-name=plugin 2>/dev/null)/include
target_tool = $(shell $(GCC) -print-prog-name=$(1))

PLUGIN_PACKAGE := gcc-$(or $(GCC_MAJOR),12)-plugin-dev
ifneq ($(PROCESSOR),$(shell uname -m))
PLUGIN_PACKAGE := $(PLUGIN_PACKAGE)-$(TARGET)
endif
BUILD_PACKAGES := gcc g++ binutils $(PLUGIN_PACKAGE) libjansson-dev libsqlite3-dev zlib1g-dev
TEST_PACKAGES := dejagnu jq gdb valgrind lld procps bsdutils locales sqlite3 time gcc-11 \
  llvm-14-dev uftrace duktape-dev nlohmann-json3-dev libstb-dev

WARNINGS := -Wall -Wextra $(WERROR)
C_OPTIONS := -std=c11 -D_GNU_SOURCE -Iruntime -Iruntime/include -Itools -DINSTR_VERSION='"$(VERSION)"'
# GCC's headers need gmp.h, which conda keeps under the compiler's own prefix.
CXX_OPTIONS = -std=c++17 -fno-rtti -Iruntime -isystem $(PLUGIN_HEADERS) \
  -idirafter $(PLUGIN_HEADERS)/../../../../../../include -DINSTR_VERSION='"$(VERSION)"'
RUNTIME_HEADERS := $(sort $(wildcard runtime/*/*.h))
LAYOUT_OPTION := -DRUNTIME_LAYOUT=$(firstword $(shell cat $(RUNTIME_HEADERS) | cksum))
# The runtime is small rather than fast, since counting never enters it. Its hooks
# save no AVX or SVE state, and may run before the PLT or libc can be used.
OPTIONS_x86_64 := -mno-avx -fcf-protection
OPTIONS_aarch64 := -march=armv8-a -mno-outline-atomics -mbranch-protection=standard
SMALLEST := $(if $(filter 11,$(GCC_MAJOR)),-Os,-Oz)
RUNTIME_OPTIONS := $(SMALLEST) -fPIC -fvisibility=hidden -fno-plt -fno-lto $(OPTIONS_$(PROCESSOR)) \
  -fno-stack-protector -U_FORTIFY_SOURCE -Wno-prio-ctor-dtor $(LAYOUT_OPTION)

COMMON_SOURCES := $(wildcard runtime/common/*.c)
SHARED_SOURCES := $(COMMON_SOURCES) $(wildcard runtime/profile/*.c runtime/report/*.c)
RUNTIME_SOURCES := $(SHARED_SOURCES) $(wildcard runtime/core/*.c runtime/core/$(PROCESSOR)*.S)
TOOL_SOURCES := $(wildcard tools/*.c tools/*/*.c)
TOOL_LIBRARIES := -ljansson -lsqlite3 -lz -lstdc++
OTHER_PROCESSORS := $(patsubst %,plugin/%.cc,$(filter-out $(PROCESSOR),$(PROCESSORS)))
PLUGIN_SOURCES := $(filter-out $(OTHER_PROCESSORS),$(wildcard plugin/*.cc))

objects = $(patsubst %,$(BUILD)/$(1)/%.o,$(2))
RUNTIME_OBJECTS := $(call objects,runtime,$(RUNTIME_SOURCES))
TOOL_OBJECTS := $(call objects,host,$(TOOL_SOURCES) $(SHARED_SOURCES))
PLUGIN_OBJECTS := $(call objects,host,$(PLUGIN_SOURCES) $(COMMON_SOURCES))
OBJECTS := $(sort $(RUNTIME_OBJECTS) $(TOOL_OBJECTS) $(PLUGIN_OBJECTS))

.PHONY: all objects deps demo check clean FORCE
.DELETE_ON_ERROR:

PRODUCTS := $(addprefix $(OUT)/,instr.so libinstr.a libinstr.so instr)
all: $(PRODUCTS)
objects: $(OBJECTS)

# Stops with the package to install, and changes when the compiler or flags do.
$(BUILD)/toolchain: FORCE | $(filter deps,$(MAKECMDGOALS))
	@command -v $(firstword $(GCC)) >/dev/null || { echo >&2 "There is no compiler $(GCC)."; exit 1; }
	@case $(TARGET) in x86_64-*linux*|aarch64-*linux*) ;; *) echo >&2 \
	  "instr supports x86-64 and AArch64 Linux, but $(GCC) compiles for $(TARGET)."; exit 1 ;; esac
	@test -f '$(PLUGIN_HEADERS)/gcc-plugin.h' || { echo >&2 \
	  "$(GCC) has no plugin headers. Install $(PLUGIN_PACKAGE) (Fedora:" \
	  "gcc-plugin-devel), or run 'make deps'."; exit 1; }
	@printf '#include <limits.h>\n_Static_assert(__GLIBC_MINOR__ >= 34, "");' | \
	  $(GCC) -fsyntax-only -xc - >/dev/null 2>&1 || { echo >&2 "$(GCC) needs the headers of glibc 2.34" \
	  "or later (Debian: libc6-dev; conda: sysroot_linux-64=2.34)."; exit 1; }
	@for need in jansson.h:libjansson-dev sqlite3.h:libsqlite3-dev zlib.h:zlib1g-dev \
	  curses.h:libncurses-dev; do \
	  $(HOST_CC) $(CPPFLAGS) -include $${need%:*} -fsyntax-only -xc /dev/null 2>/dev/null || { echo >&2 \
	  "$${need%:*} is missing. Install $${need#*:}, or run 'make deps'."; exit 1; }; done
	@mkdir -p $(@D) $(OUT)
	@{ $(GCC) -v 2>&1; echo $(HOST_CC) $(HOST_CXX) $(VERSION) $(CPPFLAGS) $(CFLAGS) $(CXXFLAGS); } >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

$(OBJECTS): $(BUILD)/toolchain
$(RUNTIME_OBJECTS): Makefile

$(BUILD)/runtime/%.o: %
	@mkdir -p $(@D)
	$(GCC) $(C_OPTIONS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(RUNTIME_OPTIONS) -MMD -MP -c $< -o $@

$(BUILD)/runtime/runtime/core/rendezvous.c.o: $(RUNTIME_HEADERS)
# These run at every timed call or event.
$(call objects,runtime,runtime/core/scope_calls.c runtime/core/event_calls.c \
  runtime/common/real.c): RUNTIME_OPTIONS += -O2
# A compiler with a sysroot of its own, such as conda's, has no zlib.h there.
$(BUILD)/runtime/runtime/core/gzip.c.o: RUNTIME_OPTIONS += -idirafter /usr/include
# Or GCC would turn memcpy's loop into a call to memcpy.
$(BUILD)/runtime/runtime/core/string.c.o: RUNTIME_OPTIONS += -ffreestanding \
  -fno-tree-loop-distribute-patterns

$(BUILD)/host/%.c.o: %.c
	@mkdir -p $(@D)
	$(HOST_CC) $(C_OPTIONS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -fPIC -fvisibility=hidden -MMD -MP -c $< -o $@

# GCC's headers take most of the plugin's build time, so they are compiled once.
COMPILE_PLUGIN = $(HOST_CXX) $(CXX_OPTIONS) $(WARNINGS) $(CPPFLAGS) $(CXXFLAGS) -fPIC \
  -fvisibility=hidden -MMD -MP
PRECOMPILED := $(BUILD)/host/gcc.h
$(PRECOMPILED).gch: plugin/gcc.h $(BUILD)/toolchain
	@mkdir -p $(@D)
	cp $< $(PRECOMPILED)
	$(COMPILE_PLUGIN) -x c++-header $< -o $@

$(BUILD)/host/%.cc.o: %.cc $(PRECOMPILED).gch
	@mkdir -p $(@D)
	$(COMPILE_PLUGIN) -include $(PRECOMPILED) -c $< -o $@

# The runtime's inner names get a prefix, so that none can clash with the program's.
# The objects stay apart, so that a program links only the parts that it uses.
$(BUILD)/inner-names: $(RUNTIME_OBJECTS)
	$(call target_tool,nm) -gP --defined-only $^ | awk 'NF > 1 && $$1 !~ /^(_*instr|stat_ev)/ \
	  { print $$1, "__instr_inner_" $$1 }' >$@

$(OUT)/libinstr.a: $(RUNTIME_OBJECTS) $(BUILD)/inner-names
	rm -f $@
	$(call target_tool,ar) rcsD $@ $(RUNTIME_OBJECTS)
	$(call target_tool,objcopy) -D --redefine-syms=$(BUILD)/inner-names $@

$(OUT)/libinstr.so: $(RUNTIME_OBJECTS)
	$(GCC) -shared $(LDFLAGS) -Wl,-soname,$(@F),-z,defs,-z,now $^ -o $@

# With weak references the plugin loads into any GCC, and can say that it is the
# wrong one. Otherwise the loader would only name some missing symbol.
$(OUT)/instr.so: $(PLUGIN_OBJECTS)
	$(HOST_CXX) -r -nostdlib $^ -o $(BUILD)/instr-plugin.o
	$(OBJCOPY) --weaken $(BUILD)/instr-plugin.o
	$(HOST_CXX) -shared $(LDFLAGS) -Wl,--no-as-needed $(BUILD)/instr-plugin.o -o $@

$(OUT)/instr: $(TOOL_OBJECTS)
	$(HOST_CC) $(LDFLAGS) $^ $(TOOL_LIBRARIES) -o $@

# `make deps demo` and `make deps all` leave out the tests' packages, which are large.
ONLY_BUILDING = $(and $(filter all demo,$(MAKECMDGOALS)),$(if $(filter-out deps all demo,$(MAKECMDGOALS)),,yes))
deps:
	@sh tools/install-packages.sh $(BUILD_PACKAGES) $(if $(ONLY_BUILDING),,$(TEST_PACKAGES))

demo: all
	@GCC='$(GCC)' sh docs/examples/demo.sh $(BUILD)/demo

check: all
	@GCC='$(GCC)' GXX='$(GXX)' sh testsuite/run.sh $(BUILD)/tests $(TESTS)

clean:
	rm -rf $(BUILD) $(PRODUCTS)

# Parts with rules and packages of their own.
include $(wildcard tools/*.mk tools/*/*.mk testsuite/*/*.mk packaging/*.mk)

-include $(OBJECTS:.o=.d)
