/* The chunks of a live data file. Each has an allocation of its own, so that ASan
   sees a read past its payload. */
#include "base/cli.h"
#include "harness.h"
#include "shared/rows/reader.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_CHUNKS = 32 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  void *chunks[MOST_CHUNKS];
  size_t count = 0;
  struct packed_chunk packed;
  for (const uint8_t *end = data + size; count < MOST_CHUNKS && data + sizeof packed <= end;) {
    memcpy(&packed, data, sizeof packed);
    data += sizeof packed;
    size_t stored = packed.stored < end - data ? packed.stored : (size_t)(end - data);
    struct chunk *chunk = allocate(1, sizeof *chunk + stored + packed.zeros);
    chunk->kind = (packed.kind + LAST_CHUNK_KIND - 1U) % LAST_CHUNK_KIND + 1;
    chunk->module = packed.module;
    chunk->payload_size = stored + packed.zeros;
    memcpy(chunk + 1, data, stored);
    data += stored;
    repair_chunk(chunk);
    chunks[count++] = chunk;
  }
  /* One reset, as in seed.c, or its trees would be stale. */
  struct profile_header header = {.program = "seed", .resets = 1};
  struct snapshot snapshot = {0};
  struct profile_reader reader = {0};
  check_snapshot(&snapshot,
                 !profile_read_chunks(&reader, &snapshot, &header, STATE_UNKNOWN, chunks, count));
  profile_reader_clear(&reader);
  while (count)
    free(chunks[--count]);
  return 0;
}
