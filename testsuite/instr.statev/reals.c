// usage: reals [ROUNDS [SEED]]
// Seeded doubles of every kind, against libc.
#include "shared/base/real.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int check(double value) {
  static const int precisions[] = {6, 15, 16, 17};
  char expected[64];
  char actual[REAL_TEXT_SIZE];
  for (int i = 0; i < 4; i++) {
    snprintf(expected, sizeof expected, "%.*g", precisions[i], value);
    if (strtod(expected, NULL) == value)
      break;
  }
  size_t length = format_real(actual, value);
  return (strcmp(actual, expected) != 0 || length != strlen(actual)) &&
         printf("%a: %s, not %s\n", value, actual, expected);
}

static int check_with_neighbours(double value) {
  return check(value) + check(nextafter(value, 0)) + check(nextafter(value, INFINITY));
}

static uint64_t random_bits(void) { return (uint64_t)mrand48() << 32 | (uint32_t)mrand48(); }

static double parsed(uint64_t digits, long exponent) {
  char text[64];
  snprintf(text, sizeof text, "%llue%ld", (unsigned long long)digits, exponent);
  return strtod(text, NULL);
}

static int check_edges(void) {
  int failures = check(0) + check(-0.0) + check(NAN) + check_with_neighbours(INFINITY);
  for (int exponent = -1074; exponent < 1024; exponent++)
    failures += check_with_neighbours(ldexp(1, exponent)) + check(ldexp(-3, exponent));
  for (int exponent = -324; exponent < 309; exponent++)
    failures += check_with_neighbours(parsed(1, exponent)) + check(parsed(9999995, exponent));
  return failures;
}

static int check_random(void) {
  union {
    uint64_t bits;
    double real;
    float narrow;
  } any = {random_bits()};
  uint64_t integer = random_bits() >> lrand48() % 64;
  double scale = pow(10, (double)(lrand48() % 24 - 8));
  double digits = (double)(lrand48() % (long)pow(10, (double)(1 + lrand48() % 9)));
  int failures = check(any.real) + check(any.narrow) + check((double)integer) +
                 check((drand48() + drand48() * 0x1p-40) * scale) + check(-digits * scale) +
                 check(digits / scale) + check(digits / 7);
  // A short binary fraction often ends in a 5 just where it is rounded.
  failures += check(ldexp((double)integer, -(int)(lrand48() % 40)));
  // A large round number is often halfway between two doubles.
  failures += check_with_neighbours(parsed(integer, lrand48() % 26));
  // Subnormals have so few bits that short texts read back.
  failures += check(ldexp((double)integer, -1074));
  return failures + check(parsed(integer, lrand48() % 640 - 335));
}

int main(int argc, char **argv) {
  long rounds = argc > 1 ? atol(argv[1]) : 20000;
  srand48(argc > 2 ? atol(argv[2]) : 1);
  int failures = check_edges();
  for (long i = 0; i < rounds && failures < 10; i++)
    failures += check_random();
  return failures != 0;
}
