/* Turns the live data file on stdin into a seed for fuzz_live_chunks. */
#include "harness.h"

#include <stdio.h>

int main(void) {
  static _Alignas(struct chunk) char file[1 << 20];
  size_t size = fread(file, 1, sizeof file, stdin);
  for (size_t at = PROFILE_ALIGNMENT; at < size; at += PROFILE_ALIGNMENT) {
    const struct chunk *chunk = (const void *)(file + at);
    if (chunk->payload_size > UINT16_MAX || chunk->checksum != chunk_checksum(chunk))
      continue;
    const char *payload = (const char *)(chunk + 1);
    size_t stored = chunk->payload_size;
    while (stored && !payload[stored - 1])
      stored--;
    struct packed_chunk packed = {chunk->kind, chunk->module, stored, chunk->payload_size - stored};
    fwrite(&packed, sizeof packed, 1, stdout);
    fwrite(payload, 1, stored, stdout);
  }
  return fflush(stdout) != 0;
}
