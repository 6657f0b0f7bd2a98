// Threads that come and go, or that run until the process is killed.
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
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

static void *acknowledge_ticks(void *count) {
  for (;;) {
    tick();
    ++*(volatile long *)count;
  }
  return NULL;
}

// Kills a child at some moment, and prints how many calls it had seen return.
static void kill_after(long microseconds) {
  long *counts = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  pid_t child = fork();
  pthread_t thread;
  if (child == 0) {
    pthread_create(&thread, NULL, acknowledge_ticks, &counts[64]);
    acknowledge_ticks(&counts[0]);
  }
  usleep(microseconds);
  kill(child, SIGKILL);
  wait(NULL);
  printf("%ld\n", counts[0] + counts[64]);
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
  if (strcmp(argv[1], "daemon") == 0 && chdir("/") == 0)
    for (int file = 0; file < 1024; file++)
      close(file);
  if (strcmp(argv[1], "kill") == 0)
    kill_after(number);
  else if (strcmp(argv[1], "signals") == 0)
    tick_under_signals(number);
  else
    come_and_go(number);
  return 0;
}
