/* A JSON report. */
#include "harness.h"
#include "load/load.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const char path[] = "input.json";
  write_whole_file(path, data, size);
  struct snapshot snapshot = {0};
  check_snapshot(&snapshot, load_run(&snapshot, path));
  return 0;
}
