#include "common/real.h"

#include "common/c_locale.h"

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

typedef unsigned __int128 wide;

enum { SHORT_PRECISION = 6, LEAST_LONG_PRECISION = 15, FULL_PRECISION = 17 };

static size_t format_with_libc(char text[REAL_TEXT_SIZE], double value) {
  static const char formats[][sizeof "%.17g"] = {"%g", "%.15g", "%.16g", "%.17g"};
  int saved_errno = errno;
  locale_t previous = use_c_locale();
  int length = 0;
  for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
    length = strfromd(text, REAL_TEXT_SIZE, formats[i], value);
    if (strtod(text, NULL) == value)
      break;
  }
  uselocale(previous);
  errno = saved_errno;
  return (size_t)length;
}

/* digits * 10^(exponent + 1 - precision) */
struct decimal {
  uint64_t digits;
  int exponent;
  int precision;
};

static uint64_t power_of_five(int exponent) {
  uint64_t power = 1;
  for (uint64_t square = 5; exponent; exponent /= 2, square *= square)
    power *= exponent % 2 ? square : 1;
  return power;
}

/* The value is mantissa * 2^binary_exponent. Exact arithmetic finds the nearest
   decimal, and whether that is within half a step of the double. */
static bool round_to(struct decimal *decimal, uint64_t mantissa, int binary_exponent) {
  int scale = decimal->precision - 1 - decimal->exponent;
  int shift = -(binary_exponent + scale);
  uint64_t step = power_of_five(scale);
  wide exact = (wide)mantissa * step;
  wide half = (wide)1 << (shift - 1);
  bool odd = (exact >> shift) & 1;
  decimal->digits = (uint64_t)((exact + half - !odd) >> shift);
  wide rounded = (wide)decimal->digits << shift;
  /* Below a power of two, doubles lie twice as close. */
  if (rounded < exact)
    return (exact - rounded) * (mantissa == UINT64_C(1) << 52 ? 4 : 2) < step;
  return (rounded - exact) * 2 < step;
}

static char *lay_out(char *out, struct decimal decimal) {
  char buffer[FULL_PRECISION + 1] = {0};
  int count = decimal.precision;
  for (; count > 4 && decimal.digits % 10000 == 0; count -= 4)
    decimal.digits /= 10000;
  for (; count > 1 && decimal.digits % 10 == 0; count--)
    decimal.digits /= 10;
  for (int i = count; i-- > 0; decimal.digits /= 10)
    buffer[i] = (char)(decimal.digits % 10);
  bool scientific = count <= SHORT_PRECISION && decimal.exponent >= SHORT_PRECISION;
  int whole = scientific ? 1 : decimal.exponent + 1;
  for (int i = whole > 0 ? 0 : whole - 1; i < count || i < whole; i++) {
    if (i == whole)
      *out++ = '.';
    *out++ = (char)('0' + (i < 0 ? 0 : buffer[i]));
  }
  if (scientific) {
    *out++ = 'e';
    *out++ = '+';
    *out++ = (char)('0' + decimal.exponent / 10);
    *out++ = (char)('0' + decimal.exponent % 10);
  }
  return out;
}

/* Trying each precision in libc costs several times one printf, so the usual
   magnitudes are done here. */
size_t format_real(char text[REAL_TEXT_SIZE], double value) {
  static const double powers[] = {1e-4, 1e-3, 1e-2, 1e-1, 1,   1e1,  1e2,  1e3,  1e4,
                                  1e5,  1e6,  1e7,  1e8,  1e9, 1e10, 1e11, 1e12, 1e13};
  enum { LEAST_EXPONENT = -4, POWER_COUNT = sizeof powers / sizeof *powers };
  union {
    double real;
    uint64_t bits;
  } size = {__builtin_fabs(value)};
  bool usual =
      __builtin_isgreaterequal(size.real, powers[0]) && size.real < powers[POWER_COUNT - 1];
  if (!usual && size.bits)
    return format_with_libc(text, value);
  struct decimal decimal = {.precision = 1};
  if (usual) {
    decimal = (struct decimal){.exponent = LEAST_EXPONENT, .precision = LEAST_LONG_PRECISION};
    while (size.real >= powers[decimal.exponent - LEAST_EXPONENT + 1])
      decimal.exponent++;
    uint64_t mantissa = (size.bits & ((UINT64_C(1) << 52) - 1)) | UINT64_C(1) << 52;
    while (!round_to(&decimal, mantissa, (int)(size.bits >> 52) - 1075) &&
           decimal.precision < FULL_PRECISION)
      decimal.precision++;
  }
  text[0] = '-';
  char *end = lay_out(text + (__builtin_signbit(value) != 0), decimal);
  *end = '\0';
  return (size_t)(end - text);
}
