#include "report/text_parts.h"

#include <errno.h>
#include <string.h>

enum { MOST_PROCESSES_NAMED = 10 };

static void write_counted(struct sink *sink, uint64_t count, const char *one, const char *many) {
  sink_grouped(sink, count);
  sink_text(sink, " ");
  sink_text(sink, count == 1 ? one : many);
}

static void write_start_times(struct sink *sink, const struct table *processes) {
  const struct process_row *first = processes->rows[0];
  const struct process_row *last = processes->rows[processes->count - 1];
  if (!first->started)
    return;
  sink_text(sink, ", started ");
  sink_date(sink, first->started, "Y-M-D h:m:s");
  if (last->started / 1000000 != first->started / 1000000) {
    sink_text(sink, " to ");
    sink_date(sink, last->started, "Y-M-D h:m:s");
  }
  sink_text(sink, " UTC");
}

static void write_process(struct sink *sink, const struct process_row *row) {
  sink_text(sink, "  ");
  sink_printable(sink, row->program);
  sink_text(sink, " (pid ");
  sink_unsigned(sink, row->pid);
  sink_text(sink, " on ");
  sink_printable(sink, row->host);
  sink_text(sink, row->finished ? ")" : ") did not finish");
  sink_text(sink, row->complete ? "\n" : "; some of its counts could not be saved\n");
}

static void write_processes(struct sink *sink, const struct table *processes) {
  sink_text(sink, "instr report: ");
  write_counted(sink, processes->count, "process", "processes");
  if (processes->count)
    write_start_times(sink, processes);
  sink_text(sink, "\n");
  bool name_all = processes->count <= MOST_PROCESSES_NAMED;
  size_t unfinished = 0;
  for (size_t i = 0; i < processes->count; i++) {
    const struct process_row *row = processes->rows[i];
    unfinished += !row->finished;
    if (name_all || !row->complete || (!row->finished && unfinished <= MOST_PROCESSES_NAMED))
      write_process(sink, row);
  }
  if (unfinished) {
    write_counted(sink, unfinished, "process", "processes");
    sink_text(sink, " did not finish: crashed, killed, still running, or left by _exit or exec.\n"
                    "The counts so far are included.\n");
  }
}

const char *path_below(const char *path, const char *folder) {
  size_t length = folder ? strlen(folder) : 0;
  bool below = length && strncmp(path, folder, length) == 0 && path[length] == '/';
  return below ? path + length + 1 : path;
}

struct function_view {
  const struct table *functions;
  const char *base_folder;
  const char **labels;
  size_t called; /* these rows come first */
  uint64_t calls;
  bool any_inexact;
};

static void fill_functions(struct columns *columns, const void *context) {
  const struct function_view *view = context;
  cell_headings(columns, "calls share function location");
  for (size_t i = 0; i < view->called; i++) {
    const struct function_row *row = view->functions->rows[i];
    char buffer[32];
    struct sink calls = sink_into(buffer, sizeof buffer);
    sink_grouped(&calls, row->calls);
    cell_pair(columns, row->exact ? "" : "~", sink_string(&calls));
    cell_share(columns, row->calls, view->calls);
    cell_text(columns, view->labels[i]);
    cell_place(columns, path_below(row->file, view->base_folder), row->line);
  }
}

static void write_functions(struct sink *sink, const struct table *functions,
                            const struct text_options *options) {
  struct function_view view = {.functions = functions, .base_folder = options->base_folder};
  for (; view.called < functions->count; view.called++) {
    const struct function_row *row = functions->rows[view.called];
    if (!row->calls)
      break;
    view.calls = add_counts(view.calls, row->calls);
    view.any_inexact |= !row->exact;
  }
  sink_text(sink, "\nFunctions: ");
  write_counted(sink, view.calls, "call to ", "calls to ");
  sink_grouped(sink, view.called);
  sink_text(sink, " of ");
  write_counted(sink, functions->count, "function\n", "functions\n");
  struct arena scratch = {0};
  view.labels = choose_labels(functions->rows, functions->count, view.called, options, &scratch);
  if (!view.labels)
    sink->error = ENOMEM;
  else if (view.called)
    write_columns(sink, ">><<", fill_functions, &view);
  arena_free(&scratch);
  if (view.any_inexact)
    sink_text(sink, "  ~ not exact: the compiler may remove calls of const, pure, constexpr and "
                    "built-in functions\n");
}

static void fill_counters(struct columns *columns, const void *context) {
  const struct table *counters = context;
  cell_headings(columns, "hits executed skipped counter");
  for (size_t i = 0; i < counters->count; i++) {
    const struct counter_row *row = counters->rows[i];
    cell_count(columns, row->hits);
    cell_count(columns, row->executed);
    cell_count(columns, row->hits - row->executed);
    cell_text(columns, row->spec);
  }
}

void report_text(struct sink *sink, const struct snapshot *snapshot,
                 const struct text_options *options) {
  write_processes(sink, &snapshot->processes);
  write_functions(sink, &snapshot->functions, options);
  if (snapshot->counters.count) {
    sink_text(sink, "\nCounters\n");
    write_columns(sink, ">>><", fill_counters, &snapshot->counters);
  }
  write_statistics(sink, snapshot);
  write_events(sink, snapshot, options->base_folder);
  write_scopes(sink, snapshot, options);
  write_loops(sink, snapshot, options->base_folder);
}
