// Makes 1,000 calls, then ends in the way that its argument names.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void tick(void) {}
static void store(int *where) { *where = 1; }
static void not_reached(void) {}

int main(int argc, char **argv) {
  const char *ending = argc > 1 ? argv[1] : "";
  int *volatile nowhere = NULL;
  for (int i = 0; i < 1000; i++)
    tick();
  if (strcmp(ending, "segfault") == 0) {
    store(nowhere); // NOLINT(clang-analyzer-core.NullDereference)
    not_reached();
  }
  if (strcmp(ending, "abort") == 0)
    abort();
  if (strcmp(ending, "kill") == 0)
    raise(SIGKILL);
  if (strcmp(ending, "_exit") == 0)
    _exit(0);
  if (strcmp(ending, "exec") == 0)
    execl(argv[0], argv[0], NULL);
  if (strcmp(ending, "wait") == 0) {
    puts("ready");
    fflush(stdout);
    pause();
  }
  return 0;
}
