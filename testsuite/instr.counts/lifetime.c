// Calls from before main, after it, and from signal handlers.
// also: -O2 -static
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static void tick(void) {} // calls: 105

// The runtime starts inside the first count, and must keep every register.
static double scale(double x, long double y) { return x * (double)y; } // calls: 1
static double scaled;

__attribute__((no_instrument_function)) static void earliest(void) {
  double (*volatile call)(double, long double) = scale;
  errno = EDOM;
  scaled = call(1.5, 3);
  scaled += errno;
  tick();
}
__attribute__((section(".preinit_array"), used)) static void (*preinit)(void) = earliest;

__attribute__((constructor(101))) static void early(void) { tick(); } // calls: 1
__attribute__((destructor(101))) static void late(void) { tick(); }   // calls: 1
static void at_exit(void) { tick(); }                                 // calls: 1

static void on_signal(int number) { // calls: 100
  (void)number;
  tick();
}

int main(void) { // calls: 1
  atexit(at_exit);
  signal(SIGUSR1, on_signal);
  for (int i = 0; i < 100; i++)
    raise(SIGUSR1);
  tick();
  printf("%g\n", scaled);
  return 0;
}
