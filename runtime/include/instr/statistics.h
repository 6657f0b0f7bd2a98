/* Named 64-bit counters that a program keeps of its own work:

       INSTR_STATISTIC(num_folded, "fold", "Constants folded");
       ...
       instr_stat_inc(&num_folded);

   A statistic registers at its first update, so an untouched one is not listed.
   Those with the same group, name and description are one, even across files.
   Everything here is thread-safe and keeps errno. Values wrap on overflow. */
#ifndef INSTR_STATISTICS_H
#define INSTR_STATISTICS_H

#include <instr/linkage.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

struct instr_statistic {
  const char *group;
  const char *name;
  const char *description;
  int64_t *cell_; /* the runtime's */
#ifdef __cplusplus
  INSTR_ALWAYS_ operator int64_t() const;
  INSTR_ALWAYS_ instr_statistic &operator=(int64_t value);
  INSTR_ALWAYS_ instr_statistic &operator=(const instr_statistic &other); /* only the value */
#endif
};

/* At file scope, or inside a function. */
#define INSTR_STATISTIC(variable, group, description)                                              \
  static struct instr_statistic variable                                                           \
      __attribute__((__unused__)) = {group, #variable, description, NULL}

/* The strings belong to the runtime, and last as long as the process. */
struct instr_stat_entry {
  const char *group;
  const char *name;
  const char *description;
  int64_t value;
};

/* clang-format off */
/* Across processes, a statistic that was given to _max merges as the largest, one
   given to _set as the latest, and any other as the sum. Setting zero registers
   it; a maximum that is not above its value does not. */
INSTR_FUNCTION_(void instr_stat_set(struct instr_statistic *statistic, int64_t value),
                ((void)statistic, (void)value))
INSTR_FUNCTION_(void instr_stat_max(struct instr_statistic *statistic, int64_t value),
                ((void)statistic, (void)value))
INSTR_FUNCTION_(int64_t instr_stat_value(const struct instr_statistic *statistic),
                return ((void)statistic, 0))

/* Fills in up to `capacity` entries, sorted by group, name and description.
   Returns how many are registered, which may be more. */
INSTR_FUNCTION_(size_t instr_stats_get(struct instr_stat_entry *entries, size_t capacity),
                return ((void)entries, (void)capacity, 0))

/* Zeroes and de-registers them all. Updates made at the same moment may be lost. */
INSTR_FUNCTION_(void instr_stats_reset(void), (void)0)

/* In the layouts of LLVM's -stats and -stats-json. */
INSTR_FUNCTION_(void instr_stats_print(FILE *file), (void)file)
INSTR_FUNCTION_(void instr_stats_print_json(FILE *file), (void)file)

INSTR_FUNCTION_(int64_t __instr_stat_register(struct instr_statistic *statistic, int64_t amount),
                return ((void)statistic, (void)amount, 0))
/* clang-format on */

/* Any value but zero shows by itself that the statistic is registered. */
INSTR_INLINE_ int64_t __instr_stat_fetch_add(struct instr_statistic *statistic, int64_t amount) {
#ifndef INSTR_DISABLE
  int64_t *cell = __atomic_load_n(&statistic->cell_, __ATOMIC_ACQUIRE);
  if (__builtin_expect(!!cell, 1)) {
    int64_t after = __atomic_add_fetch(cell, amount, __ATOMIC_RELAXED);
    if (__builtin_expect(!after, 0))
      __instr_stat_register(statistic, 0);
    (void)__builtin_sub_overflow(after, amount, &after);
    return after;
  }
#endif
  return __instr_stat_register(statistic, amount);
}

/* Adding zero does not register it. */
INSTR_INLINE_ void instr_stat_add(struct instr_statistic *statistic, int64_t amount) {
  if (amount)
    __instr_stat_fetch_add(statistic, amount);
}

INSTR_INLINE_ void instr_stat_sub(struct instr_statistic *statistic, int64_t amount) {
  instr_stat_add(statistic, amount == INT64_MIN ? amount : -amount);
}

INSTR_INLINE_ void instr_stat_inc(struct instr_statistic *statistic) {
  instr_stat_add(statistic, 1);
}

INSTR_INLINE_ void instr_stat_dec(struct instr_statistic *statistic) {
  instr_stat_add(statistic, -1);
}

#ifdef __cplusplus
extern "C++" {
INSTR_ALWAYS_ instr_statistic::operator int64_t() const { return instr_stat_value(this); }

INSTR_ALWAYS_ instr_statistic &instr_statistic::operator=(int64_t value) {
  instr_stat_set(this, value);
  return *this;
}

INSTR_ALWAYS_ instr_statistic &instr_statistic::operator=(const instr_statistic &other) {
  instr_stat_set(this, instr_stat_value(&other));
  return *this;
}

INSTR_INLINE_ instr_statistic &operator+=(instr_statistic &statistic, int64_t amount) {
  instr_stat_add(&statistic, amount);
  return statistic;
}

INSTR_INLINE_ instr_statistic &operator-=(instr_statistic &statistic, int64_t amount) {
  instr_stat_sub(&statistic, amount);
  return statistic;
}

INSTR_INLINE_ instr_statistic &operator++(instr_statistic &statistic) { return statistic += 1; }
INSTR_INLINE_ instr_statistic &operator--(instr_statistic &statistic) { return statistic -= 1; }

INSTR_INLINE_ int64_t operator++(instr_statistic &statistic, int) {
  return __instr_stat_fetch_add(&statistic, 1);
}

INSTR_INLINE_ int64_t operator--(instr_statistic &statistic, int) {
  return __instr_stat_fetch_add(&statistic, -1);
}
}
#endif

#endif
