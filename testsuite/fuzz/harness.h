/* What the fuzz targets share. A broken promise aborts, as a sanitizer does. */
#ifndef INSTR_TESTSUITE_FUZZ_HARNESS_H
#define INSTR_TESTSUITE_FUZZ_HARNESS_H

#include "shared/rows/format.h"
#include "shared/rows/snapshot.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Replaces a file in the current folder. */
void write_whole_file(const char *path, const void *data, size_t size);

/* Sets the checksums of a chunk and of any entries in it, which no fuzzer could guess. */
void repair_chunk(struct chunk *chunk);

/* Refused input must have added nothing. Any other must give a text report that
   is safe for a terminal, and a JSON report that reads back. Frees the snapshot. */
void check_snapshot(struct snapshot *snapshot, bool accepted);

/* The input of fuzz_live_chunks is a run of these, each followed by the stored
   part of its payload. Without a file's padding, far more mutations do something. */
struct packed_chunk {
  uint8_t kind;
  uint8_t module;
  uint16_t stored;
  uint16_t zeros; /* that end the payload */
};

#endif
