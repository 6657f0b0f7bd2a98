/* Cases that the quick hooks for time must notice. Each repeats, since a first call is never quick.
 */
#include <instr.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define UNTIMED __attribute__((no_instrument_function))
#define INLINE static inline __attribute__((always_inline))

static volatile int work;
static void leaf(void) { work++; }

/* Any of these calls any other, so most paths are found by their hash, and many re-enter. */
static void descend(int depth);
#define STEP(name)                                                                                 \
  static void name(int depth) { descend(depth); }
STEP(a)
STEP(b)
STEP(c)
STEP(d)
STEP(e)
STEP(f)
STEP(g)

UNTIMED static void descend(int depth) {
  static void (*const steps[])(int) = {a, b, c, d, e, f, g};
  for (int i = 0; depth && i < 3; i++)
    steps[rand() % 7](depth - 1);
}

/* No hook knows of this jump, and the two scopes share a frame with the one that it lands in. */
static void *landing[5];
UNTIMED __attribute__((noinline)) static void jump(void) { __builtin_longjmp(landing, 1); }
INLINE void second(void) { jump(); }
INLINE void first(void) { second(); }

static pthread_barrier_t barrier;

UNTIMED static void *across_reset(void *unused) {
  for (int i = 0; i < 100; i++)
    leaf();
  pthread_barrier_wait(&barrier);
  pthread_barrier_wait(&barrier);
  for (int i = 0; i < 7; i++)
    leaf();
  return unused;
}

/* This handler runs before the runtime's own. */
static void in_child(void) { work++; }
UNTIMED static void early(void) { pthread_atfork(NULL, NULL, in_child); }
__attribute__((used, section(".preinit_array"))) static void (*const run_early)(void) = early;

static volatile sig_atomic_t forks, is_child;

UNTIMED static void fork_in_handler(int number) {
  (void)number;
  if (forks++ < 40 && fork() == 0)
    is_child = 1;
}

int main(int argc, char **argv) {
  const char *way = argv[argc - 1];
  if (strcmp(way, "tangle") == 0) {
    descend(10);
  } else if (strcmp(way, "inlined") == 0) {
    for (volatile int i = 0; i < 100; i++)
      if (!__builtin_setjmp(landing))
        first();
  } else if (strcmp(way, "reset") == 0) {
    pthread_t thread;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&thread, NULL, across_reset, NULL);
    pthread_barrier_wait(&barrier);
    instr_reset();
    pthread_barrier_wait(&barrier);
    pthread_join(thread, NULL);
  } else if (strcmp(way, "fork") == 0) {
    in_child();
    for (int i = 0; i < 100; i++)
      leaf();
    if (fork() == 0)
      leaf();
  } else {
    signal(SIGALRM, fork_in_handler);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL);
    while (forks < 40 && !is_child)
      leaf();
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    leaf();
  }
  while (wait(NULL) > 0)
    continue;
}
