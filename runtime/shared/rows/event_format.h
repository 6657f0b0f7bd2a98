/* What instr adds to libFirm's .ev files. docs/format.md has the description. */
#ifndef INSTR_ROWS_EVENT_FORMAT_H
#define INSTR_ROWS_EVENT_FORMAT_H

#include "shared/base/event_text.h"

#include <stdatomic.h>
#include <stdint.h>

/* While FILE is being written, its newest lines are in the mapped file
   FILE.tail, uncompressed. A clean end removes that, and a crash leaves it. */
#define EVENT_TAIL_SUFFIX ".tail"
#define EVENT_TAIL_MAGIC "instrev1"

enum { EVENT_TAIL_SIZE = 256 * 1024, EVENT_TAIL_USED_BITS = 18 };

struct event_tail {
  char magic[8];
  /* The events are the first `flushed` bytes of FILE, after any decompression,
     then the first `used` bytes of `text`. One word holds both, so that they
     change together: flushed << EVENT_TAIL_USED_BITS | used. A line may start in
     FILE and end in `text`. */
  _Atomic uint64_t position;
  char text[EVENT_TAIL_SIZE - 16];
};

#endif
