// Threads that come and go, and calls from a signal handler.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

enum { TOGETHER = 4 };

static void tick(void) {}

static void *brief(void *unused) {
  tick();
  return unused;
}

static void *lasting(void *unused) {
  pause();
  return unused;
}

static void come_and_go(long total) {
  pthread_t threads[TOGETHER];
  for (long done = 0; done < total; done += TOGETHER) {
    for (int i = 0; i < TOGETHER; i++)
      pthread_create(&threads[i], NULL, brief, NULL);
    for (int i = 0; i < TOGETHER; i++)
      pthread_join(threads[i], NULL);
  }
}

static volatile sig_atomic_t alarms;

static void on_alarm(int number) {
  (void)number;
  tick();
  alarms++;
}

static void tick_under_signals(long signals) {
  struct itimerval often = {{0, 100}, {0, 100}};
  signal(SIGALRM, on_alarm);
  setitimer(ITIMER_REAL, &often, NULL);
  long ticks = 0;
  for (; alarms < signals; ticks++)
    tick();
  signal(SIGALRM, SIG_IGN);
  printf("%ld\n", ticks + alarms);
}

int main(int argc, char **argv) {
  if (argc != 3)
    return 2;
  long number = strtol(argv[2], NULL, 10);
  pthread_t thread;
  if (strcmp(argv[1], "crowd") == 0)
    for (int i = 0; i < 200; i++)
      pthread_create(&thread, NULL, lasting, NULL);
  if (strcmp(argv[1], "signals") == 0)
    tick_under_signals(number);
  else
    come_and_go(number);
  return 0;
}
