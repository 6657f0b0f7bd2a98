// Values that are in registers across a thread's first count and across a gate's hit.
#include <pthread.h>
#include <stdio.h>
#ifdef __ARM_FEATURE_SVE
#include <arm_sve.h>
#endif

#define APART __attribute__((noipa))

APART static double mix(long a, long b, long c, long d, long e, long f, long g, long h, double s,
                        double t, double u, double v, double w, double x, double y, double z) {
  return (double)(a + 2 * b + 3 * c + 5 * d + 7 * e + 11 * f + 13 * g + 17 * h) +
         ((s - t) * u - v) * w + (x - y) * z;
}

struct large {
  long parts[5];
};

APART static struct large spread(long n) { return (struct large){{n, n + 1, n + 2, n + 3, n + 4}}; }

#ifdef __ARM_FEATURE_SVE
APART static long add_chosen(svbool_t chosen, svint64_t values) { return svaddv(chosen, values); }
#endif

__attribute__((no_instrument_function)) static void *run(void *which) {
  if (which == (void *)0)
    printf("%g\n", mix(1, 2, 3, 4, 5, 6, 7, 8, 0.5, 1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 7.5));
  if (which == (void *)1)
    printf("%ld\n", spread(40).parts[4]);
#ifdef __ARM_FEATURE_SVE
  if (which == (void *)2)
    printf("%ld\n", add_chosen(svwhilelt_b64(0, 7), svindex_s64(100, 3)));
#endif
  return NULL;
}

int main(void) {
  for (long which = 0; which < 3; which++) {
    pthread_t thread;
    pthread_create(&thread, NULL, run, (void *)which);
    pthread_join(thread, NULL);
  }
}
