// Each chain of tail calls is far deeper than the stack would allow for ordinary ones.
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

#define TAIL __attribute__((musttail))
enum { DEPTH = 100000 };

struct pair {
  long low, high;
};

int is_odd(long n);

int is_even(long n) {
  if (n == 0)
    return 1;
  TAIL return is_odd(n - 1);
}

int is_odd(long n) {
  if (n == 0)
    return 0;
  TAIL return is_even(n - 1);
}

struct pair sum(long n, long total) {
  for (int i = 0; i < 2; i++)
    if (n > 0)
      TAIL return sum(n - 1, total + n);
  struct pair result = {total, n};
  return result;
}

void (*volatile next)(long);

void through_pointer(long n) {
  if (n > 0)
    TAIL return next(n - 1);
}

void *allocate(size_t size) { TAIL return malloc(size); }
int parse(const char *text) { TAIL return atoi(text); }
double read_real(const char *text) { TAIL return atof(text); }
int yield(ucontext_t *from, ucontext_t *to) { TAIL return swapcontext(from, to); }

void *volatile kept;

int main(void) {
  next = through_pointer;
  through_pointer(DEPTH);
  kept = allocate(24);
  printf("%d %ld %d %g\n", is_even(DEPTH), sum(DEPTH, 0).low, parse("7"), read_real("0.5"));
}
