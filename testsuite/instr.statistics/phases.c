// Does the same work in three phases of different sizes, partly in another thread.
#include <instr.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

INSTR_STATISTIC(steps, "phase", "Steps");

static void step(void) {
  instr_stat_inc(&steps);
  stat_ev_int("step", 2);
  free(malloc(10));
}

static void *work(void *count) {
  for (long i = 0; i < (long)count; i++)
    step();
  return NULL;
}

static void run_phase(long count) {
  pthread_t thread;
  instr_reset();
  pthread_create(&thread, NULL, work, (void *)count);
  pthread_join(thread, NULL);
  work((void *)count);
}

int main(int argc, char **argv) {
  (void)argv;
  run_phase(50);
  int failed = instr_snapshot("large");
  run_phase(20);
  failed |= instr_snapshot("../small one") | (instr_snapshot("") != -1);
  run_phase(3);
  if (argc > 1)
    raise(SIGKILL);
  return failed;
}
