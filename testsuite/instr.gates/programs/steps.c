// Prints the number of each step that executes. "fork" forks after step 2, and
// "threads" counts the steps that four threads execute.
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static atomic_int executed;

static void step_even(int number) { printf("%d ", number); }
static void step_odd(int number) { printf("%d ", number); }
static void tally(void) { executed++; }
static int answer(void) { return 42; }

static void *tally_often(void *unused) {
  for (int i = 0; i < 100000; i++)
    tally();
  return unused;
}

int main(int argc, char **argv) {
  const char *mode = argc > 1 ? argv[1] : "";
  if (strcmp(mode, "threads") == 0) {
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
      pthread_create(&threads[i], NULL, tally_often, NULL);
    for (int i = 0; i < 4; i++)
      pthread_join(threads[i], NULL);
    return printf("%d\n", executed) < 0;
  }
  if (strcmp(mode, "answer") == 0)
    return printf("%d\n", answer()) < 0;
  for (int i = 0; i < 10; i++) {
    (i % 2 ? step_odd : step_even)(i);
    fflush(stdout);
    if (i == 2 && strcmp(mode, "fork") == 0 && fork() > 0)
      wait(NULL);
  }
  return 0;
}
