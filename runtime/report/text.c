#include "report/text_parts.h"

#include <errno.h>
#include <string.h>

enum { MOST_PROCESSES_NAMED = 10, MOST_PROCESSES_NAMED_IN_BRIEF = 4 };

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

void write_processes(struct sink *sink, const struct table *processes,
                     const struct text_options *options) {
  sink_text(sink, "instr report: ");
  write_counted(sink, processes->count, "process");
  if (processes->count)
    write_start_times(sink, processes);
  sink_text(sink, "\n");
  size_t most_named = options->most_rows ? MOST_PROCESSES_NAMED_IN_BRIEF : MOST_PROCESSES_NAMED;
  size_t unfinished = 0;
  size_t incomplete = 0;
  for (size_t i = 0; i < processes->count; i++) {
    const struct process_row *row = processes->rows[i];
    unfinished += !row->finished;
    incomplete += !row->complete;
    if (processes->count <= most_named || (!row->finished && unfinished <= most_named) ||
        (!row->complete && (incomplete <= most_named || !options->most_rows)))
      write_process(sink, row);
  }
  if (incomplete > most_named) {
    write_counted(sink, incomplete, "process");
    sink_text(sink, " could not save some counts.\n");
  }
  if (unfinished) {
    write_counted(sink, unfinished, "process");
    sink_text(sink, " did not finish: crashed, killed, still running, or left by _exit or exec.\n"
                    "The counts so far are included.\n");
  }
}

const char *path_below(const char *path, const char *folder) {
  size_t length = folder ? strlen(folder) : 0;
  bool below = length && strncmp(path, folder, length) == 0 && path[length] == '/';
  return below ? path + length + 1 : path;
}

uint64_t total_calls(const struct table *functions) {
  uint64_t calls = 0;
  for (size_t i = 0; i < functions->count; i++)
    calls = add_counts(calls, ((const struct function_row *)functions->rows[i])->calls);
  return calls;
}

struct function_view {
  struct function_row *const *rows;
  const char *base_folder;
  const char **labels;
  uint64_t all_calls;
};

static void fill_function(struct columns *columns, const void *context, size_t index) {
  const struct function_view *view = context;
  const struct function_row *row = view->rows[index];
  cell_calls(columns, row->calls, row->exact);
  cell_share(columns, row->calls, view->all_calls);
  cell_text(columns, view->labels[index]);
  cell_place(columns, path_below(row->file, view->base_folder), row->line);
}

/* Those that were called come first. */
static void write_functions(struct sink *sink, const struct table *functions,
                            const struct text_options *options) {
  struct function_view view = {.rows = (struct function_row *const *)functions->rows,
                               .base_folder = options->base_folder};
  size_t called = 0;
  bool any_inexact = false;
  for (; called < functions->count && view.rows[called]->calls; called++) {
    view.all_calls = add_counts(view.all_calls, view.rows[called]->calls);
    any_inexact |= !view.rows[called]->exact && called < rows_shown(functions->count, options);
  }
  const char *noun = options->function_noun ? options->function_noun : "function";
  start_title(sink, options->function_title ? options->function_title : "Functions: ", options);
  write_counted(sink, view.all_calls, "call");
  sink_text(sink, " to ");
  sink_grouped(sink, called);
  sink_text(sink, " of ");
  write_counted(sink, functions->count, noun);
  end_title(sink, options);
  if (options->whole)
    view.all_calls = total_calls(&options->whole->functions);
  struct arena scratch = {0};
  const char *headings = ARENA_JOIN(&scratch, "calls share ", noun, " location");
  view.labels = choose_labels(functions->rows, functions->count, rows_shown(called, options),
                              options, &scratch);
  if (scratch.failed)
    sink->error = ENOMEM;
  else
    write_table(sink, &(struct text_table){noun, headings, ">%np", called, fill_function, &view},
                options);
  arena_free(&scratch);
  if (any_inexact)
    sink_text(sink, INEXACT_NOTE);
}

void report_text_counts(struct sink *sink, const struct snapshot *snapshot,
                        const struct text_options *options) {
  write_processes(sink, &snapshot->processes, options);
  write_functions(sink, &snapshot->functions, options);
}
