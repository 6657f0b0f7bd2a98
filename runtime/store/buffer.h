/* Zeroed memory that one thread can grow. It moves when it does. */
#ifndef INSTR_STORE_BUFFER_H
#define INSTR_STORE_BUFFER_H

#include <stdbool.h>
#include <stddef.h>

struct buffer {
  void *bytes;
  size_t size;
};

/* These return false, having said so once, when out of memory. */
bool buffer_grow(struct buffer *buffer, size_t size);

static inline bool buffer_reserve(struct buffer *buffer, size_t size) {
  return size <= buffer->size || buffer_grow(buffer, size);
}

#endif
