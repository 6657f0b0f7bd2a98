#include "os/clock.h"

#include "os/environment.h"
#include "os/message.h"
#include "os/system.h"
#include "shared/base/span.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <time.h>

enum { CALIBRATION_NANOSECONDS = 1000000, TRIES_FOR_A_CLEAN_PAIR = 16 };

typedef int clock_reader(clockid_t which, struct timespec *time);

static int ask_kernel(clockid_t which, struct timespec *time) {
  return (int)SYSTEM(clock_gettime, which, time);
}

/* libc's name for it may be the program's own, such as a test's fake clock. */
static clock_reader *find_in_vdso(void) {
  const char *image = (const char *)getauxval(AT_SYSINFO_EHDR);
  const ElfW(Ehdr) *header = (const void *)image;
  for (size_t i = 0; image && i < header->e_shnum; i++) {
    const ElfW(Shdr) *sections = (const void *)(image + header->e_shoff);
    const ElfW(Sym) *symbols = (const void *)(image + sections[i].sh_offset);
    for (size_t j = 0;
         sections[i].sh_type == SHT_DYNSYM && j < sections[i].sh_size / sizeof *symbols; j++)
      if (strcmp(image + sections[sections[i].sh_link].sh_offset + symbols[j].st_name,
                 VDSO_CLOCK) == 0)
        return (clock_reader *)(image + symbols[j].st_value - sections[i].sh_addr +
                                sections[i].sh_offset);
  }
  return ask_kernel;
}

static uint64_t nanoseconds_now(int which) {
  static clock_reader *_Atomic reader;
  if (!reader)
    reader = find_in_vdso();
  struct timespec now = {0};
  reader(which, &now);
  return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t microseconds_now(int which) { return nanoseconds_now(which) / 1000; }

uint64_t clock_read_slowly(const struct clock *clock) {
  return nanoseconds_now(clock->per_thread ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC);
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
    uint64_t before = cycle_count();
    uint64_t now = nanoseconds_now(CLOCK_MONOTONIC);
    uint64_t gap = cycle_count() - before;
    if (gap < least_gap) {
      least_gap = gap;
      best = (struct pair){before + gap / 2, now};
    }
  }
  return best;
}

void clock_start(struct clock *clock) {
  const char *choice = setting("INSTR_CLOCK");
  struct span word = span_trim(span_of(choice ? choice : "wall"));
  clock->per_thread = span_is_word(word, "cpu");
  if (clock->per_thread || span_is_word(word, "monotonic"))
    return;
  if (!span_is_word(word, "wall"))
    WARN("INSTR_CLOCK=", choice, " is not wall, monotonic or cpu; using wall");
  if (!kernel_trusts_cycles())
    return;
  struct pair first = read_both();
  struct pair last = first;
  while (last.nanosecond - first.nanosecond < CALIBRATION_NANOSECONDS)
    last = read_both();
  clock->scale = (uint64_t)((double)(last.nanosecond - first.nanosecond) /
                            (double)(last.cycle - first.cycle) * 0x1p32);
}
