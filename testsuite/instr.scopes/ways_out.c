// Leaves scopes in every unusual way. Allocated bytes serve as a clock that never varies.
#include <instr.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define WORK(bytes) free(malloc(bytes))
#define UNSEEN __attribute__((no_instrument_function))

enum { STACK_SIZE = 1 << 16 };

static const char *way;
static jmp_buf landing;
static ucontext_t resumer, coroutine;

UNSEEN static int is(const char *name) { return strcmp(way, name) == 0; }

void plain_protect(void (*function)(void));
void plain_raise(void);

static void inner(void) {
  WORK(1);
  if (is("longjmp"))
    longjmp(landing, 1);
  if (is("library"))
    plain_raise();
  if (is("thread"))
    pthread_exit(NULL);
  if (is("exit"))
    exit(0);
  if (is("kill"))
    raise(SIGKILL);
  if (is("signal"))
    raise(SIGUSR1);
  if (is("fork") && fork() > 0)
    wait(NULL);
  if (is("coroutine"))
    swapcontext(&coroutine, &resumer);
  WORK(2);
}

static void outer(void) {
  WORK(10);
  inner();
  WORK(20);
}

static void after(void) { WORK(100); }
static void handler(int number) { WORK(number == SIGUSR1 ? 400 : 1); }

static void resume(void) {
  if (swapcontext(&resumer, &coroutine) == 0)
    WORK(1000);
}

static void deep(int depth) {
  WORK(1);
  if (depth > 1)
    deep(depth - 1);
}

UNSEEN static void *start_thread(void *unused) {
  outer();
  return unused;
}

UNSEEN static void run_in_threads(void) {
  pthread_t thread;
  for (int i = 0; i < 3; i++) {
    pthread_create(&thread, NULL, start_thread, NULL);
    pthread_join(thread, NULL);
  }
}

int main(int argc, char **argv) {
  // Here, a second stack lies above the frames of main's callees.
  char stack[STACK_SIZE];
  way = argc > 1 ? argv[1] : "";
  sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
  if (is("thread")) {
    run_in_threads();
  } else if (is("deep")) {
    deep(100000);
  } else if (is("library")) {
    for (int i = 0; i < 1000; i++)
      plain_protect(outer);
  } else if (is("coroutine")) {
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    coroutine.uc_link = &resumer;
    makecontext(&coroutine, outer, 0);
    resume();
    resume();
  } else if (!setjmp(landing)) {
    outer();
  } else {
    WORK(5000);
  }
  after();
  return 0;
}
