// Preloaded into a whole suite, this confirms a finding with no help from instr. A process whose
// arguments match the pattern FAIL_COMMAND starts again under valgrind, which writes to
// FAIL_LOG.PID. Its allocation number FAIL_HIT then fails. If FAIL_SHOWS_OUTPUT names a file,
// there is no valgrind, and the log gets that file and the status as the process exits.

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

enum { MOST_WORDS = 256, SECONDS_UNTIL_HANG = 30, MOST_OUTPUT = 1 << 30 };

void *libc_malloc(size_t size) __asm__("__libc_malloc");
void *libc_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *libc_realloc(void *old, size_t size) __asm__("__libc_realloc");
void *libc_memalign(size_t alignment, size_t size) __asm__("__libc_memalign");

static long hits, failing_hit = -1;
static const char *shown_file;

static int fails(void) {
  if (hits++ != failing_hit)
    return 0;
  errno = ENOMEM;
  return 1;
}

void *malloc(size_t size) { return fails() ? NULL : libc_malloc(size); }
void *calloc(size_t count, size_t size) { return fails() ? NULL : libc_calloc(count, size); }
void *realloc(void *old, size_t size) {
  return (size || !old) && fails() ? NULL : libc_realloc(old, size);
}
void *aligned_alloc(size_t alignment, size_t size) {
  return fails() ? NULL : libc_memalign(alignment, size);
}
int posix_memalign(void **block, size_t alignment, size_t size) {
  void *made = aligned_alloc(alignment, size);
  *block = made ? made : *block;
  return made ? 0 : ENOMEM;
}

// valgrind's operator new would not call malloc.
void *new_object(size_t size) __asm__("_Znwm");
void *new_object(size_t size) {
  void *block = malloc(size);
  if (!block)
    ((void (*)(void))dlsym(RTLD_NEXT, "_ZSt17__throw_bad_allocv"))();
  return block;
}
void *new_array(size_t size) __asm__("_Znam");
void *new_array(size_t size) { return new_object(size); }

static void write_output(int status, void *path) {
  fflush(stdout);
  int log = open(path, O_WRONLY | O_CREAT, 0600);
  sendfile(log, open(shown_file, O_RDONLY), NULL, MOST_OUTPUT);
  char line[32];
  if (write(log, line, snprintf(line, sizeof line, "\nstatus %d\n", status)) < 0)
    abort();
}

// Linked with -z initfirst, this runs before libc has set environ.
__attribute__((constructor)) static void start(int count, char **words, char **variables) {
  environ = variables;
  static char line[1 << 16];
  static char log[4096];
  for (int i = 0, used = 0; i < count && used < (int)sizeof line; i++)
    used += snprintf(line + used, sizeof line - used, i ? " %s" : "%s", words[i]);
  const char *command = getenv("FAIL_COMMAND");
  const char *hit = getenv("FAIL_HIT");
  if (!command || !hit || fnmatch(command, line, 0) != 0)
    return;
  shown_file = getenv("FAIL_SHOWS_OUTPUT");
  if (shown_file) {
    snprintf(log, sizeof log, "%s.%d", getenv("FAIL_LOG"), getpid());
    // A file is left to the script, which may compare it before it goes on. A pipe cannot be read
    // again.
    if (lseek(STDOUT_FILENO, 0, SEEK_CUR) < 0)
      dup2(memfd_create("output", 0), STDOUT_FILENO);
    on_exit(write_output, log);
  }
  if (getenv("FAIL_HAS_STARTED") || shown_file) {
    failing_hit = strtol(hit, NULL, 10);
    alarm(SECONDS_UNTIL_HANG);
    return;
  }
  snprintf(log, sizeof log, "--log-file=%s.%%p", getenv("FAIL_LOG"));
  char *again[MOST_WORDS] = {"valgrind",
                             "--leak-check=full",
                             "--show-leak-kinds=definite,indirect",
                             "--show-mismatched-frees=no",
                             "--num-callers=40",
                             "--track-fds=yes",
                             "--soname-synonyms=somalloc=nouserintercepts",
                             log};
  for (int i = 0, next = 8; i < count && next < MOST_WORDS - 1; i++)
    again[next++] = words[i];
  setenv("FAIL_HAS_STARTED", "1", 1);
  execvp(again[0], again);
}
