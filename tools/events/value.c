#include "value.h"

#include "shared/base/real.h"

#include "shared/base/span.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool parse_integer(const char *text, const char *end, struct value *number) {
  bool negative = *text == '-';
  text += negative || *text == '+';
  if (text == end)
    return false;
  __int128 integer = 0;
  for (; text < end; text++) {
    integer = 10 * integer + (*text - '0');
    if (!is_digit(*text) || integer > UINT64_MAX)
      return false;
  }
  *number = integer_value(negative ? -integer : integer);
  return integer || !negative; /* -0 is a double */
}

static bool is_safe_integer(double real) {
  return fabs(real) <= (double)LARGEST_SAFE_INTEGER && real == (double)(int64_t)real &&
         (real != 0 || !signbit(real));
}

struct value number_of(double real) {
  return is_safe_integer(real) ? integer_value((int64_t)real) : real_value(real);
}

struct value parse_number(const char *text) {
  struct span trimmed = span_trim(span_of(text));
  struct value number;
  if (parse_integer(trimmed.begin, trimmed.end, &number))
    return number;
  char *end;
  errno = 0;
  double real = strtod(trimmed.begin, &end);
  if (end == trimmed.begin || end != trimmed.end || (errno == ERANGE && isinf(real)))
    return (struct value){0};
  return number_of(real);
}

static struct digits integer_digits(__int128 integer) {
  struct digits digits;
  char *end = digits.text + sizeof digits.text;
  char *begin = end;
  *--begin = '\0';
  unsigned __int128 rest = integer < 0 ? -(unsigned __int128)integer : (unsigned __int128)integer;
  do
    *--begin = (char)('0' + rest % 10);
  while (rest /= 10);
  if (integer < 0)
    *--begin = '-';
  memmove(digits.text, begin, (size_t)(end - begin));
  return digits;
}

struct digits digits_of(struct value number) {
  if (number.kind == VALUE_INTEGER)
    return integer_digits(number.integer);
  if (is_safe_integer(number.real))
    return integer_digits((int64_t)number.real);
  struct digits digits = {"nan"};
  if (!isnan(number.real))
    format_real(digits.text, number.real);
  return digits;
}

void sum_add(struct sum *sum, struct value number) {
  sum->count++;
  if (number.kind == VALUE_INTEGER) {
    sum->integers += number.integer;
  } else {
    sum->reals += number.real;
    sum->has_reals = true;
  }
}

struct value sum_total(const struct sum *sum) {
  if (!sum->count)
    return (struct value){0};
  return sum->has_reals ? real_value((double)((long double)sum->integers + sum->reals))
                        : integer_value(sum->integers);
}

struct value sum_mean(const struct sum *sum) {
  if (!sum->count)
    return (struct value){0};
  if (!sum->has_reals && sum->integers % sum->count == 0)
    return integer_value(sum->integers / sum->count);
  return real_value((double)(((long double)sum->integers + sum->reals) / sum->count));
}
