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

int main(void) {
  int failures = check(0) + check(-0.0) + check(NAN) + check(-INFINITY);
  for (int exponent = -60; exponent < 60; exponent++) {
    double edges[] = {ldexp(1, exponent), pow(10, exponent)};
    for (int i = 0; i < 2; i++)
      failures +=
          check(edges[i]) + check(nextafter(edges[i], 0)) + check(nextafter(edges[i], 1e99));
  }
  srand48(1);
  for (int i = 0; i < 100000 && failures < 10; i++) {
    double scale = pow(10, (double)(lrand48() % 24 - 8));
    double digits = (double)(lrand48() % (long)pow(10, (double)(1 + lrand48() % 9)));
    failures += check((drand48() + drand48() * 0x1p-40) * scale) + check(-digits * scale) +
                check(digits / scale) + check(digits / 8);
  }
  return failures != 0;
}
