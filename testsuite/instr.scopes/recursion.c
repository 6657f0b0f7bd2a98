/* Recursion that GCC turns into loops once it has inlined the helpers. */
#include <stdio.h>
#include <stdlib.h>

static volatile long steps;

static long twice(long n) { return 2 * n; }
static long same(long n) { return n; }
static void nothing(void) {}
static void decrease(long *n) { --*n; }

static long sum(long n) { return n ? sum(n - 1) + twice(n) : 0; }
static long odd_ones(long n) { return n ? odd_ones(n - 1) + (n & 1) : 0; }
static long passed_on(long n) { return n ? same(passed_on(n - 1)) : 7; }

static void walk(long n) {
  if (!n)
    return;
  steps++;
  walk(n - 1);
  nothing();
}

static long two_ways(long n) {
  if (n < 2)
    return n;
  if (n & 1)
    return two_ways(n - 1) + same(n / 3);
  return twice(n) - two_ways(n - 1);
}

/* No loop can be made of this one. */
static long halved(long n) { return n ? halved(n - 1) / 2 + twice(n) : 0; }

static long pong(long n);
__attribute__((noinline)) static long ping(long n) {
  decrease(&n);
  return n > 0 ? pong(n) : 0;
}
__attribute__((noinline)) static long pong(long n) {
  decrease(&n);
  return ping(n);
}

/* Its calls of `twice` never come. */
static long leave(long n) {
  if (n == 5)
    exit(0);
  return n ? leave(n - 1) + twice(n) : 0;
}

static void run(long n) {
  printf("%ld\n", sum(n));
  walk(n);
  printf("%ld %ld %ld %ld\n", odd_ones(n), passed_on(n), two_ways(n), ping(n));
  printf("%ld\n", halved(n % 100));
  printf("%ld\n", leave(n));
}

int main(int argc, char **argv) { run(atol(argv[argc - 1])); }
