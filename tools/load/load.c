#include "load.h"

#include "base/cli.h"
#include "base/files.h"
#include "base/progress.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

bool is_live_data_name(const char *name) {
  return has_suffix(name, PROFILE_SUFFIX) && !has_suffix(name, NAMES_SUFFIX);
}

struct file_reader {
  struct profile_reader profile;
  const char *path; /* of the live data file that is being read */
  char *names_fault;
};

/* A names file is beside the live data file, which the user may have named by a link. */
static const char *fetch_names(struct profile_reader *profile, uint64_t key) {
  struct file_reader *reader = (struct file_reader *)profile;
  char *real_path = realpath(reader->path, NULL);
  char *path = format_text("%s/%" PRIu64 NAMES_SUFFIX, real_path ? dirname(real_path) : ".", key);
  struct span bytes = read_file(path);
  const char *problem = bytes.begin
                            ? profile_read_names(profile, key, bytes.begin, span_length(bytes))
                            : strerror(errno);
  free(reader->names_fault);
  reader->names_fault =
      problem ? format_text("its functions' names are in %s: %s", path, problem) : NULL;
  free((char *)bytes.begin);
  free(path);
  free(real_path);
  return reader->names_fault;
}

/* Mapped, so that each count is read in one piece while the program adds to it. */
static const char *read_mapped(struct file_reader *reader, struct snapshot *snapshot, int file,
                               size_t size) {
  if (size == 0)
    return profile_read_file(&reader->profile, snapshot, "", 0);
  void *bytes = mmap(NULL, size, PROT_READ, MAP_SHARED, file, 0);
  if (bytes == MAP_FAILED)
    return strerror(errno);
  const char *problem = profile_read_file(&reader->profile, snapshot, bytes, size);
  munmap(bytes, size);
  return problem;
}

static const char *read_live_data(struct file_reader *reader, struct snapshot *snapshot, int file) {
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
    problem = read_mapped(reader, snapshot, file, (size_t)status.st_size);
  }
  return problem;
}

static char *load_live_data(struct file_reader *reader, struct snapshot *snapshot,
                            const char *path) {
  reader->profile.probe = probe_process;
  reader->profile.fetch_names = fetch_names;
  reader->path = path;
  int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  const char *problem = file < 0 ? strerror(errno) : read_live_data(reader, snapshot, file);
  if (file >= 0)
    close(file);
  return problem ? format_text("%s: %s", path, problem) : NULL;
}

/* Either one snapshot takes every file, or each file's goes to a visitor. */
struct destination {
  struct snapshot *snapshot;
  part_visitor *visit;
  void *context;
  bool quiet;
  bool needs_every_process; /* so a missing live data file is a fault */
  char *first_fault;        /* kept only if quiet */
  uint64_t passed_over;     /* in the current run */
  struct file_reader reader;
};

/* Passes the result on. */
static bool finish(struct destination *destination, bool all_read) {
  profile_reader_clear(&destination->reader.profile);
  free(destination->reader.names_fault);
  return all_read;
}

/* Takes over the text. Returns true if there is none. */
static bool note_fault(struct destination *destination, char *fault) {
  if (!fault)
    return true;
  if (!destination->quiet) {
    progress_clear();
    complain("%s", fault);
  }
  if (destination->quiet && !destination->first_fault)
    destination->first_fault = fault;
  else
    free(fault);
  return false;
}

static uint64_t count_unknown(const struct snapshot *snapshot) {
  uint64_t count = 0;
  for (size_t i = 0; i < snapshot->unknown.count; i++)
    count = add_counts(count, ((const struct unknown_row *)snapshot->unknown.rows[i])->count);
  return count;
}

static bool load_file(struct destination *destination, const char *path) {
  struct snapshot part = {0};
  struct snapshot *snapshot = destination->snapshot ? destination->snapshot : &part;
  uint64_t unknown_before = count_unknown(snapshot);
  bool loaded = note_fault(destination, is_live_data_name(path)
                                            ? load_live_data(&destination->reader, snapshot, path)
                                            : load_json_report(snapshot, path, destination->quiet));
  destination->passed_over += count_unknown(snapshot) - unknown_before;
  if (loaded && destination->visit) {
    snapshot_finish(&part);
    destination->visit(&part, destination->context);
  }
  if (destination->visit && !destination->reader.profile.only_what_ran)
    profile_reader_clear(&destination->reader.profile);
  snapshot_free(&part);
  return loaded;
}

static int is_live_data_entry(const struct dirent *entry) {
  return is_live_data_name(entry->d_name);
}

/* In the order of their names, since a sum of real numbers depends on its order. */
static bool load_files_in(struct destination *destination, const char *path, size_t *file_count) {
  struct dirent **entries;
  int count = scandir(path, &entries, is_live_data_entry, versionsort);
  if (count < 0)
    return note_fault(destination, format_text("%s: %s", path, strerror(errno)));
  bool all_read = true;
  struct slow_work work = progress_start(destination->quiet);
  for (int i = 0; i < count; i++) {
    progress_if_slow(&work, (uint64_t)i, (uint64_t)count, "processes read");
    char *file = format_text("%s/%s", path, entries[i]->d_name);
    /* A file that was replaced while the folder was being listed may be listed twice. */
    if (i + 1 == count || strcmp(entries[i]->d_name, entries[i + 1]->d_name) != 0)
      all_read &= load_file(destination, file);
    free(file);
    free(entries[i]);
  }
  progress_finish(&work);
  free(entries);
  *file_count += (size_t)count;
  return all_read;
}

