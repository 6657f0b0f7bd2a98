// usage: api WHAT THREADS CALLS
// Each thread makes that many calls of one kind: the API's, or its peer's. THREADS is 1 or 2, or
// `1+idle` for one beside a thread that does nothing.
#include <instr.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <x86intrin.h>

INSTR_STATISTIC(statistic, "bench", "Increments");

static long calls;
static FILE *file;
static _Alignas(64) atomic_long bare;
static _Alignas(64) volatile unsigned long long cycles;

#define LOOP(name, statement)                                                                      \
  static void *name(void *unused) {                                                                \
    for (long i = 0, total = calls; i < total; i++)                                                \
      (statement);                                                                                 \
    return unused;                                                                                 \
  }

LOOP(run_statistic, instr_stat_inc(&statistic))
LOOP(run_atomic, atomic_fetch_add_explicit(&bare, 1, memory_order_relaxed))
LOOP(run_event, stat_ev_int("spills", (int)i % 1000))
LOOP(run_fprintf, fprintf(file, "E;%s;%d\n", "spills", (int)i % 1000))
LOOP(run_real_event, stat_ev_dbl("cost", (double)i / 7))
LOOP(run_real_fprintf, fprintf(file, "E;%s;%.17g\n", "cost", (double)i / 7))
LOOP(run_clock, cycles = __rdtsc())

static void *idle(void *unused) {
  pause();
  return unused;
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void *(*run)(void *);
  } kinds[] = {{"statistic", run_statistic},
               {"atomic", run_atomic},
               {"event", run_event},
               {"fprintf", run_fprintf},
               {"real-event", run_real_event},
               {"real-fprintf", run_real_fprintf},
               {"clock", run_clock}};
  if (argc != 4)
    return 2;
  calls = strtol(argv[3], NULL, 10);
  if (strstr(argv[1], "event"))
    stat_ev_begin("out", NULL);
  if (strstr(argv[1], "fprintf"))
    file = fopen("out.txt", "w");
  if (strstr(argv[2], "idle"))
    pthread_create(&(pthread_t){0}, NULL, idle, NULL);
  for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
    pthread_t other;
    if (strcmp(argv[1], kinds[i].name) != 0)
      continue;
    int alone = argv[2][0] != '2' || pthread_create(&other, NULL, kinds[i].run, NULL) != 0;
    kinds[i].run(NULL);
    return alone ? 0 : pthread_join(other, NULL);
  }
  return 2;
}
