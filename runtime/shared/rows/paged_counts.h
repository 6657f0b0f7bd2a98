/* Reads a chunk that has a place for every slot.

   In CHUNK_PAGED_COUNTS, a page that no count has needed is a hole in the file. Even to read a hole
   takes memory, and raises SIGBUS on a full tmpfs. So the payload ends in a map, with a byte for
   each PROFILE_ALIGNMENT bytes of the chunk, which is zero if the slots there are all zero. */
#ifndef INSTR_ROWS_PAGED_COUNTS_H
#define INSTR_ROWS_PAGED_COUNTS_H

#include "shared/rows/format.h"

static inline bool is_dense_counts(const struct chunk *chunk) {
  return chunk->kind == CHUNK_COUNTS || chunk->kind == CHUNK_PAGED_COUNTS;
}

static inline size_t page_map_size(size_t payload_size) {
  return ((sizeof(struct chunk) + payload_size) / PROFILE_ALIGNMENT / 8 + 1) * 8;
}

static inline size_t slot_count_of(const struct chunk *chunk) {
  size_t map_size = chunk->kind == CHUNK_PAGED_COUNTS ? page_map_size(chunk->payload_size) : 0;
  return chunk->payload_size < map_size ? 0 : (chunk->payload_size - map_size) / sizeof(uint64_t);
}

/* The map's byte for the page at this offset from the start of the chunk. */
static inline _Atomic unsigned char *page_mark(const struct chunk *chunk, size_t offset) {
  return (_Atomic unsigned char *)(chunk + 1) + chunk->payload_size -
         page_map_size(chunk->payload_size) + offset / PROFILE_ALIGNMENT;
}

static inline bool is_hole(const struct chunk *chunk, size_t offset) {
  return chunk->kind == CHUNK_PAGED_COUNTS && !*page_mark(chunk, offset);
}

static inline size_t offset_of_slot(size_t slot) {
  return sizeof(struct chunk) + slot * sizeof(uint64_t);
}

static inline uint64_t value_of_slot(const struct chunk *chunk, size_t slot) {
  return is_hole(chunk, offset_of_slot(slot)) ? 0 : chunk->payload[slot];
}

#endif
