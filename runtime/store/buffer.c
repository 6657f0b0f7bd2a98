#include "store/buffer.h"

#include "os/pages.h"
#include "store/store.h"
#include "os/system.h"

#include <sys/mman.h>

bool buffer_grow(struct buffer *buffer, size_t size) {
  size_t larger = buffer->size ? buffer->size : page_size();
  while (larger < size)
    larger *= 2;
  /* A signal handler might never come back to the new address. */
  uint64_t signals = signals_block();
  long bytes = buffer->bytes ? SYSTEM(mremap, buffer->bytes, buffer->size, larger, MREMAP_MAYMOVE)
                             : (long)pages_allocate(larger);
  if (bytes > 0)
    *buffer = (struct buffer){(void *)bytes, larger};
  else
    store_note_no_memory();
  signals_restore(signals);
  return bytes > 0;
}
