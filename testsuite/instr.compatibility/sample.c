// A little of everything, for options that change how any program is compiled or linked.
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#define APART __attribute__((noinline))

static jmp_buf landing;
static volatile int three = 3;

static inline int add(int a, int b) { return a + b; } // calls: 15

// A linker that folds equal code would make these one.
APART int twin_a(int x) { return x * 5 + 1; } // calls: 1
APART int twin_b(int x) { return x * 5 + 1; } // calls: 2

int unused(int x) { return add(x, three); } // calls: 0

APART static double scale(double x, double y) { return x * y; } // calls: 1

// A leaf, whose array lies below the stack pointer.
APART static int sum_to(int limit) { // calls: 3
  volatile int parts[8];
  int sum = 0;
  for (int i = 0; i < limit; i++) // trips: 3 15
    sum = add(sum, parts[i] = i);
  return sum;
}

// Together its frames outgrow the first piece of a split stack.
APART static int descend(int depth) { // calls: 101
  volatile char frame[2000];
  frame[depth] = 1;
  return depth ? descend(depth - 1) + frame[depth] : 0;
}

APART static void leave(void) { longjmp(landing, 1); } // calls: 1

int main(void) { // calls: 1
  int *cell = malloc(sizeof *cell);
  *cell = sum_to(three) + sum_to(5) + sum_to(7);
  printf("%d %d %d %g\n", *cell, twin_a(twin_b(twin_b(three))), descend(100), scale(1.5, three));
  free(cell);
  if (!setjmp(landing))
    leave();
  return 0;
}
