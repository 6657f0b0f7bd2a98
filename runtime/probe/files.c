/* Records the files and sockets that each process uses. From those the command can tell which
   processes depend on each other, and which trials would get in each other's way. */
#include "probe/probe.h"

#include "os/system.h"
#include "shared/spec/programs.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

/* A process that uses more is taken to affect all others, and the journal is spared the rest. */
enum { MOST_USES = 20000 };

enum { RECORDED_FLAGS = ONLY_LOOKS - 1 };

struct use {
  int folder; /* what a relative path starts from, or the file itself if the path is empty */
  const char *path;
  unsigned flags;
  const char *prefix; /* for a name that is no path; or NULL */
};

static bool is_watching;

static bool is_of_interest(const char *path, unsigned flags) {
  if (has_prefix(path, "/dev/"))
    return has_prefix(path, "/dev/shm/") || flags & USE_AS_INPUT;
  bool is_systems = is_system_path(path) || has_prefix(path, "/usr/share/") ||
                    has_prefix(path, "/usr/include/") || has_prefix(path, "/etc/") ||
                    has_prefix(path, "/sys/");
  return !has_prefix(path, "/proc/") && (!is_systems || flags & (USE_WRITES | USE_AS_INPUT));
}

static uint64_t key_of_use(const char *path, uint32_t flags) {
  struct tracer *tracer = probe_tracer();
  return hash_string((uint64_t)id_of(tracer, tracer->process) << 32 | flags, path);
}

static bool is_older(struct timespec a, struct timespec b) {
  return a.tv_sec < b.tv_sec || (a.tv_sec == b.tv_sec && a.tv_nsec <= b.tv_nsec);
}

/* The whole command may have put this file out of a test's way, and the user's data may be in it.
 */
static bool is_guarded(const char *path, const struct stat *status) {
  static const uint32_t writes[] = {USE_WRITES, USE_CHANGES, USE_WRITES | USE_APPENDS};
  struct tracer *tracer = probe_tracer();
  for (size_t i = 0; i < sizeof writes / sizeof *writes; i++)
    if (journal_find(tracer, key_of_use(path, writes[i])))
      return false;
  struct stat list = {0};
  long folder = SYSTEM(openat, AT_FDCWD, tracer->folder, O_PATH | O_CLOEXEC);
  long error = SYSTEM(newfstatat, folder, LIST_FILE, &list, 0);
  SYSTEM(close, folder);
  return error || (is_older(status->st_ctim, list.st_ctim) &&
                   listed_status((struct span){path, path + strlen(path) + 1}) < 0);
}

static void write_use(const char *path, uint32_t flags, int64_t size, int64_t modified) {
  static atomic_size_t count;
  struct tracer *tracer = probe_tracer();
  uint64_t key = key_of_use(path, flags);
  if (journal_find(tracer, key))
    return;
  if (count++ >= MOST_USES) {
    tracer_set_flags(tracer, PROCESS_LOST_USES);
    return;
  }
  struct file_use_record *record = journal_reserve(tracer, sizeof *record + strlen(path) + 1);
  if (!record)
    return;
  record->process = id_of(tracer, tracer->process);
  record->use = flags;
  record->size = size;
  record->modified = modified;
  memcpy(record->path, path, strlen(path));
  journal_commit_keyed(tracer, record, JOURNAL_FILE_USE, key);
}

static void record_use(void *argument) {
  const struct use *use = argument;
  struct stat status = {0};
  long error = SYSTEM(newfstatat, use->folder, use->path, &status, AT_EMPTY_PATH);
  /* The path may be what a failed allocation has left. libc's function will answer to that. */
  if (error == -EFAULT || (!error && use->flags & ONLY_IF_MISSING) ||
      (!*use->path && use->folder == AT_FDCWD && !use->prefix))
    return;
  char path[PATH_MAX];
  if (use->prefix)
    memcpy(path, use->prefix, strlen(use->prefix) + 1);
  else
    write_start_of_path(path, use->folder, use->path);
  struct sink rest = sink_into(path + strlen(path), sizeof path - strlen(path));
  sink_text(&rest, use->path);
  sink_text(&rest, use->flags & LISTS ? "/" : "");
  sink_string(&rest);
  int64_t size = error || use->flags & HAS_JUST_MADE ? NO_FILE
                 : S_ISREG(status.st_mode)           ? status.st_size
                                                     : 0;
  if (!is_of_interest(path, use->flags))
    return;
  if (probe_tracer()->journal->survey.guards_files && size != NO_FILE && !use->prefix &&
      (use->flags & (USE_WRITES | USE_INHERITS)) == USE_WRITES && is_guarded(path, &status)) {
    tracer_set_flags(probe_tracer(), PROCESS_LOST_USES);
    SYSTEM(exit_group, 1);
  }
  write_use(path, use->flags & RECORDED_FLAGS, use->prefix ? 0 : size,
            nanoseconds_of(status.st_mtim));
}

static void note_use(struct use use) {
  /* make and the shells look at thousands of files, and pass on nothing of what they see. */
  if (is_watching && use.path && probe_tracer()->journal &&
      (!(use.flags & ONLY_LOOKS) || is_under_test()))
    tracer_run_apart(probe_tracer(), record_use, &use);
}

void uses_at(int folder, const char *path, unsigned flags) {
  note_use((struct use){folder, path, flags, NULL});
}

void shares(const char *kind, const char *name) {
  note_use((struct use){AT_FDCWD, name, USE_CHANGES, kind});
}

unsigned use_of_flags(int flags) {
  if ((flags & O_TMPFILE) == O_TMPFILE)
    return USE_READS | ONLY_LOOKS;
  if (flags & O_DIRECTORY)
    return USE_READS | ONLY_LOOKS | LISTS;
  if ((flags & O_ACCMODE) == O_RDONLY && !(flags & O_CREAT))
    return USE_READS;
  if (flags & O_TRUNC && !(flags & O_EXCL))
    return USE_WRITES;
  bool only_appends = flags & O_APPEND && (flags & O_ACCMODE) == O_WRONLY && !(flags & O_EXCL);
  return only_appends ? USE_WRITES | USE_APPENDS : USE_CHANGES;
}

void record_inherited_file(int descriptor) {
  long flags = SYSTEM(fcntl, descriptor, F_GETFL);
  if (flags < 0)
    return;
  bool reads = descriptor <= STDERR_FILENO ? !descriptor : (flags & O_ACCMODE) != O_WRONLY;
  bool writes = descriptor <= STDERR_FILENO ? descriptor : (flags & O_ACCMODE) != O_RDONLY;
  uses_at(descriptor, "",
          USE_INHERITS | (descriptor ? 0 : USE_AS_INPUT) |
              (descriptor > STDERR_FILENO ? USE_AS_EXTRA : 0) | (reads ? USE_READS : 0) |
              (writes ? USE_WRITES : 0) | (writes && flags & O_APPEND ? USE_APPENDS : 0));
}

/* A signal for another process than itself or a child. Run alone, it would reach the wrong one. */
void signals(pid_t pid) {
  if (is_watching && pid != SYSTEM(getpid) &&
      (pid <= 0 || SYSTEM(waitid, P_PID, pid, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) < 0))
    tracer_set_flags(probe_tracer(), PROCESS_SIGNALS_OTHERS);
}

void watch_files(void) {
  const struct journal *journal = probe_tracer()->journal;
  is_watching = journal && journal->survey.records_files;
}
