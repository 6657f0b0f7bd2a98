/* The reports that a process writes of itself. They are made from memory, so
   they are whole even if the live data file is not. */
#include "core/message.h"
#include "core/process.h"
#include "core/system.h"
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

bool read_own_chunks(struct snapshot *snapshot, profile_reader *read) {
  struct chunk_list list = {0};
  /* Other threads may be adding blocks meanwhile. */
  for (list_chunks(&list); list.count > list.capacity; list_chunks(&list)) {
    list.capacity = 2 * list.count;
    list.chunks = arena_allocate(&snapshot->arena, list.capacity * sizeof *list.chunks);
    if (!list.chunks)
      break;
  }
  const char *problem = snapshot->arena.failed
                            ? NULL
                            : read(snapshot, process->store.header, list.chunks, list.count);
  problem = snapshot->arena.failed ? error_text(ENOMEM) : problem;
  if (problem)
    WARN("cannot make the report: ", problem);
  return !problem;
}

struct report_job {
  struct snapshot snapshot;
  char *buffer;
  bool as_json;
};

static int write_report(long file, void *context) {
  const struct report_job *job = context;
  const struct written_measures *measures = &process->measures;
  const char *written = measures->bytes.bytes;
  struct sink sink = {
      .buffer = job->buffer, .capacity = BUFFER_SIZE, .drain = drain_to_file, .target = &file};
  if (!job->buffer)
    return ENOMEM;
  if (job->as_json) {
    report_json_counts(&sink, &job->snapshot);
    if (measures->json_size)
      sink_bytes(&sink, written + measures->text_size, measures->json_size);
    else
      sink_text(&sink, json_without_measures);
  } else {
    report_text_counts(&sink, &job->snapshot,
                       &(struct text_options){.base_folder = process->store.folder.start_folder});
    sink_bytes(&sink, written, measures->text_size);
  }
  return sink_flush(&sink);
}

static int write_report_file(struct report_job *job, const char *subfolder, const char *stem) {
  struct store *store = &process->store;
  struct arena *scratch = &job->snapshot.arena;
  const char *name = ARENA_JOIN(scratch, stem, job->as_json ? ".json" : ".txt");
  int error = run_folder_put(&store->folder, &(struct new_file){subfolder, name, write_report, job},
                             scratch);
  if (error && !store_is_guest(store) && !atomic_exchange(&store->complained, true))
    WARN("cannot write ", name, " in ", store->folder.path, subfolder ? "/" : "",
         subfolder ? subfolder : "", ": ", error_text(error),
         "; running on (instr report reads the counts from the live data)");
  return error;
}

int write_reports(const char *subfolder, const char *stem, unsigned choices) {
  process->store.header->elapsed = monotonic_microseconds() - process->store.phase_started;
  if (!choices)
    return 0;
  struct report_job job = {0};
  bool is_read = read_own_chunks(&job.snapshot, profile_read_counts);
  snapshot_finish_counts(&job.snapshot);
  job.buffer = arena_allocate(&job.snapshot.arena, BUFFER_SIZE);
  int error = is_read ? 0 : ENOMEM;
  if (!error && stem && choices & REPORT_TEXT)
    error = write_report_file(&job, subfolder, stem);
  job.as_json = true;
  if (!error && stem && choices & REPORT_JSON)
    error = write_report_file(&job, subfolder, stem);
  job.as_json = false;
  if (is_read && choices & REPORT_STDERR)
    write_report(STDERR_FILENO, &job);
  snapshot_free(&job.snapshot);
  return error;
}
