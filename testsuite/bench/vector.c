// usage: vector PASSES
// A loop that GCC vectorises, around an inline function. It prints how often it
// called that function, and a checksum.
#include <stdio.h>
#include <stdlib.h>

enum { LENGTH = 2048 };

static inline float scale(float x) { return 1.5F * x + 2; }

__attribute__((noipa)) static void scale_all(float *restrict out, const float *restrict in,
                                             int length) {
  for (int i = 0; i < length; i++)
    out[i] = scale(in[i]);
}

int main(int argc, char **argv) {
  static float in[LENGTH];
  static float out[LENGTH];
  long passes = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
  for (int i = 0; i < LENGTH; i++)
    in[i] = (float)i;
  double sum = 0;
  for (long pass = 0; pass < passes; pass++) {
    scale_all(out, in, LENGTH);
    sum += out[pass % LENGTH];
  }
  printf("%ld %.1f\n", passes * LENGTH, sum);
  return 0;
}
