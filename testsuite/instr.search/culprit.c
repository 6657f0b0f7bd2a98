// usage: culprit TOTAL HOW HIT...
// Fails when all the listed hits execute. HOW is exit, crash, hang or print; or
// "skip", to fail when they are all skipped; or "flaky".
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int opt_even(void) { return 1; }
static int opt_odd(void) { return 1; }

static int fail(const char *how) {
  if (strcmp(how, "crash") == 0)
    abort();
  if (strcmp(how, "hang") == 0)
    pause();
  if (strcmp(how, "print") == 0)
    return puts("result: wrong") < 0;
  if (strcmp(how, "flaky") == 0)
    return remove("flag") == 0 || symlink("flag", "flag") != 0;
  return 3;
}

int main(int argc, char **argv) {
  long total = strtol(argv[1], NULL, 10);
  int wanted = strcmp(argv[2], "skip") != 0;
  int next = 3;
  long culprit = strtol(argv[next], NULL, 10);
  for (long hit = 0; hit < total; hit++)
    if ((hit % 2 ? opt_odd() : opt_even()) == wanted && hit == culprit) {
      if (++next == argc)
        return fail(argv[2]);
      culprit = strtol(argv[next], NULL, 10);
    }
  return 0;
}
