#include "../planted.h"

#include <bzlib.h>

static int round_trip(int small) {
  char text[] = "abracadabra";
  char packed[256];
  unsigned text_size = sizeof text;
  unsigned packed_size = sizeof packed;
  return BZ2_bzBuffToBuffCompress(packed, &packed_size, text, text_size, 1, 0, 0) == BZ_OK &&
         BZ2_bzBuffToBuffDecompress(text, &text_size, packed, packed_size, small, 0) == BZ_OK;
}

static int fast(void) { return round_trip(0); }

static int small(void) { return round_trip(1); }

// Nothing is read or written, so stdio allocates no buffer.
static int streams(void) {
  int error = BZ_OK;
  BZFILE *file = BZ2_bzWriteOpen(&error, stdout, 1, 0, 0);
  if (!file)
    return 0;
  BZ2_bzWriteClose(&error, file, 1, NULL, NULL);
  file = BZ2_bzReadOpen(&error, stdin, 0, 0, NULL, 0);
  if (!file)
    return 0;
  BZ2_bzReadClose(&error, file);
  return 1;
}

const struct workload workloads[] = {
    {"fast", fast}, {"small", small}, {"streams", streams}, {NULL, NULL}};
