# make chaos    the runtime among threads, signals, forks, reloads and exits; see docs/limits.md

CHAOS_RUNS ?= 10000
CHAOS_SEED ?= 1

.PHONY: chaos
chaos: all
	rm -rf $(BUILD)/chaos && mkdir -p $(BUILD)/chaos
	cd $(BUILD)/chaos && TOP='$(abspath $(OUT))' GCC='$(GCC)' \
	  bash $(CURDIR)/testsuite/instr.chaos/run.sh $(CHAOS_SEED) $(CHAOS_RUNS)
