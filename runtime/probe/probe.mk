# The libraries that bisect and sweep preload, and the form of the heap library that instr-gcc links
# for memory=. They define libc's names, so they are no part of libinstr.a.

PROBE_OBJECTS := $(call objects,runtime,$(wildcard runtime/probe/*.c))
HEAP_OBJECTS := $(call objects,runtime,$(wildcard runtime/heap/*.c runtime/io/*.c))
PRELOADED := $(OUT)/libinstr-probe.so $(OUT)/libinstr-heap.so
PRODUCTS += $(PRELOADED) $(OUT)/libinstr-heap.o
OBJECTS += $(PROBE_OBJECTS) $(HEAP_OBJECTS)
all: $(PRELOADED) $(OUT)/libinstr-heap.o
objects: $(PROBE_OBJECTS) $(HEAP_OBJECTS)
$(PROBE_OBJECTS) $(HEAP_OBJECTS): $(BUILD)/toolchain
# Exceptions pass through them, and so does AddressSanitizer's unwinder.
$(PROBE_OBJECTS) $(HEAP_OBJECTS): RUNTIME_OPTIONS += -O2 -fexceptions -fno-omit-frame-pointer \
  -foptimize-sibling-calls -fno-builtin

PROBE_NEEDS := $(call objects,runtime,$(COMMON_SOURCES) $(wildcard runtime/trial/*.c) \
  $(addprefix runtime/os/,environment.c executable.c message.c state.c stderr.c \
  string.c system.c pages.c $(PROCESSOR).S))
$(BUILD)/probe-needs.a: $(PROBE_NEEDS)
	rm -f $@
	$(call target_tool,ar) qcsD $@ $^

heap_objects = $(call objects,runtime,$(1:%=runtime/heap/%.c))
PROBE_START := $(call objects,runtime,runtime/probe/alone.c)
$(OUT)/libinstr-probe.so: $(PROBE_START)
PROBE_FOR_SWEEP := $(call objects,runtime,$(addprefix runtime/probe/,files.c hits.c modules.c origin.c))
$(OUT)/libinstr-heap.so: $(PROBE_FOR_SWEEP) $(filter-out $(call heap_objects,linked sizes),$(HEAP_OBJECTS))
$(PRELOADED): $(filter-out $(PROBE_START) $(PROBE_FOR_SWEEP),$(PROBE_OBJECTS)) $(BUILD)/probe-needs.a
	$(call step,LINK,$@)
	$(GCC) -shared $(LDFLAGS) -Wl,-z,defs,-z,now,-z,initfirst,-Bsymbolic-functions,--gc-sections \
	  $(filter %.o,$^) $(BUILD)/probe-needs.a -Wl,--no-as-needed -lgcc_s -o $@

# An object, since any call of malloc would take it from an archive. Like libinstr.a, it has no .bss.
$(OUT)/libinstr-heap.o: $(call heap_objects,allocator linked sizes) \
  $(call objects,runtime,runtime/os/string.c)
	$(call step,LINK,$@)
	$(GCC) -r -nostdlib $^ -o $@
	$(call target_tool,objcopy) --localize-hidden \
	  --rename-section .bss=.data.instr_zeros,alloc,load,contents,data $@
