#include "load.h"

#include "cli.h"
#include "profile/reader.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_live_data_name(const char *name) {
  const char *suffix = strrchr(name, '.');
  return suffix && strcmp(suffix, PROFILE_SUFFIX) == 0;
}

/* Mapped, so that each count is read in one piece while the program adds to it. */
static const char *read_mapped(struct snapshot *snapshot, int file, size_t size) {
  if (size == 0)
    return profile_read_file(snapshot, "", 0);
  void *bytes = mmap(NULL, size, PROT_READ, MAP_SHARED, file, 0);
  if (bytes == MAP_FAILED)
    return strerror(errno);
  const char *problem = profile_read_file(snapshot, bytes, size);
  munmap(bytes, size);
  return problem;
}

static const char *read_live_data(struct snapshot *snapshot, int file) {
  const char *problem = profile_is_truncated;
  struct stat status;
  /* A running program may have added to the file since it was measured. */
  for (off_t tried = -1; problem == profile_is_truncated; tried = status.st_size) {
    if (fstat(file, &status) != 0)
      return strerror(errno);
    if (!S_ISREG(status.st_mode))
      return "it is not a regular file";
    if (status.st_size <= tried)
      break;
    problem = read_mapped(snapshot, file, (size_t)status.st_size);
  }
  return problem;
}

static bool load_live_data(struct snapshot *snapshot, const char *path) {
  int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  const char *problem = file < 0 ? strerror(errno) : read_live_data(snapshot, file);
  if (file >= 0)
    close(file);
  if (problem)
    complain("%s: %s", path, problem);
  return !problem;
}

bool load_folder(struct snapshot *snapshot, const char *path, size_t *file_count) {
  DIR *folder = opendir(path);
  if (!folder) {
    complain("%s: %s", path, strerror(errno));
    return false;
  }
  bool all_read = true;
  for (struct dirent *entry; (entry = readdir(folder));) {
    if (!is_live_data_name(entry->d_name))
      continue;
    char *file = format_text("%s/%s", path, entry->d_name);
    all_read &= load_live_data(snapshot, file);
    free(file);
    ++*file_count;
  }
  closedir(folder);
  return all_read;
}

static void explain_empty_folder(const char *path) {
  char *latest = format_text("%s/latest", path);
  if (access(latest, F_OK) == 0)
    complain("%s holds runs, and is not one itself; try %s", path, latest);
  else
    complain("%s is not a run folder: it has no *" PROFILE_SUFFIX " file", path);
  free(latest);
}

bool load_run(struct snapshot *snapshot, const char *path) {
  struct stat status;
  if (stat(path, &status) != 0) {
    bool never_ran = errno == ENOENT && strcmp(path, DEFAULT_RUN) == 0;
    complain("%s: %s%s", path, strerror(errno),
             never_ran ? "; run an instrumented program here first, or name a run folder" : "");
    return false;
  }
  if (!S_ISDIR(status.st_mode))
    return is_live_data_name(path) ? load_live_data(snapshot, path)
                                   : load_json_report(snapshot, path);
  size_t file_count = 0;
  bool all_read = load_folder(snapshot, path, &file_count);
  if (all_read && !file_count)
    explain_empty_folder(path);
  return all_read && file_count;
}
