// Calls a few of a large program's functions, and then does what its argument names.
#define _GNU_SOURCE 1
#include <instr.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int f1(int), f2(int), f3000(int);

static void *count(void *unused) {
  for (int i = 0; i < 1000; i++)
    f2(3);
  return unused;
}

static void *count_and_wait(void *barrier) {
  count(NULL);
  pthread_barrier_wait(barrier);
  pause();
  return NULL;
}

static void start_waiting_threads(unsigned count) {
  static pthread_barrier_t barrier;
  pthread_barrier_init(&barrier, NULL, count + 1);
  for (pthread_t thread; count; count--)
    pthread_create(&thread, NULL, count_and_wait, &barrier);
  pthread_barrier_wait(&barrier);
}

static void run_threads(void) {
  pthread_t threads[8];
  for (int i = 0; i < 8; i++)
    pthread_create(&threads[i], NULL, count, NULL);
  for (int i = 0; i < 8; i++)
    pthread_join(threads[i], NULL);
}

// Libc flushes its streams after the last handler of exit, and so after the file was made compact.
static ssize_t write_late(void *unused, const char *bytes, size_t size) {
  (void)unused, (void)bytes;
  f1(0);
  f2(0);
  return (ssize_t)size;
}

int main(int argc, char **argv) {
  const char *action = argc > 1 ? argv[1] : "";
  f1(1);
  f3000(1);
  if (strcmp(action, "threads") == 0)
    run_threads();
  if (strcmp(action, "live-thread") == 0)
    start_waiting_threads(1);
  if (strcmp(action, "reset") == 0) {
    instr_reset();
    f1(1);
  }
  if (strcmp(action, "late") == 0)
    fputs("x", fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_late}));
  if (strcmp(action, "fork") == 0 && (fork() == 0 || wait(NULL) > 0))
    f2(1);
  if (strcmp(action, "crowd") == 0)
    start_waiting_threads(20);
  if (strcmp(action, "kill") == 0 || strcmp(action, "crowd") == 0)
    raise(SIGKILL);
  if (strcmp(action, "_exit") == 0)
    _exit(0);
  return 0;
}
