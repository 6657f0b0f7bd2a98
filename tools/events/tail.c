#include "tail.h"

#include "../cli.h"
#include "profile/event_format.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* These return what is wrong, or NULL. */

static const char *copy_mapped(struct tail *tail, struct event_tail *live) {
  static const char unwritten[sizeof live->magic];
  if (memcmp(live->magic, unwritten, sizeof live->magic) == 0)
    return NULL;
  if (memcmp(live->magic, EVENT_TAIL_MAGIC, sizeof live->magic) != 0)
    return "not the tail of an event file";
  char *text = allocate(sizeof live->text, 1);
  /* Between flushes the writer only appends, so a copy is good if none came during it. */
  for (;;) {
    uint64_t position = atomic_load(&live->position);
    uint64_t flushed = position >> EVENT_TAIL_USED_BITS;
    size_t used = position & ((1U << EVENT_TAIL_USED_BITS) - 1);
    if (used > sizeof live->text) {
      free(text);
      return "corrupt";
    }
    memcpy(text, live->text, used);
    atomic_thread_fence(memory_order_acquire);
    if (atomic_load(&live->position) >> EVENT_TAIL_USED_BITS == flushed) {
      *tail = (struct tail){text, used, flushed};
      return NULL;
    }
  }
}

static const char *copy_open_file(struct tail *tail, int file) {
  struct stat status;
  if (fstat(file, &status) != 0)
    return strerror(errno);
  /* A writer that is just starting has no size or no magic yet, and no events. */
  if (status.st_size == 0)
    return NULL;
  if (status.st_size < (off_t)sizeof(struct event_tail))
    return "truncated, or not the tail of an event file";
  struct event_tail *live = mmap(NULL, sizeof *live, PROT_READ, MAP_SHARED, file, 0);
  if (live == MAP_FAILED)
    return strerror(errno);
  const char *fault = copy_mapped(tail, live);
  munmap(live, sizeof *live);
  return fault;
}

bool copy_tail(struct tail *tail, const char *path) {
  *tail = (struct tail){0};
  char *tail_path = format_text("%s" EVENT_TAIL_SUFFIX, path);
  const char *fault = NULL;
  int file = open(tail_path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file >= 0) {
    fault = copy_open_file(tail, file);
    close(file);
  } else if (errno != ENOENT && errno != ENAMETOOLONG && errno != ENOTDIR) {
    fault = strerror(errno);
  }
  if (fault)
    complain("%s: %s; the newest events may be missing", tail_path, fault);
  free(tail_path);
  return !fault;
}
