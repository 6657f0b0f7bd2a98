/* The second half of each report: all but the processes and functions.

   The last copy of the runtime to close writes the reports, and may not have this code.
   So the last that does have it leaves its half in memory. Nothing is measured after. */
#include "core/process.h"
#include "core/system.h"
#include "report/report.h"

#include <errno.h>
#include <string.h>

/* Loops need nothing else from the runtime, so their objects name this. */
EXPORTED const char ABI_LOOPS = 0;

static int drain_to_memory(void *used_so_far, const char *bytes, size_t size) {
  size_t *used = used_so_far;
  if (!buffer_reserve(&process->measures.bytes, *used + size))
    return ENOMEM;
  memcpy((char *)process->measures.bytes.bytes + *used, bytes, size);
  *used += size;
  return 0;
}

static void write_both_forms(const struct snapshot *snapshot) {
  char buffer[1024];
  size_t used = 0;
  struct sink sink = {
      .buffer = buffer, .capacity = sizeof buffer, .drain = drain_to_memory, .target = &used};
  report_text_measures(&sink, snapshot,
                       &(struct text_options){.base_folder = process->store.folder.start_folder});
  size_t text_size = used + sink.used;
  report_json_measures(&sink, snapshot);
  if (sink_flush(&sink) != 0)
    return;
  process->measures.text_size = text_size;
  process->measures.json_size = used - text_size;
}

void write_measures(void) {
  struct snapshot snapshot = {0};
  process->measures.text_size = process->measures.json_size = 0;
  ignore_program_calls();
  if (read_own_chunks(&snapshot, profile_read_measures)) {
    snapshot_finish(&snapshot);
    write_both_forms(&snapshot);
  }
  notice_program_calls();
  snapshot_free(&snapshot);
}

static void close_copy(void) {
  runtime_enter();
  if (--process->measures.writers == 0 && process->reports && process->pid == SYSTEM(getpid))
    write_measures();
  runtime_leave();
}

__attribute__((constructor(PRIORITY_MEASURES))) static void open_copy(void) {
  static struct feature feature = {.close = close_copy};
  runtime_enter();
  process->measures.writers++;
  feature_add(&feature);
  runtime_leave();
}
