// A `trips` comment has a loop's entries, iterations and max, then its histogram.
#include <setjmp.h>
#include <stdlib.h>

#define ONCE(statement)                                                                            \
  do {                                                                                             \
    statement;                                                                                     \
  } while (0)

static volatile int sink;
static jmp_buf landing;

static inline int count_to(int limit) {
  int sum = 0;
  for (int i = 0; i < limit; i++) // trips: 5 1011 1000 1,1,1,0,1,0,0,0,0,0,1
    sum += i;
  return sum;
}

static int leave_early(int way) {
  int i = 0;
  while (1) { // trips: 4 12 3 0,0,4
    if (++i < 3)
      continue;
    if (way == 0)
      break;
    if (way == 1)
      return 1;
    if (way == 2)
      goto out;
    longjmp(landing, 1);
  }
out:
  return 0;
}

static void enter_by_goto(int count) {
  goto middle;
  while (count--) { // trips: 1 2 2 0,0,1
    sink = 1;
  middle:
    sink = 2;
  }
}

static void recurse(int depth) {
  for (int i = 0; i < depth; i++) // trips: 5 4 2 2,2,1
    recurse(depth - 1);
}

int main(void) {
  sink = count_to(0) + count_to(1) + count_to(2) + count_to(8) + count_to(1000);
  for (volatile int way = 0; way < 4; way++) // trips: 1 4 4 0,0,0,1
    if (!setjmp(landing))
      leave_early(way);
  int left = 3;
  do {                             // trips: 1 3 3 0,0,1
    for (int i = 0; i < left; i++) // trips: 3 6 3 0,1,2
      ;
  } while (--left);
  ONCE(enter_by_goto(2));
  recurse(2);
#pragma omp parallel num_threads(2)
  for (int i = 0; i < 100000; i++) // trips: 2 200000 100000 0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,2
    sink = i;
  if (left)
    while (sink) // trips: 0 0 0
      sink--;
  for (int i = 0;; i++) // trips: 1 5 5 0,0,0,1
    if (i == 4)
      exit(0);
}
