// usage: tiny CALLS [THREADS [kill]]
// One or two threads each call one tiny function that many times. It prints the
// nanoseconds a call in each thread, and how many cores were in use. With `kill`
// it then dies of SIGKILL.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static long calls;

// Clang has no noipa, and would drop the calls of a function with no effect.
__attribute__((noinline, noipa)) static long tiny(long x) {
  __asm__ volatile("");
  return x + 1;
}

#ifdef THROUGH_POINTER
static long (*volatile const callee)(long) = tiny;
#else
#define callee tiny
#endif

static void *work(void *unused) {
  for (long done = 0; done < calls;)
    done = callee(done);
  return unused;
}

static double nanoseconds(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

int main(int argc, char **argv) {
  if (argc < 2)
    return 2;
  calls = strtol(argv[1], NULL, 10);
  int threads = argc > 2 && argv[2][0] == '2' ? 2 : 1;
  double wall = nanoseconds(CLOCK_MONOTONIC);
  double cpu = nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
  pthread_t second;
  if (threads == 2 && pthread_create(&second, NULL, work, NULL))
    return 1;
  work(NULL);
  if (threads == 2)
    pthread_join(second, NULL);
  cpu = nanoseconds(CLOCK_PROCESS_CPUTIME_ID) - cpu;
  wall = nanoseconds(CLOCK_MONOTONIC) - wall;
  printf("%.3f %.2f\n", wall / (double)calls, cpu / wall);
  fflush(stdout);
  return argc > 3 ? raise(SIGKILL) : 0;
}
