/* The compact form of a live data file, for when its counts have stopped rising. While they may
   rise, each slot needs a place of its own, though most of a large program's stay zero. */
#ifndef INSTR_ROWS_COMPACT_H
#define INSTR_ROWS_COMPACT_H

#include "shared/base/arena.h"
#include "shared/rows/paged_counts.h"

/* Whether the chunk goes into the bundle. The others keep their form, and a place of their own. */
static inline bool is_bundled(const struct chunk *chunk) {
  return chunk->kind == CHUNK_NAMES || is_dense_counts(chunk) || chunk->kind == CHUNK_BASELINE ||
         chunk->kind == CHUNK_SPARSE_COUNTS || chunk->kind == CHUNK_SPARSE_BASELINE;
}

/* The header's and the bundle's. */
enum { SMALLEST_COMPACT_PAGES = 2 };

struct compact_file {
  size_t alignment; /* a multiple of PROFILE_ALIGNMENT, which the caller sets */
  /* The header, the chunks that are not bundled in the order given, and then the bundle. */
  char *bytes;
  size_t size;
  struct chunk *bundle;
};

/* Returns false if that would not save a third of the space, or there is no memory. */
bool profile_compact(struct compact_file *file, const struct profile_header *header,
                     void *const *chunks, size_t count, struct arena *arena);

/* Takes the first chunk from what is left of a bundle's payload. Returns NULL if there is no whole
   one. */
struct chunk *take_bundled_chunk(struct span *rest);

/* The first slot of a counts chunk from `slot` on that is not zero, or else `end`. */
size_t next_used_slot(const struct chunk *counts, size_t slot, size_t end);

#endif
