// What the programs of flow_program.tcl share, in C and C++.
//
// With -DORACLE a program counts its own calls and loops, as docs/scopes.md defines them. Without,
// the counting macros are empty, so that they hide no shape from instr. Both builds print a hash
// of their steps, which shows that they took the same path.
#pragma once

#include <stdarg.h>
#include <stdio.h>

static unsigned random_state = 1;
static unsigned path_hash;
// Every unbounded repetition asks more(), which says no once this has run out.
static int fuel;
static int flag;

static inline int pick(int choices) {
  random_state = random_state * 1103515245U + 12345U;
  flag = (int)(random_state >> 30) & 1;
  return (int)(random_state >> 16) % choices;
}

static inline int more(void) { return fuel > 0 && fuel-- && pick(4); }

static inline void step(int value) { path_hash = path_hash * 31U + (unsigned)value + 1U; }

#ifdef __cplusplus
struct truth {
  int value;
  explicit operator bool() const { return value != 0; }
};

struct up_to {
  int value;
  ~up_to() { step(value); }
  up_to begin() const { return {0}; }
  up_to end() const { return {value}; }
  int operator*() const { return value; }
  void operator++() { value++; }
  bool operator!=(const up_to &other) const { return value != other.value; }
};
#endif

#ifdef ORACLE
enum { BUCKETS = 32 };

// A function or a loop. Each has a number, from 1 to SITES.
struct site {
  long calls, entries, trips, longest, runs[BUCKETS];
};
static struct site sites[SITES + 1];

// One call's view of one of its loops.
struct run {
  int is_under_way;
  long trips;
};

static inline int bucket_of(long trips) { return trips ? 1 + bucket_of(trips / 2) : 0; }

static inline void enter(struct run *runs, int loop) {
  runs[loop].is_under_way = 1;
  runs[loop].trips = 0;
  sites[loop].entries++;
  sites[loop].runs[0]++;
}

static inline void trip(struct run *runs, int loop) {
  struct site *site = &sites[loop];
  if (!runs[loop].is_under_way)
    enter(runs, loop);
  long trips = ++runs[loop].trips;
  site->trips++;
  site->runs[bucket_of(trips - 1)]--;
  site->runs[bucket_of(trips)]++;
  if (trips > site->longest)
    site->longest = trips;
}

// A jump may land in a loop whose last run is over. The arguments are the loops around the jump,
// in rising order, and then 0.
static inline void end_other_runs(struct run *runs, ...) {
  va_list around;
  va_start(around, runs);
  int next = va_arg(around, int);
  for (int loop = 1; loop <= SITES; loop++)
    if (loop == next)
      next = va_arg(around, int);
    else
      runs[loop].is_under_way = 0;
  va_end(around);
}

static inline void print_sites(void) {
  for (int number = 1; number <= SITES; number++) {
    const struct site *site = &sites[number];
    if (site->calls)
      printf("calls %d %ld\n", number, site->calls);
    if (!site->entries)
      continue;
    printf("loop %d %ld %ld %ld", number, site->entries, site->trips, site->longest);
    for (int bucket = 0; bucket <= bucket_of(site->longest); bucket++)
      printf(" %ld", site->runs[bucket]);
    printf("\n");
  }
}

// With the statement that follows, this makes one statement, which takes no later `else`.
#define BEFORE(action)                                                                             \
  if ((action), 0) {                                                                               \
  } else
#define FUNCTION(number)                                                                           \
  struct run runs[SITES + 1] = {{0, 0}};                                                           \
  sites[number].calls++;
#define LOOP(number) BEFORE(enter(runs, number))
#define BODY(number) BEFORE(trip(runs, number))
#define JUMP(...) BEFORE(end_other_runs(runs, __VA_ARGS__))
#else
static inline void print_sites(void) {}

#define FUNCTION(number)
#define LOOP(number)
#define BODY(number)
#define JUMP(...)
#endif

static inline void print_results(void) {
  printf("path %u\n", path_hash);
  print_sites();
}
