/* The bytes of a .ev file. Lines collect in a mapped tail file beside it, which a
   crash leaves whole (shared/rows/event_format.h), and go to the file when that is
   full. The caller keeps other threads out. */
#ifndef INSTR_EVENTS_FILE_H
#define INSTR_EVENTS_FILE_H

#include "events/gzip.h"
#include "shared/rows/event_format.h"

#include <stdbool.h>

struct event_file {
  struct event_tail *tail; /* NULL when closed */
  size_t used;             /* of the tail's text */
  uint64_t flushed;        /* bytes, before compression */
  uint64_t size;           /* of the file */
  const char *path;
  const char *tail_path;
  uint64_t inode;
  const struct zlib *zlib; /* NULL for plain text */
  bool failed;
};

/* Creates PREFIX.ev, or PREFIX.PID.ev if `own_name` is set or another process is
   writing that. An older PREFIX.ev is moved to PREFIX.INODE.ev. Says why if it
   fails. Needs the runtime's lock. */
bool event_file_open(struct event_file *file, const char *prefix, const struct zlib *zlib,
                     bool own_name);
void event_file_close(struct event_file *file);
/* In a forked child: lets go of the parent's file. */
void event_file_abandon(struct event_file *file);

void event_file_flush(struct event_file *file);

/* Call it before a line, so that one of any usual length is never flushed in part. */
enum { EVENT_LINE_ROOM = 4096 };
static inline char *event_file_start_line(struct event_file *file) {
  if (sizeof file->tail->text - file->used < EVENT_LINE_ROOM)
    event_file_flush(file);
  return file->tail->text + file->used;
}

void event_file_write(struct event_file *file, const char *bytes, size_t size);

/* Makes what has been written visible. Call it at the end of a line. */
static inline void event_file_commit(struct event_file *file) {
  atomic_store_explicit(&file->tail->position, file->flushed << EVENT_TAIL_USED_BITS | file->used,
                        memory_order_release);
}

#endif
