#include "harness.h"

#include "base/cli.h"
#include "base/demangle.h"
#include "report/export.h"
#include "report/selection.h"
#include "load/load.h"
#include "shared/render/report.h"

#include <stdlib.h>

void write_whole_file(const char *path, const void *data, size_t size) {
  struct output output;
  sink_bytes(output_open(&output, path), data, size);
  output_close(&output);
}

void repair_chunk(struct chunk *chunk) {
  char *payload = (char *)(chunk + 1);
  for (size_t offset = 0;
       chunk->kind == CHUNK_LEDGER && chunk->payload_size - offset >= sizeof(struct entry);) {
    struct entry *entry = (void *)(payload + offset);
    size_t size = entry->size;
    if (size % sizeof(uint64_t) || size < entry_strings_offset(entry) ||
        size > chunk->payload_size - offset)
      break;
    entry->checksum = entry_checksum(entry, size);
    offset += size;
  }
  chunk->checksum = chunk_checksum(chunk);
}

static int expect_no_controls(void *unused, const char *bytes, size_t size) {
  (void)unused;
  for (size_t i = 0; i < size; i++)
    assert((unsigned char)bytes[i] >= ' ' || bytes[i] == '\n');
  return 0;
}

static void check_json_reads_back(const struct snapshot *snapshot) {
  static const char path[] = "written.json";
  struct output output;
  report_json(output_open(&output, path), snapshot);
  output_close(&output);
  struct snapshot again = {0};
  bool reads_back = load_run(&again, path);
  assert(reads_back && again.processes.count == snapshot->processes.count);
  snapshot_free(&again);
}

void check_snapshot(struct snapshot *snapshot, bool accepted) {
  assert(accepted || (!snapshot->processes.count && !snapshot->functions.count));
  if (accepted) {
    snapshot_finish(snapshot);
    char buffer[4096];
    struct sink text = {.buffer = buffer, .capacity = sizeof buffer, .drain = expect_no_controls};
    report_text(&text, snapshot,
                &(struct text_options){.base_folder = "/", .signature = signature_of});
    export_callgrind(&text, snapshot);
    export_folded(&text, snapshot);
    struct snapshot grouped = {0};
    select_rows(&grouped, snapshot, &(struct selection){.grouping = GROUP_BY_TEMPLATE});
    snapshot_finish(&grouped);
    struct report_lists lists = lists_of(&grouped);
    export_csv(&text, &lists);
    snapshot_free(&grouped);
    sink_flush(&text);
    check_json_reads_back(snapshot);
  }
  snapshot_free(snapshot);
}
