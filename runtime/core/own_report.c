/* The reports that a process writes of itself. They are made from memory, so
   they are whole even if the live data file is not. */
#include "core/message.h"
#include "core/process.h"
#include "core/system.h"
#include "profile/reader.h"
#include "report/report.h"

#include <errno.h>
#include <unistd.h>

enum { BUFFER_SIZE = 16000 };

struct chunk_list {
  void **chunks;
  size_t count;
  size_t capacity;
};

static void list_chain(struct chunk_list *list, struct chunk *chunk) {
  for (; chunk; chunk = chunk->older, list->count++)
    if (list->count < list->capacity)
      list->chunks[list->count] = chunk;
}

static void list_chunks(struct chunk_list *list) {
  list->count = 0;
  list_chain(list, process->ledger.newest);
  list_chain(list, process->tree_chunks);
  for (struct module *module = process->modules.first; module; module = module->next) {
    list_chain(list, module->description);
    list_chain(list, module->blocks.newest);
    list_chain(list, module->baseline);
  }
}

static const char *take_snapshot(struct snapshot *snapshot) {
  struct chunk_list list = {0};
  /* Other threads may be adding blocks meanwhile. */
  for (list_chunks(&list); list.count > list.capacity; list_chunks(&list)) {
    list.capacity = 2 * list.count;
    list.chunks = arena_allocate(&snapshot->arena, list.capacity * sizeof *list.chunks);
    if (!list.chunks)
      return error_text(ENOMEM);
  }
  const char *problem =
      profile_read_chunks(snapshot, process->store.header, list.chunks, list.count);
  snapshot_finish(snapshot);
  return snapshot->arena.failed ? error_text(ENOMEM) : problem;
}

struct report_job {
  struct snapshot *snapshot;
  bool as_json;
};

static int write_report(long file, void *context) {
  const struct report_job *job = context;
  struct sink sink = {.buffer = arena_allocate(&job->snapshot->arena, BUFFER_SIZE),
                      .capacity = BUFFER_SIZE,
                      .drain = drain_to_file,
                      .target = &file};
  if (!sink.buffer)
    return ENOMEM;
  if (job->as_json)
    report_json(&sink, job->snapshot);
  else
    report_text(&sink, job->snapshot,
                &(struct text_options){.base_folder = process->store.folder.start_folder});
  return sink_flush(&sink);
}

static int write_report_file(struct snapshot *snapshot, const char *stem, bool as_json) {
  const char *path = ARENA_JOIN(&snapshot->arena, stem, as_json ? ".json" : ".txt");
  int error = replace_file(path, write_report, &(struct report_job){snapshot, as_json});
  if (error)
    store_complain(path, error);
  return error;
}

int write_reports(const char *stem, unsigned choices) {
  process->store.header->elapsed = monotonic_microseconds() - process->store.phase_started;
  if (!choices)
    return 0;
  struct snapshot snapshot = {0};
  const char *problem = take_snapshot(&snapshot);
  int error = problem ? ENOMEM : 0;
  if (problem)
    WARN("cannot make the report: ", problem);
  ignore_program_calls();
  if (!error && stem && choices & REPORT_TEXT)
    error = write_report_file(&snapshot, stem, false);
  if (!error && stem && choices & REPORT_JSON)
    error = write_report_file(&snapshot, stem, true);
  if (!problem && choices & REPORT_STDERR)
    write_report(STDERR_FILENO, &(struct report_job){&snapshot, false});
  notice_program_calls();
  snapshot_free(&snapshot);
  return error;
}
