/* The functions of libc that we stand in front of. Each has its type, its name, its parameters and
   its arguments, then what is done before libc's function, and what is done with its `result`.
   `open` and its like get their last argument whether or not the caller gave one. */
#include "io/io.h"

#include "os/system.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>

#define LOOKS (USE_READS | ONLY_LOOKS)
#define MAKES (USE_CHANGES | ONLY_IF_MISSING)

static void uses(const char *path, unsigned flags) { uses_at(AT_FDCWD, path, flags); }

static int flags_of_mode(const char *mode) {
  if (!mode)
    return O_RDONLY;
  int access = strchr(mode, '+') ? O_RDWR : *mode == 'r' ? O_RDONLY : O_WRONLY;
  int start = *mode == 'w' ? O_TRUNC : *mode == 'a' ? O_APPEND : 0;
  return access | start | (strchr(mode, 'x') ? O_EXCL : 0);
}

static void made(int result, const char *path, const void *caller) {
  if (result >= 0)
    uses(path, USE_WRITES | HAS_JUST_MADE);
  opened(result, AT_FDCWD, path, O_RDWR | O_TRUNC, caller);
}

/* A file that is moved into place, or linked there, has been made anew. */
static void changed(int result, int folder, const char *path) {
  if (result == 0)
    record_file(folder, path, O_TRUNC);
}

/* Cuts a transfer down to what it may move, which is at most its first piece. Returns false if it
   is to fail. */
