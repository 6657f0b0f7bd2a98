// usage: startup.timer ROUNDS [VARIABLE=VALUE...] PROGRAM...
// Runs the programs in turn, each with the variables before it, and prints a line for each:
// the medians of its CPU microseconds and of its page faults.
#define _GNU_SOURCE 1
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum { MOST_ROUNDS = 10000, MOST_ARGUMENTS = 32 };

static long microseconds[MOST_ARGUMENTS][MOST_ROUNDS];
static long faults[MOST_ARGUMENTS][MOST_ROUNDS];

static struct rusage run(char *program, char **environment) {
  pid_t child;
  int status;
  struct rusage usage;
  if (posix_spawn(&child, program, NULL, NULL, (char *[]){program, NULL}, environment) != 0 ||
      wait4(child, &status, 0, &usage) < 0 || status != 0) {
    fprintf(stderr, "%s failed\n", program);
    exit(1);
  }
  return usage;
}

static int order(const void *left, const void *right) {
  return (int)(*(const long *)left - *(const long *)right);
}

static long median(long *values, long count) {
  qsort(values, count, sizeof *values, order);
  return values[count / 2];
}

int main(int argc, char **argv) {
  long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
  if (rounds < 1 || rounds > MOST_ROUNDS || argc > MOST_ARGUMENTS)
    return 2;
  for (long round = 0; round < rounds; round++) {
    char *environment[MOST_ARGUMENTS];
    for (int i = 2, variables = 0; i < argc; i++) {
      environment[variables] = strchr(argv[i], '=') ? argv[i] : NULL;
      if (environment[variables++])
        continue;
      struct rusage usage = run(argv[i], environment);
      microseconds[i][round] = (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000000 +
                               usage.ru_utime.tv_usec + usage.ru_stime.tv_usec;
      faults[i][round] = usage.ru_minflt;
      variables = 0;
    }
  }
  for (int i = 2; i < argc; i++)
    if (!strchr(argv[i], '='))
      printf("%ld %ld\n", median(microseconds[i], rounds), median(faults[i], rounds));
  return 0;
}
