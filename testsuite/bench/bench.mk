# make bench    the benchmarks; BENCHMARKS=peers runs one, and run.sh lists the other variables

# Peers that no test needs.
BENCH_PACKAGES := llvm linux-perf

.PHONY: bench
bench: all
	@GCC='$(GCC)' GXX='$(GXX)' bash testsuite/bench/run.sh $(BUILD)/bench $(BENCHMARKS)

ifneq ($(filter bench,$(MAKECMDGOALS)),)
TEST_PACKAGES += $(BENCH_PACKAGES)
endif

tidy/testsuite/bench/floor_plugin.cc: TIDY_OPTIONS = $(CXX_OPTIONS)
