/* A signal handler stops a thread that is emitting events, at any instruction, as a garbage
   collector does. The main thread must get on meanwhile. Each event's value is its thread's count
   so far. */
#include <instr/statev.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { STOPS = 150 };

static sem_t stopped, released;
static atomic_int progress;
static atomic_bool done;
static int stops;

static void on_signal(int number) {
  stat_ev_int("handler", ++stops);
  if (number == SIGUSR2)
    raise(SIGKILL);
  sem_post(&stopped);
  sem_wait(&released);
}

static void wait_in_handler(int number) {
  (void)number;
  sem_post(&stopped);
  sem_wait(&released);
}

static void *work(void *unused) {
  stat_ev_ctx_push_str("owner", "worker");
  for (int i = 1; !done; progress = i++)
    stat_ev_int("worker", i);
  return unused;
}

int main(int argc, char **argv) {
  pthread_t worker;
  sem_init(&stopped, 0, 0);
  sem_init(&released, 0, 0);
  signal(SIGUSR1, on_signal);
  signal(SIGUSR2, on_signal);
  signal(SIGURG, wait_in_handler);
  stat_ev_begin("out", NULL);
  stat_ev_ctx_push_str("owner", "main");
  pthread_create(&worker, NULL, work, NULL);
  for (int i = 1; i <= STOPS; i++) {
    for (int seen = progress; progress < seen + 2;)
      usleep(10);
    pthread_kill(worker, i % 2 ? SIGUSR1 : SIGURG);
    sem_wait(&stopped);
    stat_ev_int("main", i);
    sem_post(&released);
  }
  if (strcmp(argv[argc - 1], "kill") == 0) {
    for (int seen = progress; progress < seen + 2;)
      usleep(10);
    pthread_kill(worker, SIGUSR2);
    pause();
  }
  done = true;
  pthread_join(worker, NULL);
  printf("%d\n", progress);
}
