/* zlib, loaded only when it is asked for, so that the link line does not change. */
#ifndef INSTR_EVENTS_GZIP_H
#define INSTR_EVENTS_GZIP_H

#include "shared/base/arena.h"
#include "shared/base/span.h"

struct z_stream_s;

struct zlib {
  int (*start)(struct z_stream_s *, int, int, int, int, int, const char *, int);
  unsigned long (*bound)(struct z_stream_s *, unsigned long);
  int (*deflate)(struct z_stream_s *, int);
};

/* Takes the dynamic loader's lock, so call it without the runtime's. */
bool zlib_load(struct zlib *zlib);

/* Replaces `bytes` with one whole gzip member, so a file of them is always valid. */
bool gzip_member(const struct zlib *zlib, struct span *bytes, struct arena *arena);

#endif
