# libinstr.a and libinstr.so, and the copies with assertions that the tests use.

# The runtime is small rather than fast, since counting never enters it. Its hooks
# save no AVX or SVE state, and may run before the PLT or libc can be used. -Oz would give
# wrong unwind tables.
OPTIONS_x86_64 := -mno-avx -fcf-protection
OPTIONS_aarch64 := -march=armv8-a -mno-outline-atomics -mbranch-protection=standard
RUNTIME_OPTIONS := -Os -fasynchronous-unwind-tables -fPIC -fvisibility=hidden -fno-plt -fno-lto -fno-data-sections \
  $(OPTIONS_$(PROCESSOR)) -fno-strict-aliasing -fno-stack-protector -U_FORTIFY_SOURCE \
  -Wno-prio-ctor-dtor $(if $(ASSERTIONS),-DINSTR_ASSERTIONS)

# Each part is one member of the archive, so a program gets all of it or none. Every program
# must answer to INSTR_COUNTER, so the gates go with the process.
PARTS := os store process threads scopes events statistics
FOLDERS_process := process gates trial
sources_of_part = $(foreach folder,$(or $(FOLDERS_$(1)),$(1)), \
  $(wildcard runtime/$(folder)/*.c runtime/$(folder)/$(PROCESSOR)*.S))
RUNTIME_SOURCES := $(SHARED_SOURCES) $(foreach part,$(PARTS),$(call sources_of_part,$(part)))
RUNTIME_OBJECTS := $(call objects,runtime,$(RUNTIME_SOURCES))
OBJECTS += $(RUNTIME_OBJECTS)
objects: $(RUNTIME_OBJECTS)
$(RUNTIME_OBJECTS): $(BUILD)/toolchain runtime/runtime.mk

$(BUILD)/runtime/%.o: %
	mkdir -p $(@D)
	$(call step,CC,$< for the runtime)
	$(GCC) $(C_OPTIONS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(RUNTIME_OPTIONS) -MMD -MP -c $< -o $@

# Copies of the runtime share their state only if they are of the same code, comments aside.
LAYOUT_SOURCES := $(sort $(wildcard runtime/*/*.[ch] runtime/shared/*/*.h))
LAYOUT_OPTION = -DRUNTIME_LAYOUT=$(firstword $(shell cat $(LAYOUT_SOURCES) | \
  $(HOST_CC) -w -fpreprocessed -dD -E -P -xc - | tr -d ' \\\n' | cksum))
WITH_LAYOUT := $(call objects,runtime,runtime/process/rendezvous.c runtime/process/fork.c \
  runtime/scopes/heap.c runtime/heap/linked.c)
$(WITH_LAYOUT): $(LAYOUT_SOURCES)
$(WITH_LAYOUT): RUNTIME_OPTIONS += $(LAYOUT_OPTION)
# These run at every timed call or event.
$(call objects,runtime,runtime/scopes/hooks.c runtime/scopes/timers.c runtime/events/hooks.c \
  runtime/events/contexts.c runtime/events/shown.c runtime/events/turns.c \
  runtime/threads/tail_calls.c runtime/shared/base/real.c): RUNTIME_OPTIONS += -O2
# These go over all of a module's names or slots, in each process.
$(call objects,runtime,runtime/process/names.c runtime/os/string.c \
  $(patsubst %,runtime/shared/base/%.c,hash record sink span table) \
  $(patsubst %,runtime/shared/rows/%.c,compact packing read_names snapshot sort) \
  $(patsubst %,runtime/shared/render/%.c,json json_report)): RUNTIME_OPTIONS += -O2
# GCC would pair the stores, which takes more instructions than it saves.
$(call objects,runtime,runtime/scopes/timers.c runtime/events/hooks.c): \
  RUNTIME_OPTIONS += -fno-tree-slp-vectorize
# A compiler with a sysroot of its own, such as conda's, has no zlib.h there.
$(call objects,runtime,runtime/events/gzip.c): RUNTIME_OPTIONS += -idirafter /usr/include
# Or GCC would turn memcpy's loop into a call to memcpy.
$(call objects,runtime,runtime/os/string.c): RUNTIME_OPTIONS += -ffreestanding \
  -fno-tree-loop-distribute-patterns

PART_OBJECTS := $(PARTS:%=$(BUILD)/runtime/%-part.o)
$(foreach part,$(PARTS),$(eval \
  $(BUILD)/runtime/$(part)-part.o: $(call objects,runtime,$(call sources_of_part,$(part)))))
$(PART_OBJECTS):
	$(GCC) -r -nostdlib $^ -o $@

# The runtime's inner names get a prefix, so that none can clash with the program's.
$(BUILD)/inner-names: $(RUNTIME_OBJECTS)
	$(call target_tool,nm) -gP --defined-only $^ | awk 'NF > 1 && $$1 !~ /^(__)?instr_/ \
	  { print $$1, "__instr_inner_" $$1 }' >$@

# It has no .bss, which could land beyond a large program's own, out of reach of its code.
$(OUT)/libinstr.a: $(PART_OBJECTS) $(call objects,runtime,$(SHARED_SOURCES)) $(BUILD)/inner-names
	$(call step,AR,$@)
	rm -f $@
	$(call target_tool,ar) qcsD $@ $(filter %.o,$^)
	$(call target_tool,objcopy) -D --redefine-syms=$(BUILD)/inner-names \
	  --rename-section .bss=.data.instr_zeros,alloc,load,contents,data $@

# $(call link_runtime,SONAME,VERSION SCRIPT). It stays loaded, so it can follow forks for all.
link_runtime = $(GCC) -shared $(LDFLAGS) -Wl,-soname,$(1),-z,defs,-z,now,-z,nodelete,--version-script=$(2) \
  $(RUNTIME_OBJECTS) -o $@
$(OUT)/libinstr.so: $(RUNTIME_OBJECTS) runtime/libinstr.map
	$(call step,LINK,$@)
	$(call link_runtime,$(@F),runtime/libinstr.map)

# The wrappers find the rest beside themselves, so they are copied and not linked.
CHECKED := $(BUILD)/checked
.PHONY: checked-products
checked-products: all
	$(MAKE) BUILD=$(CHECKED)/build OUT=$(CHECKED) ASSERTIONS=yes $(CHECKED)/libinstr.a $(CHECKED)/libinstr.so
	cp -fp $(filter-out %/libinstr.a %/libinstr.so,$(PRODUCTS)) $(CHECKED)
	ln -sfn $(CURDIR)/runtime $(CHECKED)/runtime
