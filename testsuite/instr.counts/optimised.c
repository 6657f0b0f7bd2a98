// Shapes that GCC inlines, clones, merges or turns into loops.
// also: -Og -g
// also: -O2 -masm=intel
// also: -O2 -g -fcompare-debug
// also: -O2 -fno-pie -no-pie
// also: -O2 -fPIC -fcf-protection
// also: -O2 -static
// also: -O2 -flto=2 -flto-partition=max
// also: -O2 -flto -fuse-ld=gold
// also: -O2 -ffunction-sections -Wl,--gc-sections -fuse-ld=lld
// also: -O1 -fsanitize=address,undefined
// also: -O2 --param=ggc-min-expand=0 --param=ggc-min-heapsize=0
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

static int tiny(int x) { return x + 1; }          // calls: 1010 tiny
static int wrapper(int x) { return tiny(x); }     // calls: 10
static void empty(void) {}                        // calls: 7
static int twin_a(int x) { return x * 3 + 1; }    // calls: 2
static int twin_b(int x) { return x * 3 + 1; }    // calls: 1
__attribute__((unused)) static void idle(void) {} // calls: 0

static int fib(int n) { // calls: 1973
  return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

static long tail(long n, long sum) { // calls: 501
  return n ? tail(n - 1, sum + n) : sum;
}

__attribute__((always_inline)) inline int forced(int x) { // calls: 4
  return x ^ 5;
}

__attribute__((noinline)) static int cloned(int mode, int x) { // calls: 200
  return mode ? x * x : x / 3;
}

static int add_all(int count, ...) { // calls: 1
  va_list values;
  va_start(values, count);
  double sum = 0;
  while (count--)
    sum += va_arg(values, double);
  va_end(values);
  return (int)sum;
}

static jmp_buf escape;

static void leave(void) { longjmp(escape, 1); } // calls: 3

static void jump_about(void) { // calls: 1
  for (volatile int i = 0; i < 3; i++)
    if (!setjmp(escape))
      leave();
}

__attribute__((const)) static int square(int x) { return x * x; }   // calls: ~
__attribute__((pure)) static int first(const int *x) { return *x; } // calls: ~
__attribute__((no_instrument_function)) static int unseen(int x) { return x - 1; }

int main(int argc, char **argv) { // calls: 1 main
  (void)argv;
  int (*volatile pointer)(int) = twin_a;
  long sum = pointer(1) + twin_a(2) + twin_b(3) + fib(15) + tail(500, 0) + add_all(2, 1.5, 2.5);
  for (int i = 0; i < 1000; i++)
    sum += tiny(i);
  for (int i = 0; i < 10; i++)
    sum += wrapper(i);
  for (int i = 0; i < 7; i++)
    empty();
  for (int i = 0; i < 4; i++)
    sum += forced(i);
  for (int i = 0; i < 100; i++)
    sum += cloned(1, i) + cloned(0, i);
  jump_about();
  printf("%ld\n", sum + square(argc) + square(argc) + first(&argc) + unseen(argc));
  return 0;
}
