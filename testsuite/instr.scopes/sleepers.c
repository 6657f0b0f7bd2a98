/* Long and short functions under a clock that moves only for their work, and by READ_COST for each
   reading. Link it as fake_clock.c. The argument chooses what happens. */
#include <instr.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { READ_COST = 20, MANY = 100000 };

static _Thread_local volatile uint64_t now;

__attribute__((no_instrument_function)) uint64_t __wrap___instr_inner_clock_read_slowly(void) {
  return now += READ_COST;
}

static void tiny(unsigned time) { now += time; }
static void rare(void) { now += 1; }

static void slow(void) {
  now += 5000;
  for (int i = 0; i < 10; i++)
    tiny(3);
}

static void *work(void *unused) {
  rare();
  for (int i = 0; i < MANY; i++)
    slow();
  return unused;
}

/* Only its outermost calls are long. */
static void branch(int depth) {
  now += 1;
  for (int i = 0; depth && i < 2; i++)
    branch(depth - 1);
}

static void later_phase(void) {
  for (int i = 0; i < MANY; i++)
    tiny(10000);
}

static void work_in_threads(void) {
  pthread_t threads[4];
  for (int i = 0; i < 4; i++)
    pthread_create(&threads[i], NULL, work, NULL);
  for (int i = 0; i < 4; i++)
    pthread_join(threads[i], NULL);
}

int main(int argc, char **argv) {
  const char *how = argv[argc - 1];
  if (strcmp(how, "threads") == 0)
    work_in_threads();
  else
    work(NULL);
  if (strcmp(how, "recursion") == 0)
    for (int i = 0; i < 20; i++)
      branch(14);
  if (strcmp(how, "phases") == 0)
    sleep(1), later_phase();
  if (strcmp(how, "reset") == 0)
    instr_reset(), work(NULL);
  if (strcmp(how, "fork") == 0 && !fork())
    work(NULL), raise(SIGKILL);
  wait(NULL);
}
