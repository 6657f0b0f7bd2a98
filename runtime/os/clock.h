/* Time. */
#ifndef INSTR_OS_CLOCK_H
#define INSTR_OS_CLOCK_H

#include "os/processor.h"

#include <stdint.h>

/* For CLOCK_REALTIME or CLOCK_MONOTONIC. */
uint64_t microseconds_now(int which);

/* What INSTR_CLOCK chooses. Monotonic time comes from the cycle counter where the
   kernel itself trusts that, since it is the quicker to read. */
struct clock {
  uint64_t scale;  /* nanoseconds a cycle, times 2^32; zero to ask the kernel */
  bool per_thread; /* the calling thread's CPU time */
};

/* Takes about a millisecond. */
void clock_start(struct clock *clock);
uint64_t clock_read_slowly(const struct clock *clock);

/* In cycles if the clock has a scale, and otherwise in nanoseconds. */
static inline uint64_t clock_read(const struct clock *clock) {
  return clock->scale ? cycle_count() : clock_read_slowly(clock);
}

#endif
