/* A whole live data file: its header, and the search for its chunks. */
#include "base/cli.h"
#include "harness.h"
#include "shared/rows/reader.h"

#include <stdlib.h>
#include <string.h>

static void repair_file(char *bytes, size_t size) {
  struct profile_header *header = (void *)bytes;
  if (size >= sizeof *header)
    header->checksum = header_checksum(header);
  for (size_t at = PROFILE_ALIGNMENT; at + sizeof(struct chunk) <= size; at += PROFILE_ALIGNMENT) {
    struct chunk *chunk = (void *)(bytes + at);
    /* A zero is left alone, so that bad checksums are tried too. */
    if (chunk->checksum && chunk->payload_size <= size - at - sizeof *chunk)
      repair_chunk(chunk);
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *bytes = memcpy(allocate(size, 1), data, size);
  repair_file(bytes, size);
  struct snapshot snapshot = {0};
  struct profile_reader reader = {0};
  check_snapshot(&snapshot, !profile_read_file(&reader, &snapshot, bytes, size));
  profile_reader_clear(&reader);
  free(bytes);
  return 0;
}
