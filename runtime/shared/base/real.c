/* A double is scaled by a power of ten, so that its first 17 or 18 digits are a whole number.
   The distances to its two neighbours are scaled with it. Rounding to some number of digits is
   then a division, and those digits read back if they are less than halfway to a neighbour.

   The scaling is good to about 120 bits. If that cannot decide a comparison, libc does the job. */
#include "shared/base/real.h"

#include "shared/base/c_locale.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>

typedef unsigned __int128 wide;

enum {
  FRACTION_BITS = 52,
  EXPONENT_BIAS = 1023,
  NOT_FINITE = 0x7ff,
  MOST_DIGITS = 17,
  /* The largest power of five that fits in 64 bits, and the first of the large table. */
  POWER_STEP = 27,
  LEAST_POWER = -11 * POWER_STEP,
  /* A scaled number is off by less than 2 in its last place, and a comparison has up to four. */
  MARGIN = 16,
  /* With a power up to this one, either way, the true scaled numbers are all multiples of one
     step, which is over 2^-56. Two that are within the margin of each other must then be equal. */
  LAST_COARSE_POWER = 23,
};

static const uint64_t small_powers_of_five[POWER_STEP] = {1,
                                                          5,
                                                          25,
                                                          125,
                                                          625,
                                                          3125,
                                                          15625,
                                                          78125,
                                                          390625,
                                                          1953125,
                                                          9765625,
                                                          48828125,
                                                          244140625,
                                                          1220703125,
                                                          6103515625,
                                                          30517578125,
                                                          152587890625,
                                                          762939453125,
                                                          3814697265625,
                                                          19073486328125,
                                                          95367431640625,
                                                          476837158203125,
                                                          2384185791015625,
                                                          11920928955078125,
                                                          59604644775390625,
                                                          298023223876953125,
                                                          1490116119384765625};

/* The first 128 bits of 5^n, rounded down, for n = LEAST_POWER + i * POWER_STEP. */
static const uint64_t large_powers_of_five[][2] = {
    {0xa76c582338ed2621, 0xaf2af2b80af6f24e}, {0x873e4f75e2224e68, 0x5a7744a6e804a291},
    {0xda7f5bf590966848, 0xaf39a475506a899e}, {0xb080392cc4349dec, 0xbd8d794d96aacfb3},
    {0x8e938662882af53e, 0x547eb47b7282ee9c}, {0xe65829b3046b0afa, 0x0cb4a5a3112a5112},
    {0xba121a4650e4ddeb, 0x92f34d62616ce413}, {0x964e858c91ba2655, 0x3a6a07f8d510f86f},
    {0xf2d56790ab41c2a2, 0xfae27299423fb9c3}, {0xc428d05aa4751e4c, 0xaa97e14c3c26b886},
    {0x9e74d1b791e07e48, 0x775ea264cf55347d}, {0x8000000000000000, 0x0000000000000000},
    {0xcecb8f27f4200f3a, 0x0000000000000000}, {0xa70c3c40a64e6c51, 0x999090b65f67d924},
    {0x86f0ac99b4e8dafd, 0x69a028bb3ded71a3}, {0xda01ee641a708de9, 0xe80e6f4820cc9495},
    {0xb01ae745b101e9e4, 0x5ec05dcff72e7f8f}, {0x8e41ade9fbebc27d, 0x14588f13be847307},
    {0xe5d3ef282a242e81, 0x8f1668c8a86da5fa}, {0xb9a74a0637ce2ee1, 0x6d953e2bd7173692},
    {0x95f83d0a1fb69cd9, 0x4abdaf101564f98e}, {0xf24a01a73cf2dccf, 0xbc633b39673c8cec},
    {0xc3b8358109e84f07, 0x0a862f80ec4700c8}, {0x9e19db92b4e31ba9, 0x6c07a2c26a8346d1}};

/* The first three have 64 bits after the point. */
struct scaled {
  wide value;
  wide lowest;  /* halfway to the double below */
  wide width;   /* from there until halfway to the double above */
  int power;    /* of ten, by which they were multiplied */
  bool is_even; /* strtod gives a tie to the double with an even significand */
};

/* The number is 0.DIGITS times ten to the `point`, and has `count` digits. */
struct decimal {
  uint64_t digits;
  int count;
  int point;
};

static uint64_t power_of_ten(int n) { return small_powers_of_five[n] << n; }

/* The upper 128 bits of the product. */
static wide multiply(wide a, uint64_t b) { return (a >> 64) * b + ((wide)(uint64_t)a * b >> 64); }

/* These round down, and are exact over the range of a double. */
static int log10_of_power_of_two(int n) { return n * 315653 >> 20; }
static int log2_of_power_of_five(int n) { return n * 1217359 >> 19; }

/* Takes a finite number above zero. The scaled value is at least 10^16, and below 2 * 10^17. */
static struct scaled scale(int biased_exponent, uint64_t fraction) {
  uint64_t significand = biased_exponent ? fraction | UINT64_C(1) << FRACTION_BITS : fraction;
  int zeros = __builtin_clzll(significand);
  int top_bit =
      (biased_exponent ? biased_exponent : 1) - EXPONENT_BIAS - FRACTION_BITS + 63 - zeros;
  int power = MOST_DIGITS - 1 - log10_of_power_of_two(top_bit);

