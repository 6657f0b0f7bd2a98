// Error paths, each with one bug or none. The first argument chooses.
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void *volatile kept;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *get(size_t size) { return malloc(size); }

static int sound(void) {
  void *(*volatile through_pointer)(size_t) = malloc;
  char *text = NULL;
  void *aligned = NULL;
  free(kept = through_pointer(1));
  free(kept = calloc(1, 1));
  free(kept = strdup("copied by libc"));
  if (posix_memalign(&aligned, 64, 64) == 0)
    free(aligned);
  if (asprintf(&text, "%d", getpid() > 0) >= 0)
    free(text);
  if ((kept = malloc(1)))
    kept = realloc(kept, 0); // NOLINT: glibc frees it
  return 0;
}

static inline __attribute__((always_inline)) void fill(char *block) { *(volatile char *)block = 1; }

static int crashes(void) {
  fputs("about to fill\n", stderr);
  for (int i = 0; i < 3; i++) {
    fill(kept = get(8));
    free(kept);
  }
  return 0;
}

// NOLINTBEGIN(clang-analyzer-unix.Malloc): the leaks are the point
static int leaks_first(void) {
  char *volatile first = get(24);
  char *volatile second = first ? get(8) : NULL;
  if (!second)
    return 1;
  free(first);
  free(second);
  return 0;
}

static int leaks_again(void) {
  char *volatile first = get(40);
  char *volatile second = first ? get(8) : NULL;
  if (!second)
    return 1;
  free(first);
  free(second);
  return 0;
}

static int leaks(void) { return leaks_first() || leaks_again(); }

static int always_leaks(void) {
  kept = get(100);
  kept = NULL;
  return 0;
}
// NOLINTEND(clang-analyzer-unix.Malloc)

static void *worker(void *unused) {
  pthread_mutex_lock(&lock);
  pthread_mutex_unlock(&lock);
  return unused;
}

static int starts_thread(void) {
  pthread_t thread;
  return pthread_create(&thread, NULL, worker, NULL) || pthread_join(thread, NULL);
}

static int deadlocks(void) {
  pthread_mutex_lock(&lock);
  if ((kept = get(1)))
    pthread_mutex_unlock(&lock);
  return starts_thread();
}

static int chatters(void) {
  for (kept = get(1); !kept;)
    fputs("out of memory, and trying again\n", stderr);
  return 0;
}

static void leave_quietly(int number) { _exit(number == SIGSEGV); }

static int catches(void) {
  signal(SIGSEGV, leave_quietly);
  return crashes();
}

static int forks(void) {
  pid_t child = fork();
  if (child == 0)
    _exit(crashes());
  if (!(kept = get(1)))
    kill(child, SIGKILL);
  return wait(NULL) < 0;
}

static int vanishes(void) { return (kept = get(1)) ? 0 : raise(SIGKILL); }

static int child_vanishes(void) {
  if (fork() == 0)
    _exit(vanishes());
  return wait(NULL) < 0;
}

/* The child is still there when its parent exits, if its allocation failed. */
static int child_lingers(void) {
  int ends[2];
  if (pipe(ends) != 0)
    return 1;
  if (fork() == 0) {
    if (!(kept = get(1)) && close(ends[1]) == 0)
      pause();
    _exit(0);
  }
  close(ends[1]);
  return (int)read(ends[0], &(char){0}, 1);
}

static int repeats(void) {
  for (int i = 0; i < 5000; i++) {
    kept = get(1);
    if (i == 4999)
      fill(kept);
    free(kept);
  }
  return 0;
}

static int copies_environment(void) {
  for (char **variable = environ; *variable; variable++)
    free(kept = strdup(*variable));
  return crashes();
}

static int overflows(void) {
  volatile int number = (kept = get(1)) ? 0 : 0x7fffffff;
  number = number + 1;
  return 0;
}

static void *racer(void *unused) { return kept = unused; }

static int races(void) {
  void *volatile block = get(1);
  free(block);
  pthread_t thread;
  if (block || pthread_create(&thread, NULL, racer, NULL))
    return 0;
  kept = NULL;
  return pthread_join(thread, NULL);
}

int main(int argc, char **argv) {
#define MODE(name)                                                                                 \
  { #name, name }
  static const struct {
    const char *name;
    int (*run)(void);
  } modes[] = {MODE(sound),          MODE(crashes),
               MODE(leaks),          MODE(always_leaks),
               MODE(deadlocks),      MODE(chatters),
               MODE(catches),        MODE(forks),
               MODE(vanishes),       MODE(repeats),
               MODE(overflows),      MODE(races),
               MODE(starts_thread),  MODE(copies_environment),
               MODE(child_vanishes), MODE(child_lingers)};
  for (size_t i = 0; argc > 1 && i < sizeof modes / sizeof *modes; i++)
    if (strcmp(argv[1], modes[i].name) == 0)
      return modes[i].run();
  return 2;
}
