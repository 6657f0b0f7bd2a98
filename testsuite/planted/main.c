// usage: PROGRAM [WORKLOAD BUG [THREADS]]
// Runs one workload with one bug switched on, or with none if BUG is 0. THREADS more threads
// allocate meanwhile. With no arguments, it lists the workloads. These are arguments and not
// variables because one hostile setting clears the environment.

#include "planted.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MAX_THREADS = 8, BLOCKS_PER_THREAD = 4, MAX_PAUSE_NS = 200000 };
enum { STATUS_WORKLOAD_FAILED = 10, STATUS_USAGE = 11 };

static long chosen_bug;

int planted(int bug) { return bug == chosen_bug; }

// The length comes from the clock, so the threads allocate in another order in each run.
static void pause_briefly(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  nanosleep(&(struct timespec){.tv_nsec = now.tv_nsec % MAX_PAUSE_NS}, NULL);
}

static void *allocate_beside(void *unused) {
  for (int i = 0; i < BLOCKS_PER_THREAD; i++) {
    pause_briefly();
    void *volatile block = malloc(24);
    free(block);
  }
  return unused;
}

static int run_beside_threads(const struct workload *workload, long wanted) {
  pthread_t threads[MAX_THREADS];
  int started = 0;
  while (started < wanted && started < MAX_THREADS &&
         pthread_create(&threads[started], NULL, allocate_beside, NULL) == 0)
    started++;
  for (int i = 0; i < started; i++)
    pause_briefly();
  int worked = workload->run();
  while (started > 0)
    pthread_join(threads[--started], NULL);
  return worked;
}

int main(int argc, char **argv) {
  for (const struct workload *workload = workloads; workload->name; workload++) {
    if (argc == 1) {
      puts(workload->name);
    } else if (argc >= 3 && strcmp(argv[1], workload->name) == 0) {
      chosen_bug = strtol(argv[2], NULL, 10);
      long threads = argc > 3 ? strtol(argv[3], NULL, 10) : 0;
      return run_beside_threads(workload, threads) ? 0 : STATUS_WORKLOAD_FAILED;
    }
  }
  return argc == 1 ? 0 : STATUS_USAGE;
}
