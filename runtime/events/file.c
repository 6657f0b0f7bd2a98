#include "events/file.h"

#include "process/process.h"
#include "os/system.h"
#include "shared/base/birth.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum { MOST_ATTEMPTS = 1000 };

static const char *numbered_path(const char *prefix, uint64_t number, int attempt,
                                 const char *suffix) {
  char buffer[64];
  struct sink middle = sink_into(buffer, sizeof buffer);
  sink_text(&middle, ".");
  sink_unsigned(&middle, number);
  if (attempt) {
    sink_text(&middle, "-");
    sink_signed(&middle, attempt);
  }
  return ARENA_JOIN(permanent_arena(), prefix, sink_string(&middle), suffix);
}

static uint64_t inode_at(const char *path) {
  struct stat status = {0};
  SYSTEM(newfstatat, AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW);
  return status.st_ino;
}

static uint64_t birth_at(const char *path) {
  struct statx status = {0};
  SYSTEM(statx, AT_FDCWD, path, 0, STATX_BTIME, &status);
  return birth_of(&status) ? birth_of(&status) : BIRTH_UNKNOWN;
}

static int rename_path(const char *from, const char *to) {
  return (int)-SYSTEM(renameat, AT_FDCWD, from, AT_FDCWD, to);
}

static int move_aside(const struct event_file *file, const char *prefix, const char *suffix,
                      bool with_tail) {
  uint64_t inode = inode_at(file->path);
  if (!inode)
    return with_tail ? (int)-SYSTEM(unlinkat, AT_FDCWD, file->tail_path, 0) : 0;
  const char *aside = numbered_path(prefix, inode, 0, suffix);
  int error = inode_at(aside) ? EEXIST : rename_path(file->path, aside);
  if (!error && with_tail)
    error = rename_path(file->tail_path, ARENA_JOIN(permanent_arena(), aside, EVENT_TAIL_SUFFIX));
  return error;
}

/* In two steps, because a MAP_FIXED that fails may leave a hole. */
static int map_file_over(void *address, size_t size, long file) {
  long mapped = SYSTEM(mmap, 0, size, PROT_READ | PROT_WRITE, MAP_SHARED, file);
  return mapped < 0 ? (int)-mapped : move_pages_over(address, size, (void *)mapped);
}

