# make              the plugin, the runtime and the command
# make deps         install the Debian packages that are missing
# make demo         instrument a small program, and show what instr does
# make check        the tests; TESTS=gates.exp runs one file
# make check-html   the HTML report's tests, in headless Chromium
# make lint         formatting, static analysis and -Werror
# V=1 prints the commands. docs/architecture.md lists the other targets.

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

# One short line for each step: $(call step,WHAT,FILE).
ifeq ($(V),1)
step :=
else
.SILENT:
MAKEFLAGS += --no-print-directory
step = $(if $(findstring s,$(firstword -$(MAKEFLAGS))),,printf '  %-5s %s\n' '$(1)' '$(2)')
endif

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
BUILD_PACKAGES := gcc g++ binutils $(PLUGIN_PACKAGE) libjansson-dev libsqlite3-dev zlib1g-dev \
  libdw-dev libelf-dev
TEST_PACKAGES := dejagnu git jq gdb valgrind lld procps bsdutils locales sqlite3 time gcc-11 \
  llvm-14-dev uftrace libcap2-bin duktape-dev nlohmann-json3-dev libstb-dev libjemalloc2 \
  strace clang-14

WARNINGS := -Wall -Wextra $(WERROR)
C_OPTIONS := -std=c11 -D_GNU_SOURCE -Iruntime -Iruntime/include -Itools -DINSTR_VERSION='"$(VERSION)"'
# GCC's headers need gmp.h, which conda keeps under the compiler's own prefix.
CXX_OPTIONS = -std=c++17 -fno-rtti -Iplugin -Iruntime -isystem $(PLUGIN_HEADERS) \
  -idirafter $(PLUGIN_HEADERS)/../../../../../../include -DINSTR_VERSION='"$(VERSION)"'

COMMON_SOURCES := $(wildcard runtime/shared/base/*.c runtime/shared/spec/*.c)
SHARED_SOURCES := $(wildcard runtime/shared/*/*.c runtime/shared/*/*/*.c)
TOOL_SOURCES := tools/main.c $(wildcard tools/*/*.c)
TOOL_LIBRARIES := -ljansson -lsqlite3 -lz -lm -ldw -lelf -lstdc++
OTHER_PROCESSORS := $(patsubst %,plugin/emit/%.cc,$(filter-out $(PROCESSOR),$(PROCESSORS)))
PLUGIN_SOURCES := $(filter-out $(OTHER_PROCESSORS),$(wildcard plugin/*.cc plugin/*/*.cc))

objects = $(patsubst %,$(BUILD)/$(1)/%.o,$(2))
TOOL_OBJECTS := $(call objects,host,$(TOOL_SOURCES) $(SHARED_SOURCES))
PLUGIN_OBJECTS := $(call objects,host,$(PLUGIN_SOURCES) $(wildcard plugin/*/*.c) $(COMMON_SOURCES))
OBJECTS := $(sort $(TOOL_OBJECTS) $(PLUGIN_OBJECTS))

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
	  curses.h:libncurses-dev libiberty/libiberty.h:libiberty-dev elfutils/libdwfl.h:libdw-dev; do \
	  $(HOST_CC) $(CPPFLAGS) -include $${need%:*} -fsyntax-only -xc /dev/null 2>/dev/null || { echo >&2 \
	  "$${need%:*} is missing. Install $${need#*:}, or run 'make deps'."; exit 1; }; done
	@mkdir -p $(@D) $(OUT)
	@{ $(GCC) -v 2>&1; echo $(HOST_CC) $(HOST_CXX) $(VERSION) $(CPPFLAGS) $(CFLAGS) $(CXXFLAGS); } >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

$(OBJECTS): $(BUILD)/toolchain

$(BUILD)/host/%.c.o: %.c
	@mkdir -p $(@D)
	$(call step,CC,$<)
	$(HOST_CC) $(C_OPTIONS) -DINSTR_ASSERTIONS $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -fPIC \
	  -fvisibility=hidden -MMD -MP -c $< -o $@

# GCC's headers take most of the plugin's build time, so they are compiled once.
COMPILE_PLUGIN = $(HOST_CXX) $(CXX_OPTIONS) $(WARNINGS) $(CPPFLAGS) $(CXXFLAGS) -fPIC \
  -fvisibility=hidden -MMD -MP
PRECOMPILED := $(BUILD)/host/gcc.h
$(PRECOMPILED).gch: plugin/gcc/gcc.h $(BUILD)/toolchain
	@mkdir -p $(@D)
	$(call step,PCH,$<)
	cp $< $(PRECOMPILED)
	$(COMPILE_PLUGIN) -x c++-header $< -o $@

$(BUILD)/host/%.cc.o: %.cc $(PRECOMPILED).gch
	@mkdir -p $(@D)
	$(call step,CXX,$<)
	$(COMPILE_PLUGIN) -include $(PRECOMPILED) -c $< -o $@

# With weak references the plugin loads into any GCC, and can say that it is the
# wrong one. Otherwise the loader would only name some missing symbol.
$(OUT)/instr.so: $(PLUGIN_OBJECTS)
	$(call step,LINK,$@)
	$(HOST_CXX) -r -nostdlib $^ -o $(BUILD)/instr-plugin.o
	$(OBJCOPY) --weaken $(BUILD)/instr-plugin.o
	$(HOST_CXX) -shared $(LDFLAGS) -Wl,--no-as-needed $(BUILD)/instr-plugin.o -o $@

$(OUT)/instr: $(TOOL_OBJECTS)
	$(call step,LINK,$@)
	$(HOST_CC) $(LDFLAGS) $^ $(TOOL_LIBRARIES) -o $@

# `make deps demo` and `make deps all` leave out the tests' packages, which are large.
ONLY_BUILDING = $(and $(filter all demo,$(MAKECMDGOALS)),$(if $(filter-out deps all demo,$(MAKECMDGOALS)),,yes))
deps:
	@sh tools/install-packages.sh $(BUILD_PACKAGES) $(if $(ONLY_BUILDING),,$(TEST_PACKAGES))

demo: all
	@GCC='$(GCC)' sh docs/examples/demo.sh $(BUILD)/demo

check: all checked-products
	@GCC='$(GCC)' GXX='$(GXX)' OUT='$(CHECKED)' sh testsuite/run.sh $(BUILD)/tests $(TESTS)

clean:
	rm -rf $(BUILD) $(PRODUCTS)

# Parts with rules and packages of their own.
include runtime/runtime.mk runtime/probe/probe.mk \
  $(wildcard tools/*.mk tools/*/*.mk testsuite/*/*.mk packaging/*.mk)

-include $(OBJECTS:.o=.d)
