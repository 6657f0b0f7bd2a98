#include "replace.h"

#include "cli.h"
#include "shared/base/assertion.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct {
  const char *name; /* as the user gave it */
  char *final_path;
  char *path;
  int file;
  volatile sig_atomic_t exists;
} draft;

static _Noreturn void fail(void) { die("cannot write %s: %s", draft.name, strerror(errno)); }

static void discard(void) {
  if (draft.exists)
    unlink(draft.path);
}

static void discard_and_stop(int signal_number) {
  discard();
  signal(signal_number, SIG_DFL);
  raise(signal_number);
}

static void discard_at_any_exit(void) {
  static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
  atexit(discard);
  /* A write then fails, and is reported. */
  signal(SIGXFSZ, SIG_IGN);
  for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
    if (signal(signals[i], discard_and_stop) == SIG_IGN)
      signal(signals[i], SIG_IGN);
}

static mode_t mode_to_keep(void) {
  struct stat status;
  if (stat(draft.final_path, &status) == 0)
    return status.st_mode & ACCESSPERMS;
  mode_t mask = umask(0);
  umask(mask);
  return DEFFILEMODE & ~mask;
}

const char *replace_begin(const char *path) {
  ASSERT(!draft.exists);
  draft.name = path;
  draft.final_path = realpath(path, NULL);
  /* A rename would replace a read-only file. */
  if (draft.final_path && access(path, W_OK) != 0)
    fail();
  /* With ./ in front, SQLite takes no name for a URI. */
  if (!draft.final_path)
    draft.final_path = format_text("%s%s", *path == '/' ? "" : "./", path);
  char *copy = format_text("%s", draft.final_path);
  draft.path = format_text("%s/.instr-XXXXXX", dirname(copy));
  free(copy);
  discard_at_any_exit();
  draft.file = mkostemp(draft.path, O_CLOEXEC);
  if (draft.file < 0)
    fail();
  draft.exists = true;
  return draft.path;
}

void replace_commit(void) {
  ASSERT(draft.exists);
  /* Some file systems have no modes, and the file is as good without. */
  fchmod(draft.file, mode_to_keep());
  if (fsync(draft.file) != 0 || close(draft.file) != 0 || rename(draft.path, draft.final_path) != 0)
    fail();
  draft.exists = false;
  free(draft.path);
  free(draft.final_path);
}
