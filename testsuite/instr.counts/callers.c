// Static functions whose callers count them, and counts that share an increment.
// also: -O2 -flto=2 -flto-partition=max
// also: -O2 -fno-toplevel-reorder
// also: -O2 -fnon-call-exceptions -fexceptions
#include <setjmp.h>
#include <stdio.h>

#define APART __attribute__((noinline)) static
static volatile int zero;
static int total, table[8];
static jmp_buf way_out;

static void before(void) { total++; }    // calls: 21
static void seldom(void) { total += 2; } // calls: 4
static void after(void) { total += 3; }  // calls: 17

APART void leaf(int n) { table[n % 8]++; } // calls: 30
APART void wrapper(int n) { leaf(n + 1); } // calls: 10

APART void branches(int n) { // calls: 10
  before();
  if (n % 3 == 0)
    seldom();
  after();
}

APART void leaves_early(int n) { // calls: 10
  before();
  if (n % 3 == 1)
    return;
  after();
}

APART void jump(void) { longjmp(way_out, 1); } // calls: 1
APART void never_gets_there(void) {            // calls: 1
  before();
  jump();
  after();
}

// A cycle, so that some callers are compiled before their callees.
APART int is_odd(int n);
APART int is_even(int n) { return n == 0 ? 1 : is_odd(n - 1) + zero; } // calls: 5
APART int is_odd(int n) { return n == 0 ? 0 : is_even(n - 1) + zero; } // calls: 5

// The compiler makes a loop of this.
APART int sum(int n, int so_far) { return n ? sum(n - 1, so_far + n) : so_far; } // calls: 8

APART int only_looks(int n) { return table[n]; } // calls: 2
APART void by_pointer(void) { total++; }         // calls: 2
static void (*volatile pointer)(void) = by_pointer;

__attribute__((no_instrument_function, noinline)) static void not_counted(int n) { leaf(n); }

#ifndef __clang__
__attribute__((optimize("O0")))
#endif
APART void
unoptimised(int n) { // calls: 10
  leaf(n);
}

int main(void) { // calls: 1
  for (int n = zero; n < 10; n++) {
    wrapper(n);
    branches(n);
    leaves_early(n);
    not_counted(n);
    unoptimised(n);
  }
  if (!setjmp(way_out))
    never_gets_there();
  only_looks(zero);
  by_pointer();
  pointer();
  printf("%d %d %d %d\n", total, is_even(9 + zero), sum(7 + zero, 0), only_looks(zero));
}
