// With fast-loops, counts are exact however a loop is left.
// options: +fast-loops
// also: -O3 -flto
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIZE = 1003 };
static int in[SIZE], out[SIZE];
static volatile int size = SIZE;
static jmp_buf way_out;

static int scale(int x) { return 3 * x + 1; }   // calls: 1003
static int square(int x) { return x * x; }      // calls: 1003
static int negate(int x) { return -x; }         // calls: 502
static int is_end(int x) { return x == 700; }   // calls: 701
static int cell(int i, int j) { return i ^ j; } // calls: 45
static int row(int i) { return i + 1; }         // calls: 10
static int tally(int x) { return x & 1; }       // calls: 13
static int unused(int x) { return x; }          // calls: 0

__attribute__((noinline)) static void leave_at(int i, int last, int by_exit) { // calls: 13
  if (i == last && by_exit)
    exit(0);
  if (i == last)
    longjmp(way_out, 1);
}

static void left_by_a_call(int last, int by_exit) { // calls: 2
  for (int i = 0;; i++) {
    out[i] += tally(i);
    leave_at(i, last, by_exit);
  }
}

int main(void) { // calls: 1
  int n = size, sum = 0;
  for (int i = 0; i < n; i++)
    in[i] = i;
  for (int i = 0; i < n; i++)
    out[i] = scale(square(in[i]));
  for (int i = 0; i < n; i++)
    sum += in[i] % 2 ? in[i] : negate(in[i]);
  for (int i = 0; i < n && !is_end(in[i]); i++)
    sum++;
  for (int i = 0; i < n - 993; i++)
    for (int j = row(i); j < 10; j++)
      sum += cell(i, j);
  for (int i = n; i < SIZE; i++)
    sum += unused(i);
  printf("%d %d\n", sum, out[SIZE - 1]);
  if (!setjmp(way_out))
    left_by_a_call(4, 0);
  left_by_a_call(7, 1);
}
