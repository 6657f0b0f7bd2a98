#include "core/buffer.h"

#include "core/process.h"
#include "core/system.h"

#include <sys/mman.h>

bool buffer_grow(struct buffer *buffer, size_t size) {
  size_t larger = buffer->size ? buffer->size : process->store.page_size;
  while (larger < size)
    larger *= 2;
  long bytes = buffer->bytes ? SYSTEM(mremap, buffer->bytes, buffer->size, larger, MREMAP_MAYMOVE)
                             : (long)pages_allocate(larger);
  if (bytes <= 0) {
    store_note_no_memory();
    return false;
  }
  *buffer = (struct buffer){(void *)bytes, larger};
  return true;
}
