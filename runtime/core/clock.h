/* Monotonic nanoseconds: from the cycle counter where the kernel itself trusts
   that, since it is the quicker to read. */
#ifndef INSTR_CORE_CLOCK_H
#define INSTR_CORE_CLOCK_H

#include "core/processor.h"

#include <stdint.h>

struct clock {
  uint64_t first_cycle;
  uint64_t scale; /* nanoseconds a cycle, times 2^32; zero to ask libc */
};

/* Takes about a millisecond. */
void clock_start(struct clock *clock);
uint64_t clock_read_slowly(void);

static inline uint64_t clock_read(const struct clock *clock) {
  if (__builtin_expect(!clock->scale, 0))
    return clock_read_slowly();
  return (uint64_t)((unsigned __int128)(cycle_count() - clock->first_cycle) * clock->scale >> 32);
}

#endif
