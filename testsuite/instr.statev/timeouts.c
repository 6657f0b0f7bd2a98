// A timer's handler jumps out of whatever is running, as an interpreter's timeout does,
// while another thread emits events and resets.
#include <instr.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/time.h>
#include <unistd.h>

static sigjmp_buf landing;
static volatile int jumps;
static atomic_bool done;

static void on_alarm(int number) {
  char name[] = {'n', (char)('a' + jumps % 26), (char)('a' + jumps / 26), '\0'};
  jumps++;
  stat_ev_int(name, number);
  siglongjmp(landing, 1);
}

static void watched_leaf(void) { stat_ev("spin"); }

static void watched_spin(void) {
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 50}}, NULL);
  for (;;)
    watched_leaf();
}

static void *disturb(void *unused) {
  while (!done) {
    stat_ev("other");
    if (jumps < 300)
      instr_reset();
    usleep(20);
  }
  return unused;
}

int main(void) {
  pthread_t other;
  sigset_t alarm;
  sigemptyset(&alarm);
  sigaddset(&alarm, SIGALRM);
  pthread_sigmask(SIG_BLOCK, &alarm, NULL);
  pthread_create(&other, NULL, disturb, NULL);
  pthread_sigmask(SIG_UNBLOCK, &alarm, NULL);
  signal(SIGALRM, on_alarm);
  sigsetjmp(landing, 1);
  if (jumps < 600)
    watched_spin();
  done = 1;
  pthread_join(other, NULL);
  stat_ev("last");
  usleep(20000);
  return 0;
}