static int create_both(struct event_file *file, struct event_tail *pages, long tail) {
  long created =
      SYSTEM(openat, AT_FDCWD, file->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (created < 0)
    return (int)-created;
  struct stat status = {0};
  SYSTEM(fstat, created, &status);
  SYSTEM(close, created);
  file->inode = status.st_ino;
  /* The last byte goes first, so that a kill leaves the tail empty or of its whole size. */
  int error = write_all(tail, "", 1, EVENT_TAIL_SIZE - 1);
  error = error ? error : write_all(tail, pages, EVENT_TAIL_SIZE, 0);
  error = error ? error : map_file_over(pages, EVENT_TAIL_SIZE, tail);
  long claim = error ? -error : SYSTEM(mmap, 0, page_size(), PROT_NONE, MAP_SHARED, tail);
  if (claim < 0) {
    SYSTEM(unlinkat, AT_FDCWD, file->path, 0);
    return (int)-claim;
  }
  file->claim = (void *)claim;
  return 0;
}

/* Whoever holds the lock on the tail owns the name. A mapping keeps that lock
   after the descriptor is closed, until the process ends. Returns EEXIST if the name
   is taken, and EAGAIN if it is worth another try. */
static int claim(struct event_file *file, struct event_tail *pages, const char *prefix,
                 const char *suffix, bool may_replace) {
  file->tail_path = ARENA_JOIN(permanent_arena(), file->path, EVENT_TAIL_SUFFIX);
  int flags = O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC | (may_replace ? 0 : O_EXCL);
  long tail = SYSTEM(openat, AT_FDCWD, file->tail_path, flags, 0666);
  if (tail < 0)
    return tail == -ELOOP ? EEXIST : (int)-tail;
  struct stat status = {0};
  long locked = SYSTEM(flock, tail, LOCK_EX | LOCK_NB);
  SYSTEM(fstat, tail, &status);
  file->tail_inode = status.st_ino;
  bool left_by_crash = status.st_size > 0;
  int error;
  if (may_replace && (locked != 0 || status.st_nlink > 1 || !S_ISREG(status.st_mode))) {
    error = EEXIST;
  } else if (status.st_ino != inode_at(file->tail_path)) {
    error = EAGAIN;
  } else if (left_by_crash) {
    error = move_aside(file, prefix, suffix, true) ? EEXIST : EAGAIN;
  } else {
    error = may_replace && move_aside(file, prefix, suffix, false) ? EEXIST
                                                                   : create_both(file, pages, tail);
    if (error)
      SYSTEM(unlinkat, AT_FDCWD, file->tail_path, 0);
  }
  SYSTEM(close, tail);
  return error;
}

struct event_tail *event_file_open(struct event_file *file, const char *prefix,
                                   const struct zlib *zlib, bool own_name) {
  const char *suffix = zlib ? ".ev.gz" : ".ev";
  *file = (struct event_file){.zlib = zlib};
  struct event_tail *tail = pages_allocate(EVENT_TAIL_SIZE);
  if (tail)
    memcpy(tail->magic, EVENT_TAIL_MAGIC, sizeof tail->magic);
  file->path = ARENA_JOIN(permanent_arena(), prefix, suffix);
  int error = !tail ? ENOMEM : own_name ? EEXIST : EAGAIN;
  for (int attempt = 0; error == EAGAIN && attempt < MOST_ATTEMPTS; attempt++)
    error = claim(file, tail, prefix, suffix, true);
  for (int attempt = 0; (error == EEXIST || error == EAGAIN) && attempt < MOST_ATTEMPTS;
       attempt++) {
    file->path = numbered_path(prefix, (uint64_t)process->pid, attempt, suffix);
    error = claim(file, tail, prefix, suffix, false);
  }
  if (error) {
    WARN_OF_LOSS("cannot write ", file->path, ": ", error_text(error),
                 "; running on without events");
    if (tail)
      pages_free(tail, EVENT_TAIL_SIZE);
    return NULL;
  }
  struct entry *entry = ledger_add(ENTRY_EVENT_FILE, EVENT_FILE_VALUE_COUNT, &file->path, 1);
  entry->values[EVENT_FILE_INODE] = file->inode;
  entry->values[EVENT_FILE_BORN] = birth_at(file->path);
  return tail;
}

/* The size too must be as it was left, since a deleted file's inode number is used again. */
static int append(struct event_file *file, struct span bytes) {
  long opened =
      SYSTEM(openat, AT_FDCWD, file->path, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (opened < 0)
    return (int)-opened;
  struct stat status = {0};
  SYSTEM(fstat, opened, &status);
  int error = status.st_ino == file->inode && (uint64_t)status.st_size == file->size
                  ? write_all(opened, bytes.begin, span_length(bytes), (int64_t)file->size)
                  : ESTALE;
  SYSTEM(close, opened);
  file->size += span_length(bytes);
  return error;
}

static long open_and_map_tail(const struct event_file *file) {
  long tail =
      SYSTEM(openat, AT_FDCWD, file->tail_path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (tail < 0)
    return tail;
  struct stat status = {0};
  SYSTEM(fstat, tail, &status);
  long mapped = status.st_ino == file->tail_inode && status.st_size == EVENT_TAIL_SIZE
                    ? SYSTEM(mmap, 0, EVENT_TAIL_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, tail)
                    : -ESTALE;
  SYSTEM(close, tail);
  return mapped;
}

/* The kernel can repeat a mapping even for a server that has lost the right to open the file.
   Valgrind and qemu cannot. */
long event_tail_map_again(const struct event_file *file, struct event_tail *mapped) {
  if (file->failed)
    return (long)required(pages_allocate(EVENT_TAIL_SIZE));
  long copy = SYSTEM(mremap, mapped, 0, EVENT_TAIL_SIZE, MREMAP_MAYMOVE);
  return copy < 0 ? open_and_map_tail(file) : copy;
}

void event_tail_cut_off(struct event_tail *tail) {
  move_pages_over(tail, EVENT_TAIL_SIZE, required(pages_allocate(EVENT_TAIL_SIZE)));
}

void event_file_fail(struct event_file *file, int error) {
  if (!file->failed)
    WARN_OF_LOSS("cannot write ", file->path, ": ", error_text(error),
                 "; later events are only summed up");
  file->failed = true;
}

void event_file_flush(struct event_file *file, struct event_cursor *cursor) {
  ASSERT(signals_are_blocked());
  if (file->failed) {
    cursor->used = 0;
    return;
  }
  struct arena scratch = {0};
  struct span bytes = {cursor->tail->text, cursor->tail->text + cursor->used};
  int error =
      file->zlib && !gzip_member(file->zlib, &bytes, &scratch) ? ENOMEM : append(file, bytes);
  arena_free(&scratch);
  /* The tail file keeps what it has, and later lines go nowhere. */
  if (error) {
    event_file_fail(file, error);
    event_tail_cut_off(cursor->tail);
  }
  cursor->flushed += cursor->used;
  cursor->used = 0;
  event_tail_commit(cursor);
}

void event_file_release(struct event_file *file) {
  void *claim = __atomic_exchange_n(&file->claim, NULL, __ATOMIC_SEQ_CST);
  if (claim)
    pages_free(claim, page_size());
}

void event_file_close(struct event_file *file, struct event_cursor *cursor) {
  event_file_flush(file, cursor);
  if (!file->failed)
    SYSTEM(unlinkat, AT_FDCWD, file->tail_path, 0);
  event_file_release(file);
}
