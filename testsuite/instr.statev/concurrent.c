// Threads and a signal handler emit events whose values name the context that they are in.
#include <instr/statev.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/time.h>

enum { THREADS = 4, EVENTS = 50000 };

static atomic_int alarms;

static void on_alarm(int number) {
  stat_ev_ctx_push_str("owner", "99");
  stat_ev_int("owner_is", 99);
  stat_ev_ctx_pop("owner");
  alarms += number == SIGALRM;
}

static void *work(void *number) {
  stat_ev_ctx_push_fmt("owner", "%ld", (long)number);
  for (int i = 0; i < EVENTS; i++)
    stat_ev_int("owner_is", (int)(long)number);
  stat_ev_ctx_pop("owner");
  return NULL;
}

int main(void) {
  pthread_t threads[THREADS];
  stat_ev_begin("out", NULL);
  on_alarm(SIGALRM);
  signal(SIGALRM, on_alarm);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
  for (long i = 0; i < THREADS; i++)
    pthread_create(&threads[i], NULL, work, (void *)i);
  for (int i = 0; i < THREADS; i++)
    pthread_join(threads[i], NULL);
  signal(SIGALRM, SIG_IGN);
  printf("%d\n", THREADS * EVENTS + alarms);
  return 0;
}
