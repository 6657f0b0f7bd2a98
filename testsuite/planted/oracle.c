// Fails allocation number ORACLE_FAIL of an ASan build, through `ld --wrap`. It counts from 0, as
// sweep does, but shares no code with instr. On stdout it prints "hit N" for each allocation and
// "reached BUG" for each mutant that the run comes to, unbuffered so that a crash loses nothing.
//
// The wrappers see only the program's own calls, while sweep also sees those inside libc. So the
// oracle's allocations are some of sweep's, in the same order, and if the two totals are equal
// then so are all the numbers. run.tcl checks the totals.

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { HANG_SECONDS = 10 };

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);
char *__real_strdup(const char *text);
int __real_planted(int bug);

// The leak check comes after main has returned, so any pointer on the stack or in a register is
// stale and would only hide a leak.
const char *__lsan_default_options(void) { return "use_stacks=0:use_registers=0"; }

static long hit_to_fail = -1;

__attribute__((constructor)) static void start(void) {
  const char *text = getenv("ORACLE_FAIL");
  if (text)
    hit_to_fail = strtol(text, NULL, 10);
  alarm(HANG_SECONDS);
}

static void say(const char *word, long number) {
  char line[64];
  int length = snprintf(line, sizeof line, "%s %ld\n", word, number);
  if (write(STDOUT_FILENO, line, length) != length)
    abort();
}

static bool fails(void) {
  static long hits;
  say("hit", hits);
  if (hits++ != hit_to_fail)
    return false;
  errno = ENOMEM;
  return true;
}

void *__wrap_malloc(size_t size) { return fails() ? NULL : __real_malloc(size); }

void *__wrap_calloc(size_t count, size_t size) {
  return fails() ? NULL : __real_calloc(count, size);
}

// With a size of 0, realloc frees the block, which cannot fail.
void *__wrap_realloc(void *block, size_t size) {
  return (size || !block) && fails() ? NULL : __real_realloc(block, size);
}

char *__wrap_strdup(const char *text) { return fails() ? NULL : __real_strdup(text); }

int __wrap_planted(int bug) {
  say("reached", bug);
  return __real_planted(bug);
}
