/* Loops made of tail calls, on a stack that holds a few hundred frames. Built with -O0 and few
   rounds, the same program makes ordinary calls, and so says what the figures must be. */
#include <instr.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#define APART __attribute__((noinline))
#define UNMEASURED __attribute__((noinline, no_instrument_function))

static long rounds;
static void *volatile block;
static jmp_buf landing;

UNMEASURED static long allocate(long size) {
  block = malloc(size);
  free(block);
  if (rounds < 1000)
    stat_ev_int("size", (int)size);
  return size;
}

typedef long step(long left);
static step up, down, bystander;
static step *volatile steps[] = {up, down, bystander};
static long up(long left) { return left > 0 ? steps[1](left - allocate(1)) : allocate(100); }
static long down(long left) { return steps[2](left - allocate(2)); }
UNMEASURED static long bystander(long left) { return steps[0](left - allocate(3)); }

APART static long sum(long left) { return left ? allocate(4) + sum(left - 1) : 0; }

static void odd(long left);
static void even(long left) {
  if (left > 0)
    odd(left - allocate(5));
}
static void odd(long left) { even(left - allocate(6)); }

struct pair {
  long first, second;
};
APART static struct pair right(long left, long b, long c, long d, long e, long f, long g, long h);
APART static struct pair wide(long left, long b, long c, long d, long e, long f, long g, long h) {
  if (left <= 0)
    return (struct pair){b + c + d, e + f + g + h};
  return right(left - allocate(7), h, b, c, d, e, f, g);
}
static struct pair right(long left, long b, long c, long d, long e, long f, long g, long h) {
  return wide(left, c, b, d, e, f, h, g + 1);
}

APART static long jump(long size) { longjmp(landing, (int)allocate(size)); }
static long (*volatile jumper)(long) = jump;
APART static long inner(long size) { return jumper(size); }
APART static long outer(long size) { return inner(size); }
APART static long attempt(void) { return setjmp(landing) ? 1 : outer(8); }
static long (*volatile again)(long);
static long retry(long left) { return left > 0 ? again(left - attempt()) : 0; }

APART static long last(long size) { return allocate(size); }
APART static long middle(long size) { return last(size + allocate(10)); }
APART static long first(long size) { return middle(size + allocate(20)); }

static void *run(void *unused) {
  again = retry;
  long total = up(rounds) + sum(rounds) + retry(rounds / 10) + first(1000);
  even(rounds);
  struct pair pair = wide(rounds, 1, 2, 3, 4, 5, 6, rounds);
  printf("%ld %ld %ld\n", total + allocate(10000), pair.first, pair.second);
  return unused;
}

int main(int argc, char **argv) {
  rounds = atol(argv[argc - 1]);
  pthread_attr_t small;
  pthread_t thread;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 128 * 1024L);
  return pthread_create(&thread, &small, run, NULL) || pthread_join(thread, NULL);
}
