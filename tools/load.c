#include "load.h"

#include "cli.h"
#include "profile/reader.h"
#include "progress.h"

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
    complain_of_input("%s: %s", path, problem);
  return !problem;
}

/* Either one snapshot takes every file, or each file's goes to a visitor. */
struct destination {
  struct snapshot *snapshot;
  part_visitor *visit;
  void *context;
};

static bool load_file(const struct destination *destination, const char *path) {
  struct snapshot part = {0};
  struct snapshot *snapshot = destination->visit ? &part : destination->snapshot;
  bool loaded = (is_live_data_name(path) ? load_live_data : load_json_report)(snapshot, path);
  if (loaded && destination->visit) {
    snapshot_finish(&part);
    destination->visit(&part, destination->context);
  }
  snapshot_free(&part);
  return loaded;
}

static int is_live_data_entry(const struct dirent *entry) {
  return is_live_data_name(entry->d_name);
}

/* In the order of their names, since a sum of real numbers depends on its order. */
static bool load_files_in(const struct destination *destination, const char *path,
                          size_t *file_count) {
  struct dirent **entries;
  int count = scandir(path, &entries, is_live_data_entry, versionsort);
  if (count < 0) {
    complain_of_input("%s: %s", path, strerror(errno));
    return false;
  }
  bool all_read = true;
  struct slow_work work = progress_start();
  for (int i = 0; i < count; i++) {
    progress_if_slow(&work, (uint64_t)i, (uint64_t)count, "processes read");
    char *file = format_text("%s/%s", path, entries[i]->d_name);
    all_read &= load_file(destination, file);
    free(file);
    free(entries[i]);
  }
  progress_finish(&work);
  free(entries);
  *file_count += (size_t)count;
  return all_read;
}

bool load_folder(struct snapshot *snapshot, const char *path, size_t *file_count) {
  return load_files_in(&(struct destination){.snapshot = snapshot}, path, file_count);
}

static void explain_empty_folder(const char *path) {
  char *latest = format_text("%s/latest", path);
  if (access(latest, F_OK) == 0)
    complain_of_input("%s holds runs, and is not one itself; try %s", path, latest);
  else
    complain_of_input("%s is not a run folder: it has no *" PROFILE_SUFFIX " file", path);
  free(latest);
}

static bool load_path(const struct destination *destination, const char *path) {
  struct stat status;
  if (stat(path, &status) != 0) {
    bool never_ran = errno == ENOENT && strcmp(path, DEFAULT_RUN) == 0;
    complain_of_input("%s: %s%s", path, strerror(errno),
                      never_ran ? "; run an instrumented program here first, or name a run folder"
                                : "");
    return false;
  }
  if (!S_ISDIR(status.st_mode))
    return load_file(destination, path);
  size_t file_count = 0;
  bool all_read = load_files_in(destination, path, &file_count);
  if (all_read && !file_count)
    explain_empty_folder(path);
  return all_read && file_count;
}

bool load_run(struct snapshot *snapshot, const char *path) {
  return load_path(&(struct destination){.snapshot = snapshot}, path);
}

static int path_order(const void *left, const void *right) { return strcmp(left, right); }

static bool load_paths(const struct destination *destination, char **paths, size_t count) {
  sort_rows((void **)paths, count, path_order);
  bool all_read = count || load_path(destination, DEFAULT_RUN);
  struct slow_work work = progress_start();
  for (size_t i = 0; i < count; i++) {
    progress_if_slow(&work, i, count, "runs read");
    all_read &= load_path(destination, paths[i]);
  }
  progress_finish(&work);
  return all_read;
}

bool load_runs(struct snapshot *snapshot, char **paths, size_t count) {
  return load_paths(&(struct destination){.snapshot = snapshot}, paths, count);
}

bool load_each_part(char **paths, size_t count, part_visitor *visit, void *context) {
  return load_paths(&(struct destination){.visit = visit, .context = context}, paths, count);
}
