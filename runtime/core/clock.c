#include "core/clock.h"

#include "core/process.h"
#include "core/system.h"

#include <fcntl.h>
#include <string.h>
#include <time.h>

enum { CALIBRATION_NANOSECONDS = 1000000, TRIES_FOR_A_CLEAN_PAIR = 16 };

static uint64_t nanoseconds_in(struct timespec time) {
  return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

uint64_t clock_read_slowly(void) {
  struct timespec now = {0};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return nanoseconds_in(now);
}

static bool kernel_trusts_cycles(void) {
  char source[16] = {0};
  long file =
      SYSTEM(openat, AT_FDCWD, "/sys/devices/system/clocksource/clocksource0/current_clocksource",
             O_RDONLY | O_CLOEXEC);
  if (file < 0)
    return false;
  SYSTEM(read, file, source, sizeof source - 1);
  SYSTEM(close, file);
  return strcmp(source, CYCLE_CLOCK_SOURCE "\n") == 0;
}

struct pair {
  uint64_t cycle;
  uint64_t nanosecond;
};

/* Of several tries, the quickest was the least disturbed. */
static struct pair read_both(void) {
  struct pair best = {0};
  uint64_t least_gap = UINT64_MAX;
  for (int i = 0; i < TRIES_FOR_A_CLEAN_PAIR; i++) {
    struct timespec now = {0};
    uint64_t before = cycle_count();
    SYSTEM(clock_gettime, CLOCK_MONOTONIC, &now);
    uint64_t gap = cycle_count() - before;
    if (gap < least_gap) {
      least_gap = gap;
      best = (struct pair){before + gap / 2, nanoseconds_in(now)};
    }
  }
  return best;
}

void clock_start(struct clock *clock) {
  const char *choice = setting("INSTR_CLOCK");
  if ((choice && span_is_word(span_trim(span_of(choice)), "monotonic")) || !kernel_trusts_cycles())
    return;
  struct pair first = read_both();
  struct pair last = first;
  while (last.nanosecond - first.nanosecond < CALIBRATION_NANOSECONDS)
    last = read_both();
  clock->first_cycle = first.cycle;
  clock->scale = (uint64_t)((double)(last.nanosecond - first.nanosecond) /
                            (double)(last.cycle - first.cycle) * 0x1p32);
}
