/* Records the files and sockets that each process uses. From those the command can tell which
   processes depend on each other, and which trials would get in each other's way.

   A use is recorded before the call, and libc's function is then reached by a jump. So no frame of
   ours is in the stack of an allocation that the function makes. */
#include "probe/probe.h"

#include "os/system.h"
#include "shared/spec/programs.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

/* A process that uses more is taken to affect all others, and the journal is spared the rest. */
enum { MOST_USES = 20000 };

enum {
  USE_CHANGES = USE_READS | USE_WRITES,
  /* These are for this file alone. */
  ONLY_LOOKS = 1 << 8,
  ONLY_IF_MISSING = 1 << 9,
  LISTS = 1 << 10,
  HAS_JUST_MADE = 1 << 11,
  RECORDED_FLAGS = ONLY_LOOKS - 1,
};

struct use {
  int folder; /* what a relative path starts from, or the file itself if the path is empty */
  const char *path;
  unsigned flags;
  const char *prefix; /* for a name that is no path; or NULL */
};

static bool is_watching;

static bool starts_with(const char *text, const char *start) {
  return strncmp(text, start, strlen(start)) == 0;
}

static bool is_of_interest(const char *path, unsigned flags) {
  if (starts_with(path, "/dev/"))
    return starts_with(path, "/dev/shm/") || flags & USE_AS_INPUT;
  bool is_systems = is_system_path(path) || starts_with(path, "/usr/share/") ||
                    starts_with(path, "/usr/include/") || starts_with(path, "/etc/") ||
                    starts_with(path, "/sys/");
  return !starts_with(path, "/proc/") && (!is_systems || flags & (USE_WRITES | USE_AS_INPUT));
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

static void write_use(const char *path, uint32_t flags, int64_t size) {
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
  write_use(path, use->flags & RECORDED_FLAGS, use->prefix ? 0 : size);
}

static void note_use(struct use use) {
  /* make and the shells look at thousands of files, and pass on nothing of what they see. */
  if (is_watching && use.path && probe_tracer()->journal &&
      (!(use.flags & ONLY_LOOKS) || is_under_test()))
    tracer_run_apart(probe_tracer(), record_use, &use);
}

/* An argument whose address was taken would keep the caller from ending in a jump. */
static __attribute__((noinline)) void uses_at(int folder, const char *path, unsigned flags) {
  note_use((struct use){folder, path, flags, NULL});
}

static void uses(const char *path, unsigned flags) { uses_at(AT_FDCWD, path, flags); }

static __attribute__((noinline)) void shares(const char *kind, const char *name) {
  note_use((struct use){AT_FDCWD, name, USE_CHANGES, kind});
}

static unsigned use_of_flags(int flags) {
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

static unsigned use_of_mode(const char *mode) {
  int access = strchr(mode, '+') ? O_RDWR : *mode == 'r' ? O_RDONLY : O_WRONLY;
  int start = *mode == 'w' ? O_TRUNC : *mode == 'a' ? O_APPEND : 0;
  return use_of_flags(access | start | (strchr(mode, 'x') ? O_EXCL : 0));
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
static __attribute__((noinline)) void signals(pid_t pid) {
  if (is_watching && pid != SYSTEM(getpid) &&
      (pid <= 0 || SYSTEM(waitid, P_PID, pid, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) < 0))
    tracer_set_flags(probe_tracer(), PROCESS_SIGNALS_OTHERS);
}

/* The functions. Each has its type, its name, its parameters, its arguments and what it uses.
   `open` and its like get their last argument whether or not the caller gave one. */

#define LOOKS (USE_READS | ONLY_LOOKS)
#define MAKES (USE_CHANGES | ONLY_IF_MISSING)
#define WITH_64(X, type, name, ...) X(type, name, __VA_ARGS__) X(type, name##64, __VA_ARGS__)
#define MOVES(from, old, to, new) (uses_at(from, old, USE_CHANGES), uses_at(to, new, USE_WRITES))

/* clang-format off */
#define USERS_OF_FILES(X)                                                                          \
  WITH_64(X, int, open, (const char *path, int flags, int mode), (path, flags, mode),              \
          uses(path, use_of_flags(flags)))                                                         \
  WITH_64(X, int, openat, (int at, const char *path, int flags, int mode),                         \
          (at, path, flags, mode), uses_at(at, path, use_of_flags(flags)))                         \
  X(int, __open_2, (const char *path, int flags), (path, flags), uses(path, use_of_flags(flags)))  \
  X(int, __open64_2, (const char *path, int flags), (path, flags),                                 \
    uses(path, use_of_flags(flags)))                                                               \
  X(int, __openat_2, (int at, const char *path, int flags), (at, path, flags),                     \
    uses_at(at, path, use_of_flags(flags)))                                                        \
  X(int, __openat64_2, (int at, const char *path, int flags), (at, path, flags),                   \
    uses_at(at, path, use_of_flags(flags)))                                                        \
  WITH_64(X, int, creat, (const char *path, int mode), (path, mode), uses(path, USE_WRITES))       \
  WITH_64(X, FILE *, fopen, (const char *path, const char *mode), (path, mode),                    \
          uses(path, mode ? use_of_mode(mode) : USE_READS))                                        \
  WITH_64(X, FILE *, freopen, (const char *path, const char *mode, FILE *stream),                  \
          (path, mode, stream), uses(path, mode ? use_of_mode(mode) : USE_READS))                  \
  WITH_64(X, int, truncate, (const char *path, off_t size), (path, size), uses(path, USE_CHANGES)) \
  WITH_64(X, int, stat, (const char *path, void *status), (path, status), uses(path, LOOKS))       \
  WITH_64(X, int, lstat, (const char *path, void *status), (path, status), uses(path, LOOKS))      \
  X(int, access, (const char *path, int mode), (path, mode), uses(path, LOOKS))                    \
  X(DIR *, opendir, (const char *path), (path), uses(path, USE_READS | LISTS))                     \
  X(int, unlink, (const char *path), (path), uses(path, USE_WRITES))                               \
  X(int, remove, (const char *path), (path), uses(path, USE_WRITES))                               \
  X(int, rmdir, (const char *path), (path), uses(path, USE_WRITES))                                \
  X(int, unlinkat, (int at, const char *path, int flags), (at, path, flags),                       \
    uses_at(at, path, USE_WRITES))                                                                 \
  X(int, mkdir, (const char *path, int mode), (path, mode), uses(path, MAKES))                     \
  X(int, mkfifo, (const char *path, int mode), (path, mode), uses(path, MAKES))                    \
  X(int, mkdirat, (int at, const char *path, int mode), (at, path, mode),                          \
    uses_at(at, path, MAKES))                                                                      \
  X(int, symlink, (const char *target, const char *path), (target, path), uses(path, USE_CHANGES)) \
  X(int, symlinkat, (const char *target, int at, const char *path), (target, at, path),            \
    uses_at(at, path, USE_CHANGES))                                                                \
  X(int, link, (const char *old, const char *new), (old, new),                                     \
    (uses(old, USE_READS), uses(new, USE_CHANGES)))                                                \
  X(int, linkat, (int from, const char *old, int to, const char *new, int flags),                  \
    (from, old, to, new, flags), (uses_at(from, old, USE_READS), uses_at(to, new, USE_CHANGES)))   \
  X(int, rename, (const char *old, const char *new), (old, new),                                   \
    MOVES(AT_FDCWD, old, AT_FDCWD, new))                                                           \
  X(int, renameat, (int from, const char *old, int to, const char *new), (from, old, to, new),     \
    MOVES(from, old, to, new))                                                                     \
  X(int, renameat2, (int from, const char *old, int to, const char *new, int flags),               \
    (from, old, to, new, flags), MOVES(from, old, to, new))                                        \
  X(int, bind, (int file, void *address, int size), (file, address, size), shares(ANY_SOCKET, "")) \
  X(int, connect, (int file, void *address, int size), (file, address, size),                      \
    shares(ANY_SOCKET, ""))                                                                        \
  X(int, shm_open, (const char *name, int flags, int mode), (name, flags, mode),                   \
    shares("shared memory:", name))                                                                \
  X(void *, sem_open, (const char *name, int flags, int mode, int value),                          \
    (name, flags, mode, value), shares("semaphore:", name))                                        \
  X(int, shmget, (int key, size_t size, int flags), (key, size, flags),                            \
    shares(ANY_SYSTEM_V_OBJECT, key ? "" : NULL))                                                  \
  X(int, semget, (int key, int count, int flags), (key, count, flags),                             \
    shares(ANY_SYSTEM_V_OBJECT, key ? "" : NULL))                                                  \
  X(int, msgget, (int key, int flags), (key, flags), shares(ANY_SYSTEM_V_OBJECT, key ? "" : NULL)) \
  X(int, kill, (pid_t pid, int number), (pid, number), signals(pid))

/* These fill in the name, so their use is known only afterwards. They allocate nothing. */
#define MAKERS_OF_NAMES(X)                                                                         \
  WITH_64(X, int, mkstemp, (char *path), (path), result >= 0)                                      \
  WITH_64(X, int, mkostemp, (char *path, int flags), (path, flags), result >= 0)                   \
  WITH_64(X, int, mkstemps, (char *path, int suffix), (path, suffix), result >= 0)                 \
  WITH_64(X, int, mkostemps, (char *path, int suffix, int flags), (path, suffix, flags),           \
          result >= 0)                                                                             \
  X(char *, mkdtemp, (char *path), (path), result)
/* clang-format on */

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define HIDDEN(type, name, parameters, ...) type(*name##_of_libc) parameters;
struct hidden_users {
  USERS_OF_FILES(HIDDEN)
  MAKERS_OF_NAMES(HIDDEN)
};

/* All are found at the start, since a later dlsym would clear the program's dlerror. */
static const struct hidden_users *hidden_users(void) {
  static struct hidden_users functions;
  static atomic_bool are_found;
  if (are_found)
    return &functions;
#define FIND(type, name, ...) functions.name##_of_libc = dlsym(RTLD_NEXT, #name);
  USERS_OF_FILES(FIND)
  MAKERS_OF_NAMES(FIND)
  are_found = true;
  return &functions;
}

/* Only the symbol has libc's name, so the parameters need not be spelt as libc's headers do. */
#define DEFINE(type, name, parameters)                                                             \
  INTERPOSED type watched_##name parameters __asm__(#name);                                        \
  type watched_##name parameters

#define USER(type, name, parameters, arguments, note)                                              \
  DEFINE(type, name, parameters) {                                                                 \
    note;                                                                                          \
    return hidden_users()->name##_of_libc arguments;                                               \
  }
USERS_OF_FILES(USER)

#define MAKER(type, name, parameters, arguments, has_made)                                         \
  DEFINE(type, name, parameters) {                                                                 \
    type result = hidden_users()->name##_of_libc arguments;                                        \
    if (has_made)                                                                                  \
      uses(path, USE_WRITES | HAS_JUST_MADE);                                                      \
    return result;                                                                                 \
  }
MAKERS_OF_NAMES(MAKER)
/* NOLINTEND(bugprone-macro-parentheses) */

void watch_files(void) {
  hidden_users();
  const struct journal *journal = probe_tracer()->journal;
  is_watching = journal && journal->survey.records_files;
}
