/* The one way from a sink to stdio. Only code that was given a FILE includes it. */
#ifndef INSTR_BASE_STREAM_H
#define INSTR_BASE_STREAM_H

#include <errno.h>
#include <stdio.h>

/* A sink's drain, whose target is a FILE. */
static inline int drain_to_stream(void *file, const char *bytes, size_t size) {
  return fwrite(bytes, 1, size, file) == size ? 0 : errno ? errno : EIO;
}

#endif
