/* The value of an event, or of a cell in the output. */
#ifndef INSTR_TOOLS_EVENTS_VALUE_H
#define INSTR_TOOLS_EVENTS_VALUE_H

#include <stdbool.h>
#include <stdint.h>

/* A double holds every integer up to this one. */
#define LARGEST_SAFE_INTEGER (INT64_C(1) << 53)

/* A zeroed value is missing. */
struct value {
  enum { VALUE_MISSING, VALUE_INTEGER, VALUE_REAL, VALUE_TEXT } kind;
  union {
    __int128 integer; /* holds any sum of 64-bit numbers, signed or not */
    double real;
    const char *text; /* borrowed */
  };
};

static inline struct value integer_value(__int128 integer) {
  return (struct value){VALUE_INTEGER, .integer = integer};
}

static inline struct value real_value(double real) {
  return (struct value){VALUE_REAL, .real = real};
}

/* NULL gives a missing value. */
static inline struct value text_value(const char *text) {
  return (struct value){text ? VALUE_TEXT : VALUE_MISSING, .text = text};
}

static inline bool is_number(struct value value) {
  return value.kind == VALUE_INTEGER || value.kind == VALUE_REAL;
}

/* Exact for every 64-bit integer and every double. */
static inline long double as_long_double(struct value number) {
  return number.kind == VALUE_INTEGER ? (long double)number.integer : number.real;
}

/* A whole number becomes an integer, so that `0.0` does not make a sum inexact. */
struct value number_of(double real);
/* The same for text. Gives a missing value if it is not a number. */
struct value parse_number(const char *text);

struct digits {
  char text[48];
};

/* Text that reads back as the same number. */
struct digits digits_of(struct value number);

/* A running sum, which is exact while it has only integers. A zeroed one is empty. */
struct sum {
  __int128 integers;
  long double reals;
  uint64_t count;
  bool has_reals;
};

void sum_add(struct sum *sum, struct value number);
/* Both are missing for an empty sum. */
struct value sum_total(const struct sum *sum);
struct value sum_mean(const struct sum *sum);

#endif
