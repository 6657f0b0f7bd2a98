/* The lines that a crashed or running writer has not yet moved to its file. */
#ifndef INSTR_TOOLS_EVENTS_TAIL_H
#define INSTR_TOOLS_EVENTS_TAIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct tail {
  char *text; /* NULL if there is no tail; the caller frees it */
  size_t size;
  uint64_t flushed; /* how many bytes of the file come before it */
};

/* Copies the tail of the event file at `path`, as it was at one moment. Returns
   false, having said why on stderr, if there is one that cannot be used. */
bool copy_tail(struct tail *tail, const char *path);

#endif
