#include "rates.h"

#include "base/cli.h"
#include "base/demangle.h"
#include "load/load.h"
#include "shared/base/hash.h"
#include "shared/render/text.h"

#include <stdlib.h>
#include <string.h>

/* A process on another host cannot be seen, so it counts as running. */
static void count_processes(struct sample *sample) {
  for (size_t i = 0; i < sample->snapshot.processes.count; i++) {
    const struct process_row *process = sample->snapshot.processes.rows[i];
    if (process->state == STATE_RUNNING || process->state == STATE_UNKNOWN)
      sample->running++;
    else if (process->state == STATE_DIED)
      sample->died++;
    else
      sample->finished++;
  }
}

static int differs(const void *left, const void *right) {
  const struct function_row *a = ((const struct rate_row *)left)->function;
  const struct function_row *b = ((const struct rate_row *)right)->function;
  return a->line != b->line || strcmp(a->symbol, b->symbol) != 0 || strcmp(a->file, b->file) != 0;
}

static void add_row(struct sample *sample, const struct sample *before, struct rate_row row) {
  const struct function_row *function = row.function;
  uint64_t hash = hash_string(hash_string(function->line, function->symbol), function->file);
  const struct rate_row *old = table_find(&before->rows, hash, &row, differs);
  uint64_t old_calls = old ? old->function->calls : 0;
  if (function->calls >= old_calls) {
    row.new_calls = sample->interval > 0 ? function->calls - old_calls : 0;
  } else {
    /* What is left came after the reset, unless it is another process's. */
    row.new_calls = sample->snapshot.processes.count == 1 ? function->calls : 0;
    sample->was_reset = true;
  }
  sample->calls = add_counts(sample->calls, function->calls);
  sample->new_calls = add_counts(sample->new_calls, row.new_calls);
  table_add(&sample->rows, &sample->snapshot.arena, hash, &row, sizeof row);
}

static void add_rows(struct sample *sample, const struct sample *before) {
  struct table *functions = &sample->snapshot.functions;
  size_t called = 0;
  while (called < functions->count && ((struct function_row *)functions->rows[called])->calls)
    called++;
  const char **labels =
      choose_labels(functions->rows, functions->count, called,
                    &(struct text_options){.signature = signature_of}, &sample->snapshot.arena);
  for (size_t i = 0; i < called; i++)
    add_row(sample, before, (struct rate_row){.function = functions->rows[i], .label = labels[i]});
  sample->was_reset |= sample->calls < before->calls;
}

bool sample_update(struct sample *sample, const char *run) {
  struct sample next = {.taken_at = seconds_now(), .was_reset = sample->was_reset};
  next.interval = sample->snapshot.processes.count ? next.taken_at - sample->taken_at : 0;
  next.problem = load_run_quietly(&next.snapshot, run);
  if (next.problem && !next.snapshot.processes.count) {
    free(sample->problem);
    sample->problem = next.problem;
    snapshot_free(&next.snapshot);
    return false;
  }
  snapshot_finish(&next.snapshot);
  count_processes(&next);
  add_rows(&next, sample);
  sample_free(sample);
  *sample = next;
  return true;
}

uint64_t sample_rate(const struct sample *sample, uint64_t new_calls) {
  double rate = sample->interval > 0 ? (double)new_calls / sample->interval + 0.5 : 0;
  return rate < (double)INT64_MAX ? (uint64_t)rate : INT64_MAX;
}

void sample_free(struct sample *sample) {
  snapshot_free(&sample->snapshot);
  free(sample->problem);
}
