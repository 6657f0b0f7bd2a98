/* Timed functions under a clock that moves only for their work, and by READ_COST for each reading.
   Link with --wrap for the runtime's slow clock, and choose that with INSTR_CLOCK. */
#include <instr.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define UNTIMED __attribute__((no_instrument_function))

static volatile uint64_t now, read_cost = 100;
static long extra;
static jmp_buf landing;

UNTIMED uint64_t __wrap___instr_inner_clock_read_slowly(void) { return now += read_cost; }

static void leaf(void) { now += 7; }
static void empty(void) {}
static void odd(int depth);

static void even(int depth) {
  now += 10;
  leaf();
  if (depth)
    odd(depth - 1);
}

static void odd(int depth) {
  now += 1000;
  even(depth - 1);
}

static void thrower(void) {
  now += 3;
  longjmp(landing, 1);
}

static void many(void) {
  for (long i = 0; i < 50000 + extra; i++)
    leaf(), empty();
}

/* The arguments are what happens at the end, and how many more calls to make. */
int main(int argc, char **argv) {
  const char *how = argv[1];
  extra = argc > 2 ? atol(argv[2]) : 0;
  now += 5;
  even(4);
  if (!setjmp(landing))
    thrower();
  if (strcmp(how, "reset") == 0)
    instr_reset();
  read_cost = strcmp(how, "slower") == 0 ? 300 : strcmp(how, "quicker") == 0 ? 10 : read_cost;
  many();
  if (strcmp(how, "kill") == 0)
    raise(SIGKILL);
}
