# make fuzz    each reader under libFuzzer, ASan and UBSan; FUZZ_TARGETS=specs runs one

FUZZ_SECONDS ?= 10
FUZZ_TARGETS ?= $(patsubst testsuite/fuzz/fuzz_%.c,%,$(wildcard testsuite/fuzz/fuzz_*.c))
CLANG ?= clang
TEST_PACKAGES += clang libclang-rt-dev

FUZZ := $(BUILD)/fuzz
FUZZ_OPTIONS := -O1 -g -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all \
  -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
FUZZ_OBJECTS := $(call objects,fuzz,testsuite/fuzz/harness.c $(SHARED_SOURCES) \
  $(filter-out tools/main.c tools/html/%,$(TOOL_SOURCES)))
FUZZ_PROGRAMS := $(addprefix $(FUZZ)/fuzz_,$(FUZZ_TARGETS)) $(FUZZ)/pack_chunks

$(FUZZ)/%.c.o: %.c testsuite/fuzz/fuzz.mk
	@mkdir -p $(@D)
	$(call step,CC,$< for fuzzing)
	$(CLANG) $(C_OPTIONS) -DINSTR_ASSERTIONS $(CPPFLAGS) $(FUZZ_OPTIONS) -MMD -MP -c $< -o $@

# An archive, so that each target links only what it uses.
$(FUZZ)/readers.a: $(FUZZ_OBJECTS)
	@rm -f $@
	@$(AR) rcs $@ $^

$(FUZZ_PROGRAMS): $(FUZZ)/%: $(FUZZ)/testsuite/fuzz/%.c.o $(FUZZ)/readers.a
	$(CLANG) $(FUZZ_OPTIONS) $(if $(filter fuzz_%,$*),-fsanitize=fuzzer) $^ $(TOOL_LIBRARIES) -o $@

.PHONY: fuzz
fuzz: all $(FUZZ_PROGRAMS)
	@GCC='$(GCC)' sh testsuite/fuzz/run.sh $(FUZZ) $(FUZZ_SECONDS) $(FUZZ_TARGETS)

-include $(FUZZ_OBJECTS:.o=.d) $(wildcard $(FUZZ)/testsuite/fuzz/*.d)
