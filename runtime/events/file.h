/* The bytes of a .ev file. Lines collect in a mapped tail file beside it, which a
   crash leaves whole (shared/rows/event_format.h), and go to the file when that is
   full. turns.h keeps other threads out. */
#ifndef INSTR_EVENTS_FILE_H
#define INSTR_EVENTS_FILE_H

#include "events/gzip.h"
#include "shared/rows/event_format.h"

#include <stdbool.h>

/* Where the next line goes. */
struct event_cursor {
  struct event_tail *tail; /* NULL when the file is closed */
  uint64_t flushed;        /* bytes, before compression */
  size_t used;             /* of the tail's text */
};

/* Only a holder of the events' lock touches this. */
struct event_file {
  uint64_t size; /* of the file */
  const char *path;
  const char *tail_path;
  uint64_t inode;
  uint64_t tail_inode;
  void *claim;             /* a mapping of the tail that only keeps its lock; NULL when closed */
  const struct zlib *zlib; /* NULL for plain text */
  bool failed;
};

/* Creates PREFIX.ev, or PREFIX.PID.ev if `own_name` is set or another process is
   writing that. An older PREFIX.ev is moved to PREFIX.INODE.ev. Returns the tail, or says
   why there is none. Needs the runtime's lock. */
struct event_tail *event_file_open(struct event_file *file, const char *prefix,
                                   const struct zlib *zlib, bool own_name);
/* Writes out the tail and removes its file. The caller unmaps it. */
void event_file_close(struct event_file *file, struct event_cursor *cursor);
void event_file_flush(struct event_file *file, struct event_cursor *cursor);
/* Says that later lines will be lost. */
void event_file_fail(struct event_file *file, int error);
/* Lets go of the file's name, as a forked child must. */
void event_file_release(struct event_file *file);
/* Returns another address for the tail, or a negated errno value. */
long event_tail_map_again(const struct event_file *file, struct event_tail *mapped);
/* Puts private memory in the tail's place, so that what is still written there does no harm. */
void event_tail_cut_off(struct event_tail *tail);

static inline uint64_t position_of(const struct event_cursor *cursor) {
  return cursor->flushed << EVENT_TAIL_USED_BITS | cursor->used;
}

/* Makes what has been written visible. Call it at the end of a line. */
static inline void event_tail_commit(const struct event_cursor *cursor) {
  atomic_store_explicit(&cursor->tail->position, position_of(cursor), memory_order_release);
}

#endif