/* Each process leaves PROGRAM-HOST-PID-MICROSECONDS.json beside its live data. */
static int is_report_entry(const struct dirent *entry) {
  return fnmatch("*-*-+([0-9])-+([0-9]).json", entry->d_name, FNM_EXTMATCH) == 0;
}

/* Returns whether any is lost. */
static bool warn_of_lost_live_data(const char *path) {
  bool any = false;
  struct dirent **entries = NULL;
  int count = scandir(path, &entries, is_report_entry, versionsort);
  for (int i = 0; i < count; i++) {
    const char *report = entries[i]->d_name;
    char *live_data =
        format_text("%s/%.*s" PROFILE_SUFFIX, path, (int)(strrchr(report, '.') - report), report);
    if (access(live_data, F_OK) != 0) {
      complain("%s is missing, so its process is left out; %s has its figures", live_data, report);
      any = true;
    }
    free(live_data);
    free(entries[i]);
  }
  free(entries);
  return any;
}

bool load_folder(struct snapshot *snapshot, const char *path, size_t *file_count) {
  struct destination destination = {.snapshot = snapshot};
  return finish(&destination, load_files_in(&destination, path, file_count));
}

static char *explain_empty_folder(const char *path) {
  char *latest = format_text("%s/latest", path);
  char *fault =
      access(latest, F_OK) == 0
          ? format_text("%s holds runs, and is not one itself; try %s", path, latest)
          : format_text("%s is not a run folder: it has no *" PROFILE_SUFFIX " file", path);
  free(latest);
  return fault;
}

static bool load_path(struct destination *destination, const char *path) {
  struct stat status;
  if (stat(path, &status) != 0) {
    const char *advice = errno == ENOENT && strcmp(path, DEFAULT_RUN) == 0
                             ? "; run an instrumented program here first, or name a run folder"
                             : "";
    return note_fault(destination, format_text("%s: %s%s", path, strerror(errno), advice));
  }
  if (has_suffix(path, NAMES_SUFFIX))
    return note_fault(destination, format_text("%s holds only names; name its folder", path));
  destination->passed_over = 0;
  size_t file_count = 0;
  bool is_folder = S_ISDIR(status.st_mode);
  bool all_read =
      is_folder ? load_files_in(destination, path, &file_count) : load_file(destination, path);
  if (all_read && is_folder && !file_count)
    return note_fault(destination, explain_empty_folder(path));
  if (is_folder && !destination->quiet && warn_of_lost_live_data(path))
    all_read &= !destination->needs_every_process;
  if (destination->passed_over && !destination->quiet) {
    progress_clear();
    complain("%s: passed over data of an unknown kind, which a later instr may read", path);
  }
  return all_read;
}

bool load_run(struct snapshot *snapshot, const char *path) {
  struct destination destination = {.snapshot = snapshot};
  return finish(&destination, load_path(&destination, path));
}

char *load_run_quietly(struct snapshot *snapshot, const char *path) {
  struct destination destination = {.snapshot = snapshot, .quiet = true};
  finish(&destination, load_path(&destination, path));
  return destination.first_fault;
}

static int path_order(const void *left, const void *right) { return strcmp(left, right); }

static bool load_paths(struct destination *destination, char **paths, size_t count) {
  sort_rows((void **)paths, count, path_order);
  bool has_live_data = false;
  for (size_t i = 0; i < count; i++)
    has_live_data |= is_live_data_name(paths[i]);
  bool all_read = count || load_path(destination, DEFAULT_RUN);
  struct slow_work work = progress_start(destination->quiet);
  for (size_t i = 0; i < count; i++) {
    progress_if_slow(&work, i, count, "runs read");
    /* A shell's `*.instr` takes in the names files too. */
    if (!has_live_data || !has_suffix(paths[i], NAMES_SUFFIX))
      all_read &= load_path(destination, paths[i]);
  }
  progress_finish(&work);
  return finish(destination, all_read);
}

bool load_runs(struct snapshot *snapshot, char **paths, size_t count) {
  return load_paths(&(struct destination){.snapshot = snapshot}, paths, count);
}

bool load_whole_runs(struct snapshot *snapshot, char **paths, size_t count) {
  return load_paths(&(struct destination){.snapshot = snapshot, .needs_every_process = true}, paths,
                    count);
}

bool load_each_part(char **paths, size_t count, part_visitor *visit, void *context) {
  return load_paths(&(struct destination){.visit = visit, .context = context}, paths, count);
}

bool load_each_part_that_ran(char **paths, size_t count, part_visitor *visit, void *context) {
  return load_paths(&(struct destination){.visit = visit,
                                          .context = context,
                                          .reader.profile.only_what_ran = true},
                    paths, count);
}
