#include "draft.h"

#include "../cli.h"

#include <errno.h>
#include <fcntl.h>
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
  static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXFSZ};
  atexit(discard);
  for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
    if (signal(signals[i], discard_and_stop) == SIG_IGN)
      signal(signals[i], SIG_IGN);
}

static bool has_sqlite_header(void) {
  static const char expected[] = "SQLite format 3";
  char header[sizeof expected] = "";
  /* For writing too, since a rename would replace a read-only file. */
  FILE *file = fopen(draft.final_path, "r+e");
  if (!file)
    fail();
  size_t size = fread(header, 1, sizeof header, file);
  fclose(file);
  return size == sizeof header && memcmp(header, expected, size) == 0;
}

/* SQLite would apply the old database's journal to the new one. */
static void refuse_journal(const char *suffix) {
  char *path = format_text("%s%s", draft.final_path, suffix);
  struct stat status;
  if (stat(path, &status) == 0 && status.st_size > 0)
    die("%s is in use or was not closed, since %s exists", draft.name, path);
  free(path);
}

/* Returns the permissions that the new file should have. */
static mode_t check_replaceable(void) {
  refuse_journal("-wal");
  refuse_journal("-journal");
  struct stat status;
  if (stat(draft.final_path, &status) != 0) {
    mode_t mask = umask(0);
    umask(mask);
    return DEFFILEMODE & ~mask;
  }
  /* To SQLite, an empty file is an empty database. */
  if (!S_ISREG(status.st_mode) || (status.st_size && !has_sqlite_header()))
    die("%s is not an SQLite database, so it will not be replaced", draft.name);
  return status.st_mode & ACCESSPERMS;
}

const char *draft_begin(const char *path) {
  draft.name = path;
  draft.final_path = realpath(path, NULL);
  /* With ./ in front, SQLite takes no name for a URI. */
  if (!draft.final_path)
    draft.final_path = format_text("%s%s", *path == '/' ? "" : "./", path);
  check_replaceable();
  draft.path = format_text("%s.XXXXXX", draft.final_path);
  discard_at_any_exit();
  draft.file = mkostemp(draft.path, O_CLOEXEC);
  if (draft.file < 0)
    fail();
  draft.exists = true;
  return draft.path;
}

void draft_publish(void) {
  if (fchmod(draft.file, check_replaceable()) != 0 || fsync(draft.file) != 0 ||
      close(draft.file) != 0 || rename(draft.path, draft.final_path) != 0)
    fail();
  draft.exists = false;
  free(draft.path);
  free(draft.final_path);
}
