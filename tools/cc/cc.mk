# instr-gcc and instr-g++

# It reads response files.
BUILD_PACKAGES += libiberty-dev
TOOL_LIBRARIES += -liberty

WRAPPERS := $(OUT)/instr-gcc $(OUT)/instr-g++
PRODUCTS += $(WRAPPERS)
WRAPPER_MAIN := tools/wrapper_main.c
WRAPPER_OBJECTS := $(call objects,host,$(wildcard tools/cc/*.c tools/stand_in/*.c) \
  $(addprefix tools/base/,cli.c files.c spawn.c words.c) $(COMMON_SOURCES))

# The driver knows its own path, even if $(1) is "ccache gcc".
compiler_path = $(or $(shell command -v "$$(LC_ALL=C $(1) -v 2>&1 | sed -n 's/^COLLECT_GCC=//p')" | \
  xargs -rd '\n' realpath -s),$(1))
compiler_options = -D$(1)_PATH='"$(2)"' -D$(1)_FILE='"$(shell realpath -qm '$(2)')"'
%/tools/cc/compiler.c.o tidy/tools/cc/compiler.c: COMPILER_OPTIONS = \
  $(call compiler_options,GCC,$(call compiler_path,$(GCC))) \
  $(call compiler_options,GXX,$(call compiler_path,$(GXX)))
%/tools/cc/compiler.c.o: C_OPTIONS += $(COMPILER_OPTIONS)
tidy/tools/cc/compiler.c: C_OPTIONS += $(COMPILER_OPTIONS)

all: $(WRAPPERS)
$(OUT)/instr-gcc: DRIVER := DRIVER_C
$(OUT)/instr-g++: DRIVER := DRIVER_CXX
$(WRAPPERS): $(WRAPPER_MAIN) $(WRAPPER_OBJECTS)
	$(call step,LINK,$@)
	$(HOST_CC) $(C_OPTIONS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -DDRIVER=$(DRIVER) $^ -liberty -lelf -o $@

# They look for the headers beside themselves, wherever OUT is.
all: $(OUT)/runtime/include
$(OUT)/runtime/include:
	mkdir -p $(@D) && ln -sfn $(CURDIR)/runtime/include $@

# For LTO, CMake looks for these by the compiler's name.
ARCHIVERS := $(OUT)/instr-gcc-ar $(OUT)/instr-gcc-ranlib
PRODUCTS += $(ARCHIVERS)
all: $(ARCHIVERS)
$(ARCHIVERS): $(OUT)/instr-%: $(BUILD)/toolchain
	realpath -m '$(call compiler_path,$(GCC))' | \
	  sed "s|\(.*\)gcc\(.*\)|#!/bin/sh\nexec '\1$*\2' \"\$$@\"|" >$@
	chmod +x $@

lint: lint-cc
.PHONY: lint-cc
tidy/$(WRAPPER_MAIN): C_OPTIONS += -DDRIVER=DRIVER_C
lint-cc: tidy/$(WRAPPER_MAIN)
	@clang-format --dry-run --Werror $(WRAPPER_MAIN)
