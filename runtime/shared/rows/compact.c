#include "shared/rows/compact.h"

#include "shared/rows/packing.h"
#include "shared/rows/row_kind.h"

#include <string.h>

enum { BUNDLE_ALIGNMENT = 8 };

struct chunk *take_bundled_chunk(struct span *rest) {
  struct chunk *chunk = (struct chunk *)rest->begin;
  size_t left = span_length(*rest) & -(size_t)BUNDLE_ALIGNMENT;
  if (left < sizeof *chunk || chunk->payload_size > left - sizeof *chunk)
    return NULL;
  rest->begin += chunk_span(chunk, BUNDLE_ALIGNMENT);
  return chunk;
}

/* Most slots are zero, so it looks at several at a time. These loads are not atomic: they only say
   where to look, and the caller reads the value. */
static size_t scan_slots(const struct chunk *counts, size_t slot, size_t end) {
  const uint64_t *slots = (const uint64_t *)(counts + 1);
  while (slot + 8 <= end &&
         !(slots[slot] | slots[slot + 1] | slots[slot + 2] | slots[slot + 3] | slots[slot + 4] |
           slots[slot + 5] | slots[slot + 6] | slots[slot + 7]))
    slot += 8;
  while (slot < end && !slots[slot])
    slot++;
  return slot;
}

size_t next_used_slot(const struct chunk *counts, size_t slot, size_t end) {
  while (slot < end) {
    size_t offset = offset_of_slot(slot);
    size_t page_end = slot + (PROFILE_ALIGNMENT - offset % PROFILE_ALIGNMENT) / sizeof(uint64_t);
    page_end = page_end < end ? page_end : end;
    slot = is_hole(counts, offset) ? page_end : scan_slots(counts, slot, page_end);
    if (slot < page_end)
      break;
  }
  return slot;
}

/* These return where the next chunk goes, or NULL if there is no room before `end`. */

static char *copy_chunk(char *out, const char *end, const struct chunk *chunk, size_t alignment) {
  if (chunk_span(chunk, alignment) > (size_t)(end - out))
    return NULL;
  memcpy(out, chunk, sizeof *chunk + chunk->payload_size);
  return out + chunk_span(chunk, alignment);
}

static char *put_sparse(char *out, const char *end, const struct chunk *dense, uint64_t resets) {
  size_t slot_count = slot_count_of(dense);
  size_t slot = next_used_slot(dense, 0, slot_count);
  if (slot == slot_count)
    return out;
  struct chunk *sparse = (struct chunk *)out;
  if ((size_t)(end - out) < sizeof *sparse + sizeof(struct sparse_payload))
    return NULL;
  struct sparse_payload *payload = (void *)(sparse + 1);
  unsigned char *next = payload->numbers;
  for (size_t from = 0; slot < slot_count; slot = next_used_slot(dense, from, slot_count)) {
    if ((end - (char *)next) / LONGEST_NUMBER < 2)
      return NULL;
    next = put_number(put_number(next, slot - from), add_counts(0, dense->payload[slot]));
    from = slot + 1;
  }
  payload->resets = resets;
  sparse->kind = is_dense_counts(dense) ? CHUNK_SPARSE_COUNTS : CHUNK_SPARSE_BASELINE;
  sparse->module = dense->module;
  sparse->payload_size = (size_t)((char *)next - (char *)payload);
  return out + chunk_span(sparse, BUNDLE_ALIGNMENT);
}

static char *put_bundle(char *out, const char *end, void *const *chunks, size_t count,
                        uint64_t resets) {
  struct chunk *bundle = (struct chunk *)out;
  out = out < end ? (char *)(bundle + 1) : NULL;
  for (size_t i = 0; out && i < count; i++) {
    const struct chunk *chunk = chunks[i];
    if (is_dense_counts(chunk) || chunk->kind == CHUNK_BASELINE)
      out = put_sparse(out, end, chunk, resets);
    else if (is_bundled(chunk))
      out = copy_chunk(out, end, chunk, BUNDLE_ALIGNMENT);
  }
  if (out) {
    bundle->kind = CHUNK_BUNDLE;
    bundle->payload_size = (size_t)(out - (char *)(bundle + 1));
    bundle->checksum = chunk_checksum(bundle);
  }
  return out;
}

bool profile_compact(struct compact_file *file, const struct profile_header *header,
                     void *const *chunks, size_t count, struct arena *arena) {
  size_t room = header->reserved_size / file->alignment * 2 / 3 * file->alignment;
  if (!room || !(file->bytes = arena_allocate(arena, room)))
    return false;
  struct profile_header *new_header = memcpy(file->bytes, header, sizeof *header);
  const char *end = file->bytes + room;
  char *out = file->bytes + file->alignment;
  new_header->completed_chunks = 1;
  for (size_t i = 0; out && i < count; i++)
    if (!is_bundled(chunks[i])) {
      out = copy_chunk(out, end, chunks[i], file->alignment);
      new_header->completed_chunks++;
    }
  file->bundle = (struct chunk *)out;
  if (!out || !put_bundle(out, end, chunks, count, header->resets))
    return false;
  file->size = (size_t)(out - file->bytes) + chunk_span(file->bundle, file->alignment);
  new_header->reserved_size = file->size;
  return true;
}