  int rest = (power - LEAST_POWER) % POWER_STEP;
  const uint64_t *large = large_powers_of_five[(power - LEAST_POWER) / POWER_STEP];
  uint64_t small = small_powers_of_five[rest];
  int small_zeros = __builtin_clzll(small);
  wide factor = multiply((wide)large[0] << 64 | large[1], small << small_zeros);
  /* Ten to the `power` is `factor` times two to this. */
  int factor_exponent = power + log2_of_power_of_five(power - rest) - 63 - small_zeros;

  int shift = 63 - top_bit - factor_exponent - 128;
  wide value = multiply(factor, significand << zeros) >> shift;
  wide above = factor >> (shift + 65 - zeros);
  /* The doubles below a power of two are twice as dense, unless they are subnormal. */
  wide below = !fraction && biased_exponent > 1 ? above / 2 : above;
  return (struct scaled){.value = value,
                         .lowest = value - below,
                         .width = below + above,
                         .power = power,
                         .is_even = significand % 2 == 0};
}

static bool are_close(wide a, wide b) { return a - b + MARGIN <= (wide)2 * MARGIN; }

/* Rounds to the first precision that reads back. Returns false if the scaling is too rough. */
static bool round_to_enough(const struct scaled *number, struct decimal *result) {
  static const unsigned char precisions[] = {6, 15, 16, MOST_DIGITS};
  uint64_t whole = (uint64_t)(number->value >> 64);
  int length = MOST_DIGITS + (whole >= power_of_ten(MOST_DIGITS));
  bool close_is_equal = abs(number->power) <= LAST_COARSE_POWER;
#pragma GCC unroll 4
  for (size_t i = 0; i < sizeof precisions; i++) {
    int count = precisions[i];
    uint64_t unit = power_of_ten(length - count);
    uint64_t digits = whole / unit;
    wide dropped = number->value - ((wide)(digits * unit) << 64);
    wide half = (wide)unit << 63;
    bool is_tie = are_close(dropped, half);
    digits += is_tie ? digits % 2 : (uint64_t)((half - dropped) >> 127);
    /* This wraps round to a huge number if the digits are too low. */
    wide place = ((wide)(digits * unit) << 64) - number->lowest;
    bool is_halfway = are_close(place, 0) || are_close(place, number->width);
    if ((is_tie || is_halfway) && !close_is_equal)
      return false;
    if (is_halfway ? number->is_even : place < number->width) {
      *result = (struct decimal){digits, count, length - number->power};
      if (result->digits == power_of_ten(count))
        *result = (struct decimal){power_of_ten(count - 1), count, result->point + 1};
      return true;
    }
  }
  return false;
}

/* Writes the last `count` digits, with zeros in front if there are fewer. */
static char *put_digits(char *out, uint64_t digits, int count) {
  char *at = out + count;
  for (; at - out >= 2; digits /= 100) {
    unsigned pair = (unsigned)(digits % 100);
    *--at = (char)('0' + pair % 10);
    *--at = (char)('0' + pair / 10);
  }
  if (at > out)
    *out = (char)('0' + digits % 10);
  return out + count;
}

/* Lays the number out as %g does, when its precision is the count of digits. */
static char *put_decimal(char *out, struct decimal number) {
  int exponent = number.point - 1;
  bool has_exponent = exponent < -4 || exponent >= number.count;
  int before_point = has_exponent ? 1 : number.point;
  int after_point = number.count - before_point;
  if (before_point > 0) {
    out = put_digits(out, number.digits / power_of_ten(after_point), before_point);
    number.digits %= power_of_ten(after_point);
  } else {
    *out++ = '0';
  }
  if (number.digits) {
    *out++ = '.';
    out = put_digits(out, number.digits, after_point);
    while (out[-1] == '0')
      out--;
  }
  if (!has_exponent)
    return out;
  *out++ = 'e';
  *out++ = exponent < 0 ? '-' : '+';
  return put_digits(out, (uint64_t)abs(exponent), abs(exponent) < 100 ? 2 : 3);
}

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

size_t format_real(char text[REAL_TEXT_SIZE], double value) {
  uint64_t bits = bits_of_real(value);
  int biased_exponent = (int)(bits >> FRACTION_BITS) & NOT_FINITE;
  uint64_t fraction = bits & ((UINT64_C(1) << FRACTION_BITS) - 1);
  if (biased_exponent == NOT_FINITE)
    return format_with_libc(text, value);
  struct decimal number = {.digits = 0, .count = 1, .point = 1};
  if (biased_exponent || fraction) {
    struct scaled scaled = scale(biased_exponent, fraction);
    if (!round_to_enough(&scaled, &number))
      return format_with_libc(text, value);
  }
  /* The first digit overwrites the sign of a positive number. */
  text[0] = '-';
  char *end = put_decimal(text + (bits >> 63), number);
  *end = '\0';
  return (size_t)(end - text);
}
