/* Turns the live data file on stdin into a seed for fuzz_live_chunks. */
#include "harness.h"
#include "shared/rows/reader.h"

#include <stdio.h>

static void write_seed(const struct chunk *chunk) {
  const char *payload = (const char *)(chunk + 1);
  size_t stored = chunk->payload_size;
  while (stored && !payload[stored - 1])
    stored--;
  struct packed_chunk packed = {chunk->kind, chunk->module, stored, chunk->payload_size - stored};
  fwrite(&packed, sizeof packed, 1, stdout);
  fwrite(payload, 1, stored, stdout);
}

int main(void) {
  static _Alignas(struct chunk) char file[1 << 20];
  size_t size = fread(file, 1, sizeof file, stdin);
  struct arena arena = {0};
  struct chunk_list list = {0};
  profile_list_chunks(&list, file, size, &arena);
  for (size_t i = 0; i < list.count; i++)
    if (((const struct chunk *)list.chunks[i])->payload_size <= UINT16_MAX)
      write_seed(list.chunks[i]);
  arena_free(&arena);
  return fflush(stdout) != 0;
}
