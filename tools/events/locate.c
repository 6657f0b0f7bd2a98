#include "locate.h"

#include "base/cli.h"
#include "shared/base/birth.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum likeness { MISSING, SAME_NAME, SAME_FILE };

/* A deleted file's inode number is soon used again, so its birth must agree too. */
static enum likeness likeness_of(const char *path, const struct event_file_row *file) {
  struct statx status;
  if (statx(AT_FDCWD, path, 0, STATX_INO | STATX_BTIME, &status) != 0)
    return MISSING;
  uint64_t born = birth_of(&status);
  bool differs = (file->inode && (status.stx_ino & INT64_MAX) != file->inode) ||
                 (file->born && born && born != file->born);
  return differs ? SAME_NAME : SAME_FILE;
}

/* A later run moves PREFIX.ev to PREFIX.INODE.ev. */
static char *moved_aside(const char *path, uint64_t inode) {
  const char *suffix = path + strlen(path);
  for (const char *at = path; (at = strstr(at, ".ev")); at++)
    suffix = at;
  return format_text("%.*s.%" PRIu64 "%s", (int)(suffix - path), path, inode, suffix);
}

char *locate_event_file(const struct event_file_row *file, const char *run) {
  /* It may have been in the run's folder, and have been moved or copied with that. */
  struct stat status;
  bool is_folder = stat(run, &status) == 0 && S_ISDIR(status.st_mode);
  char *in_run = is_folder
                     ? format_text("%s/%s", run, basename(file->path))
                     : format_text("%.*s%s", (int)(basename(run) - run), run, basename(file->path));
  char *places[] = {moved_aside(in_run, file->inode), in_run, moved_aside(file->path, file->inode),
                    format_text("%s", file->path)};
  enum { PLACES = sizeof places / sizeof *places };
  size_t chosen = PLACES - 1;
  enum likeness best = MISSING;
  for (size_t i = 0; i < PLACES; i++) {
    enum likeness likeness = likeness_of(places[i], file);
    if (likeness > best) {
      best = likeness;
      chosen = i;
    }
  }
  if (best == SAME_NAME)
    complain("%s is not the very file that %s wrote: unless it is a copy, these are another "
             "run's events",
             places[chosen], run);
  for (size_t i = 0; i < PLACES; i++)
    if (i != chosen)
      free(places[i]);
  return places[chosen];
}
