#include "process/own_report.h"

#include "os/clock.h"
#include "shared/rows/reader.h"
#include "process/module.h"
#include "os/system.h"
#include "shared/render/report.h"

#include <errno.h>
#include <unistd.h>

/* A write of whole pages is cheaper for the kernel. */
enum { BUFFER_SIZE = 16 * 1024 };

static bool read_own_chunks(struct snapshot *snapshot) {
  struct profile_reader reader = {0};
  const char *problem = NULL;
  for (struct module *module = process->modules; !problem && module; module = module->next)
    problem = profile_learn_names(&reader, module->key, names_of(module));
  struct chunk_list list = {0};
  if (!problem && list_own_chunks(&list, &snapshot->arena))
    problem = profile_read_chunks(&reader, snapshot, store->header, STATE_RUNNING, list.chunks,
                                  list.count);
  profile_reader_clear(&reader);
  snapshot_finish(snapshot);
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
  struct sink sink = {
      .buffer = job->buffer, .capacity = BUFFER_SIZE, .drain = drain_to_file, .target = &file};
  if (!job->buffer)
    return ENOMEM;
  if (job->as_json)
    report_json(&sink, &job->snapshot);
  else
    report_text(&sink, &job->snapshot,
                &(struct text_options){.base_folder = store->folder.start_folder});
  return sink_flush(&sink);
}

static int write_report_file(struct report_job *job, const char *subfolder, const char *stem) {
  struct arena *scratch = &job->snapshot.arena;
  const char *name = ARENA_JOIN(scratch, stem, job->as_json ? ".json" : ".txt");
  int error = run_folder_put(
      &store->folder, &(struct new_file){subfolder, name, write_report, .context = job}, scratch);
  if (error && !store_is_borrowed() && !atomic_exchange(&store->complained, true))
    WARN("cannot write ", name, " in ", store->folder.path, subfolder ? "/" : "",
         subfolder ? subfolder : "", ": ", error_text(error),
         "; running on (instr report reads the counts from the live data)");
  return error;
}

int write_reports(const char *subfolder, const char *stem, unsigned choices) {
  store->header->elapsed = microseconds_now(CLOCK_MONOTONIC) - store->phase_started;
  if (!choices)
    return 0;
  struct report_job job = {0};
  ignore_program_calls();
  bool is_read = read_own_chunks(&job.snapshot);
  job.buffer = arena_allocate(&job.snapshot.arena, BUFFER_SIZE);
  int error = is_read ? 0 : ENOMEM;
  if (!error && stem && choices & REPORT_TEXT)
    error = write_report_file(&job, subfolder, stem);
  job.as_json = true;
  if (!error && stem && choices & REPORT_JSON)
    error = write_report_file(&job, subfolder, stem);
  job.as_json = false;
  if (is_read && choices & REPORT_STDERR && stderr_is_safe())
    write_report(STDERR_FILENO, &job);
  else if (is_read && choices & REPORT_STDERR)
    WARN("the report was not printed, since descriptor 2 is closed or may be a data file");
  notice_program_calls();
  snapshot_free(&job.snapshot);
  return error;
}
