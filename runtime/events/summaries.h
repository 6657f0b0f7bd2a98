/* The count, sum, least and greatest value of each event, for hooks.c alone to inline. */
#ifndef INSTR_EVENTS_SUMMARIES_H
#define INSTR_EVENTS_SUMMARIES_H

#include "os/hot.h"
#include "shared/rows/format.h"

/* All arithmetic on reals is in a function of its own, with the program's flags, traps and rounding
   set aside. Otherwise GCC could move it out. */
#define APART static __attribute__((noipa)) /* NOLINT: only GCC knows it */
#define WITHOUT_TRACE(call)                                                                        \
  do {                                                                                             \
    struct double_state saved;                                                                     \
    doubles_hold(&saved);                                                                          \
    call;                                                                                          \
    doubles_restore(&saved);                                                                       \
  } while (0)

/* A summary is changed in a turn. But a thread that has lost its turn may not know that yet, so
   each change is atomic all the same. */
static void add_real(_Atomic uint64_t *sum, double value) {
  uint64_t old;
  do
    old = LOAD(*sum);
  while (!swap_shared(sum, old, bits_of_real(real_of_bits(old) + value)));
}

APART void add_overflow(struct entry *summary, int64_t value) {
  add_real(&summary->values[EVENT_REALS + EVENT_SUM], (double)value);
}

APART uint64_t nearest_real(uint64_t size) { return bits_of_real((double)size); }

typedef bool comparison(uint64_t value, uint64_t known);

HOT void keep_extreme(_Atomic uint64_t *values, int which, uint64_t value, comparison *beats) {
  for (uint64_t known;
       known = LOAD(values[which]), RARELY(beats(value, known) || !values[EVENT_COUNT]);)
    if (swap_shared(&values[which], known, value))
      return;
}

HOT bool is_less(uint64_t value, uint64_t known) { return (int64_t)value < (int64_t)known; }
HOT bool is_greater(uint64_t value, uint64_t known) { return is_less(known, value); }

HOT bool is_less_real(uint64_t value, uint64_t known) {
  return __builtin_isless(real_of_bits(value), real_of_bits(known)) ||
         __builtin_isnan(real_of_bits(known));
}

HOT bool is_greater_real(uint64_t value, uint64_t known) {
  return __builtin_isgreater(real_of_bits(value), real_of_bits(known)) ||
         __builtin_isnan(real_of_bits(known));
}

HOT void sum_up_integer(struct entry *summary, int64_t value) {
  _Atomic uint64_t *values = &summary->values[EVENT_INTEGERS];
  int64_t sum;
  if (__builtin_add_overflow((int64_t)LOAD(values[EVENT_SUM]), value, &sum))
    WITHOUT_TRACE(add_overflow(summary, value));
  else
    add_shared(&values[EVENT_SUM], (uint64_t)value);
  keep_extreme(values, EVENT_MIN, (uint64_t)value, is_less);
  keep_extreme(values, EVENT_MAX, (uint64_t)value, is_greater);
  add_shared(&values[EVENT_COUNT], 1);
}

APART void sum_up_real(struct entry *summary, uint64_t bits) {
  _Atomic uint64_t *values = &summary->values[EVENT_REALS];
  add_real(&values[EVENT_SUM], real_of_bits(bits));
  keep_extreme(values, EVENT_MIN, bits, is_less_real);
  keep_extreme(values, EVENT_MAX, bits, is_greater_real);
  add_shared(&values[EVENT_COUNT], 1);
}

#endif