static bool allows_pieces(const char *function, int file, enum call_job job,
                          const struct iovec **pieces, int *count, off_t offset,
                          struct iovec *shortened, const void *caller) {
  size_t size = 0;
  for (int i = 0;
       fails_io() && i < *count && *count <= IOV_MAX && (i % 128 || is_readable(*pieces + i)); i++)
    size += (*pieces)[i].iov_len;
  ssize_t allowed = allowed_size(function, file, job, size, offset, caller);
  if (allowed < 0 || allowed == SSIZE_MAX)
    return allowed > 0;
  while (!(*pieces)->iov_len)
    ++*pieces;
  *shortened = **pieces;
  shortened->iov_len = (size_t)allowed < shortened->iov_len ? (size_t)allowed : shortened->iov_len;
  *pieces = shortened;
  *count = 1;
  return true;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define UNLESS_PATH_FAILS(function, path, job, failure)                                            \
  if (call_on_path_fails(#function, path, job, CALLER))                                            \
  return failure
#define UNLESS_FAILS(function, job)                                                                \
  if (call_fails(#function, file, job, 0, CALLER))                                                 \
  return -1
#define SHORTENS(function, job, offset)                                                            \
  ssize_t allowed = allowed_size(#function, file, job, size, offset, CALLER);                      \
  if (allowed < 0)                                                                                 \
    return -1;                                                                                     \
  size = allowed == SSIZE_MAX ? size : (size_t)allowed
#define SHORTENS_PIECES(function, job, offset)                                                     \
  struct iovec shortened;                                                                          \
  if (!allows_pieces(#function, file, job, &pieces, &count, offset, &shortened, CALLER))           \
  return -1
/* Linux releases a descriptor even if it then reports an error. */
#define CLOSES(function, file)                                                                     \
  bool fails = call_fails(#function, file, JOB_CLOSE, 0, CALLER);                                  \
  closing(file, CALLER)
#define WRITTEN wrote(file, &(struct iovec){(void *)bytes, size}, result)
#define MADE opened(result, AT_FDCWD, NULL, 0, CALLER)

/* clang-format off */
#define WITH_64(X, type, name, ...) X(type, name, __VA_ARGS__) X(type, name##64, __VA_ARGS__)
#define OPENS(function, at, flags)                                                                 \
  UNLESS_PATH_FAILS(function, path, JOB_OPEN, -1); uses_at(at, path, use_of_flags(flags)),         \
  opened(result, at, path, flags, CALLER)
#define MAKES_NAME(function)                                                                       \
  UNLESS_PATH_FAILS(function, path, JOB_OPEN, -1), made(result, path, CALLER)
#define MOVES(function, from, to)                                                                  \
  UNLESS_PATH_FAILS(function, new, JOB_RENAME, -1); uses_at(from, old, USE_CHANGES);               \
  uses_at(to, new, USE_WRITES), changed(result, from, old); changed(result, to, new);              \
  if (result == 0) record_moved_folder(from, old, to, new)
#define REMOVES(function, at)                                                                      \
  UNLESS_PATH_FAILS(function, path, JOB_REMOVE, -1); uses_at(at, path, USE_WRITES),                \
  changed(result, at, path)
/* Their arguments are expanded first, so that one of the macros above can give both actions. */
#define CALL(X, ...) X(__VA_ARGS__)
#define CALL_64(X, ...) WITH_64(X, __VA_ARGS__)

#define CALLS_THAT_OPEN(X)                                                                         \
  CALL_64(X, int, open, (const char *path, int flags, int mode), (path, flags, mode),              \
          OPENS(open, AT_FDCWD, flags))                                                            \
  CALL_64(X, int, openat, (int at, const char *path, int flags, int mode),                         \
          (at, path, flags, mode), OPENS(openat, at, flags))                                       \
  CALL(X, int, __open_2, (const char *path, int flags), (path, flags),                             \
       OPENS(open, AT_FDCWD, flags))                                                               \
  CALL(X, int, __open64_2, (const char *path, int flags), (path, flags),                           \
       OPENS(open, AT_FDCWD, flags))                                                               \
  CALL(X, int, __openat_2, (int at, const char *path, int flags), (at, path, flags),               \
       OPENS(openat, at, flags))                                                                   \
  CALL(X, int, __openat64_2, (int at, const char *path, int flags), (at, path, flags),             \
       OPENS(openat, at, flags))                                                                   \
  CALL_64(X, int, creat, (const char *path, int mode), (path, mode),                               \
          OPENS(creat, AT_FDCWD, O_WRONLY | O_TRUNC))                                              \
  CALL_64(X, int, mkstemp, (char *path), (path), MAKES_NAME(mkstemp))                              \
  CALL_64(X, int, mkostemp, (char *path, int flags), (path, flags), MAKES_NAME(mkostemp))          \
  CALL_64(X, int, mkstemps, (char *path, int suffix), (path, suffix), MAKES_NAME(mkstemps))        \
  CALL_64(X, int, mkostemps, (char *path, int suffix, int flags), (path, suffix, flags),           \
          MAKES_NAME(mkostemps))                                                                   \
  WITH_64(X, FILE *, fopen, (const char *path, const char *mode), (path, mode),                    \
          UNLESS_PATH_FAILS(fopen, path, JOB_OPEN, NULL);                                          \
          uses(path, use_of_flags(flags_of_mode(mode))),                                           \
          opened(descriptor_of(result), AT_FDCWD, path, flags_of_mode(mode), CALLER))              \
  /* It closes the stream even if it fails, and it fails for an empty path. */                     \
  WITH_64(X, FILE *, freopen, (const char *path, const char *mode, FILE *stream),                  \
          (fails ? "" : path, mode, stream),                                                       \
          bool fails = stream != stderr && call_on_path_fails("freopen", path, JOB_OPEN, CALLER);  \
          uses(fails ? NULL : path, use_of_flags(flags_of_mode(mode))),                            \
          if (fails) errno = failure_of_call("freopen")->error;                                    \
          if (path) opened(descriptor_of(result), AT_FDCWD, path, flags_of_mode(mode), CALLER))    \
  WITH_64(X, FILE *, tmpfile, (void), (), UNLESS_PATH_FAILS(tmpfile, "", JOB_OPEN, NULL),          \
          opened(descriptor_of(result), AT_FDCWD, NULL, 0, CALLER))                                \
  X(DIR *, opendir, (const char *path), (path),                                                    \
    UNLESS_PATH_FAILS(opendir, path, JOB_OPEN, NULL); uses(path, USE_READS | LISTS),               \
    opened(result ? dirfd(result) : -1, AT_FDCWD, NULL, 0, CALLER))

#define CALLS_THAT_READ(X)                                                                         \
  X(ssize_t, read, (int file, void *bytes, size_t size), (file, bytes, size),                      \
    SHORTENS(read, JOB_READ, -1), )                                                                \
  X(ssize_t, __read_chk, (int file, void *bytes, size_t size, size_t room),                        \
    (file, bytes, size, room), SHORTENS(read, JOB_READ, -1), )                                     \
  WITH_64(X, ssize_t, pread, (int file, void *bytes, size_t size, off_t at),                       \
          (file, bytes, size, at), SHORTENS(pread, JOB_READ, at), )                                \
  X(ssize_t, __pread_chk, (int file, void *bytes, size_t size, off_t at, size_t room),             \
    (file, bytes, size, at, room), SHORTENS(pread, JOB_READ, at), )                                \
  X(ssize_t, __pread64_chk, (int file, void *bytes, size_t size, off_t at, size_t room),           \
    (file, bytes, size, at, room), SHORTENS(pread, JOB_READ, at), )                                \
  X(ssize_t, readv, (int file, const struct iovec *pieces, int count), (file, pieces, count),      \
    SHORTENS_PIECES(readv, JOB_READ, -1), )                                                        \
  WITH_64(X, ssize_t, preadv, (int file, const struct iovec *pieces, int count, off_t at),         \
          (file, pieces, count, at), SHORTENS_PIECES(preadv, JOB_READ, at), )                      \
  X(ssize_t, preadv2, (int file, const struct iovec *pieces, int count, off_t at, int flags),      \
    (file, pieces, count, at, flags), SHORTENS_PIECES(preadv2, JOB_READ, at), )                    \
  X(ssize_t, preadv64v2, (int file, const struct iovec *pieces, int count, off_t at, int flags),   \
    (file, pieces, count, at, flags), SHORTENS_PIECES(preadv2, JOB_READ, at), )

#define CALLS_THAT_WRITE(X)                                                                        \
  X(ssize_t, write, (int file, const void *bytes, size_t size), (file, bytes, size),               \
    SHORTENS(write, JOB_WRITE, -1), WRITTEN)                                                       \
  WITH_64(X, ssize_t, pwrite, (int file, const void *bytes, size_t size, off_t at),                \
          (file, bytes, size, at), SHORTENS(pwrite, JOB_WRITE, at), WRITTEN)                       \
  X(ssize_t, writev, (int file, const struct iovec *pieces, int count), (file, pieces, count),     \
    SHORTENS_PIECES(writev, JOB_WRITE, -1), wrote(file, pieces, result))                           \
  WITH_64(X, ssize_t, pwritev, (int file, const struct iovec *pieces, int count, off_t at),        \
          (file, pieces, count, at), SHORTENS_PIECES(pwritev, JOB_WRITE, at),                      \
          wrote(file, pieces, result))                                                             \
  X(ssize_t, pwritev2, (int file, const struct iovec *pieces, int count, off_t at, int flags),     \
    (file, pieces, count, at, flags), SHORTENS_PIECES(pwritev2, JOB_WRITE, at),                    \
    wrote(file, pieces, result))                                                                   \
  X(ssize_t, pwritev64v2, (int file, const struct iovec *pieces, int count, off_t at, int flags),  \
    (file, pieces, count, at, flags), SHORTENS_PIECES(pwritev2, JOB_WRITE, at),                    \
    wrote(file, pieces, result))                                                                   \
  WITH_64(X, ssize_t, sendfile, (int file, int source, off_t *at, size_t size),                    \
          (file, source, at, size), UNLESS_FAILS(sendfile, JOB_WRITE), wrote(file, NULL, result))  \
  X(ssize_t, copy_file_range, (int source, off_t *from, int file, off_t *to, size_t size, int how),\
    (source, from, file, to, size, how), UNLESS_FAILS(copy_file_range, JOB_WRITE),                 \
    wrote(file, NULL, result))                                                                     \
  X(ssize_t, splice, (int source, off_t *from, int file, off_t *to, size_t size, int how),         \
    (source, from, file, to, size, how), UNLESS_FAILS(splice, JOB_WRITE),                          \
    wrote(file, NULL, result))

#define OTHER_CALLS_THAT_FAIL(X)                                                                   \
  WITH_64(X, off_t, lseek, (int file, off_t offset, int whence), (file, offset, whence),           \
          UNLESS_FAILS(lseek, JOB_SEEK), )                                                         \
  X(int, fsync, (int file), (file), UNLESS_FAILS(fsync, JOB_SYNC), synced(result, file))           \
  X(int, fdatasync, (int file), (file), UNLESS_FAILS(fdatasync, JOB_SYNC), synced(result, file))   \
  X(int, syncfs, (int file), (file), UNLESS_FAILS(syncfs, JOB_SYNC), synced(result, file))         \
  X(int, close, (int file), (file), CLOSES(close, file), if (fails) result = -1)                   \
  X(int, closedir, (DIR *folder), (folder), CLOSES(closedir, folder ? dirfd(folder) : -1),         \
    if (fails) result = -1)                                                                        \
  CALL(X, int, rename, (const char *old, const char *new), (old, new),                             \
       MOVES(rename, AT_FDCWD, AT_FDCWD))                                                          \
  CALL(X, int, renameat, (int from, const char *old, int to, const char *new),                     \
       (from, old, to, new), MOVES(renameat, from, to))                                            \
  CALL(X, int, renameat2, (int from, const char *old, int to, const char *new, int flags),         \
       (from, old, to, new, flags), MOVES(renameat2, from, to))                                    \
  CALL(X, int, unlink, (const char *path), (path), REMOVES(unlink, AT_FDCWD))                      \
  CALL(X, int, remove, (const char *path), (path), REMOVES(remove, AT_FDCWD))                      \
  CALL(X, int, rmdir, (const char *path), (path), REMOVES(rmdir, AT_FDCWD))                        \
  CALL(X, int, unlinkat, (int at, const char *path, int flags), (at, path, flags),                 \
       REMOVES(unlinkat, at))

#define OTHER_CALLS_ON_DESCRIPTORS(X)                                                              \
  X(int, dup, (int old), (old), , copied(old, result, CALLER))                                     \
  X(int, dup2, (int old, int new), (old, new), , copied(old, result, CALLER))                      \
  X(int, dup3, (int old, int new, int flags), (old, new, flags), , copied(old, result, CALLER))    \
  WITH_64(X, int, fcntl, (int old, int command, void *argument), (old, command, argument),         \
          if (command == F_SETLK || command == F_SETLKW) expect_locks(),                           \
          if (command == F_DUPFD || command == F_DUPFD_CLOEXEC) copied(old, result, CALLER))       \
  WITH_64(X, int, lockf, (int file, int command, off_t size), (file, command, size),               \
          expect_locks(), )                                                                        \
  X(FILE *, fdopen, (int file, const char *mode), (file, mode), adopted(file), )                   \
  X(int, pipe, (int *ends), (ends), , opened_pair(result, ends, CALLER))                           \
  X(int, pipe2, (int *ends, int flags), (ends, flags), , opened_pair(result, ends, CALLER))        \
  X(int, socketpair, (int domain, int type, int protocol, int *ends),                              \
    (domain, type, protocol, ends), , opened_pair(result, ends, CALLER))                           \
  X(int, socket, (int domain, int type, int protocol), (domain, type, protocol), , MADE)           \
  X(int, accept, (int file, void *address, void *size), (file, address, size), , MADE)             \
  X(int, accept4, (int file, void *address, void *size, int flags), (file, address, size, flags),  \
    , MADE)                                                                                        \
  X(int, eventfd, (int count, int flags), (count, flags), , MADE)                                  \
  X(int, epoll_create, (int size), (size), , MADE)                                                 \
  X(int, epoll_create1, (int flags), (flags), , MADE)                                              \
  X(int, timerfd_create, (int clock, int flags), (clock, flags), , MADE)                           \
  X(int, signalfd, (int file, void *mask, int flags), (file, mask, flags), , if (file < 0) MADE)   \
  X(int, inotify_init, (void), (), , MADE)                                                         \
  X(int, inotify_init1, (int flags), (flags), , MADE)                                              \
  X(int, memfd_create, (const char *name, int flags), (name, flags), , MADE)                       \
  X(int, shm_open, (const char *name, int flags, int mode), (name, flags, mode),                   \
    shares("shared memory:", name), MADE)

#define OTHER_USERS_OF_FILES(X)                                                                    \
  WITH_64(X, int, truncate, (const char *path, off_t size), (path, size),                          \
          uses(path, USE_CHANGES), )                                                               \
  WITH_64(X, int, stat, (const char *path, void *status), (path, status), uses(path, LOOKS), )     \
  WITH_64(X, int, lstat, (const char *path, void *status), (path, status), uses(path, LOOKS), )    \
  X(int, access, (const char *path, int mode), (path, mode), uses(path, LOOKS), )                  \
  X(int, mkdir, (const char *path, int mode), (path, mode), uses(path, MAKES), )                   \
  X(int, mkfifo, (const char *path, int mode), (path, mode), uses(path, MAKES), )                  \
  X(int, mkdirat, (int at, const char *path, int mode), (at, path, mode),                          \
    uses_at(at, path, MAKES), )                                                                    \
  X(char *, mkdtemp, (char *path), (path), , if (result) uses(path, USE_WRITES | HAS_JUST_MADE))   \
  X(int, symlink, (const char *target, const char *path), (target, path),                          \
    uses(path, USE_CHANGES), )                                                                     \
  X(int, symlinkat, (const char *target, int at, const char *path), (target, at, path),            \
    uses_at(at, path, USE_CHANGES), )                                                              \
  X(int, link, (const char *old, const char *new), (old, new),                                     \
    uses(old, USE_READS); uses(new, USE_CHANGES), changed(result, AT_FDCWD, new))                  \
  X(int, linkat, (int from, const char *old, int to, const char *new, int flags),                  \
    (from, old, to, new, flags), uses_at(from, old, USE_READS); uses_at(to, new, USE_CHANGES),     \
    changed(result, to, new))                                                                      \
  X(int, bind, (int file, void *address, int size), (file, address, size),                         \
    shares(ANY_SOCKET, ""), )                                                                      \
  X(int, connect, (int file, void *address, int size), (file, address, size),                      \
    shares(ANY_SOCKET, ""), )                                                                      \
  X(void *, sem_open, (const char *name, int flags, int mode, int value),                          \
    (name, flags, mode, value), shares("semaphore:", name), )                                      \
  X(int, shmget, (int key, size_t size, int flags), (key, size, flags),                            \
    shares(ANY_SYSTEM_V_OBJECT, key ? "" : NULL), )                                                \
  X(int, semget, (int key, int count, int flags), (key, count, flags),                             \
    shares(ANY_SYSTEM_V_OBJECT, key ? "" : NULL), )                                                \
  X(int, msgget, (int key, int flags), (key, flags),                                               \
    shares(ANY_SYSTEM_V_OBJECT, key ? "" : NULL), )                                                \
  X(int, kill, (pid_t pid, int number), (pid, number), signals(pid), )

#define PRINTS                                                                                     \
  adopted(file); if (must_print_for_libc()) return print_for_libc(file, format, rest, CALLER)

/* What goes to the system's log is a complaint, as it would be on stderr. */
#define CALLS_THAT_PRINT(X)                                                                        \
  X(int, vdprintf, (int file, const char *format, va_list rest), (file, format, rest), PRINTS, )   \
  X(int, __vdprintf_chk, (int file, int check, const char *format, va_list rest),                  \
    (file, check, format, rest), PRINTS, )                                                         \
  X(int, vsyslog, (int level, const char *format, va_list rest), (level, format, rest),            \
    logs(format), )                                                                                \
  X(int, __vsyslog_chk, (int level, int check, const char *format, va_list rest),                  \
    (level, check, format, rest), logs(format), )

#define ALL_CALLS(X)                                                                               \
  CALLS_THAT_OPEN(X) CALLS_THAT_READ(X) CALLS_THAT_WRITE(X) OTHER_CALLS_THAT_FAIL(X)               \
  OTHER_CALLS_ON_DESCRIPTORS(X) OTHER_USERS_OF_FILES(X) CALLS_THAT_PRINT(X)
/* clang-format on */

static void logs(const char *format) {
  if (format && follows_io())
    record_stream(TO_STDERR, (struct iovec[]){{(void *)format, strlen(format)}, {"\n", 1}},
                  strlen(format) + 1);
}

#define HIDDEN(type, name, parameters, ...) type(*name##_of_libc) parameters;
static struct { ALL_CALLS(HIDDEN) } hidden_calls;

void find_io_functions(void) {
  static atomic_bool are_found;
  if (are_found)
    return;
#define FIND(type, name, ...) hidden_calls.name##_of_libc = dlsym(RTLD_NEXT, #name);
  ALL_CALLS(FIND)
  are_found = true;
}

/* Only the symbol has libc's name, so the parameters need not be spelt as libc's headers do. */
#define DEFINE(type, name, parameters)                                                             \
  INTERPOSED type watched_##name parameters __asm__(#name);                                        \
  type watched_##name parameters

#define WRAPPER(type, name, parameters, arguments, before, after)                                  \
  DEFINE(type, name, parameters) {                                                                 \
    find_io_functions();                                                                           \
    before;                                                                                        \
    type result = hidden_calls.name##_of_libc arguments;                                           \
    after;                                                                                         \
    return result;                                                                                 \
  }
ALL_CALLS(WRAPPER)

#define WITH_LIST(name, parameters, call)                                                          \
  DEFINE(int, name, parameters) {                                                                  \
    va_list rest;                                                                                  \
    va_start(rest, format);                                                                        \
    int result = watched_##call;                                                                   \
    va_end(rest);                                                                                  \
    return result;                                                                                 \
  }
/* NOLINTEND(bugprone-macro-parentheses) */
WITH_LIST(dprintf, (int file, const char *format, ...), vdprintf(file, format, rest))
WITH_LIST(__dprintf_chk, (int file, int check, const char *format, ...),
          __vdprintf_chk(file, check, format, rest))
WITH_LIST(syslog, (int level, const char *format, ...), vsyslog(level, format, rest))
WITH_LIST(__syslog_chk, (int level, int check, const char *format, ...),
          __vsyslog_chk(level, check, format, rest))
