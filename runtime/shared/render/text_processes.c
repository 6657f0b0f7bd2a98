/* The head of the text report: the processes, their states and their heaps. */
#include "shared/render/text.h"

#include <string.h>

enum {
  MOST_PROCESSES_NAMED = 10,
  MOST_PROCESSES_NAMED_IN_BRIEF = 4,
  MOST_THREADS_NAMED_IN_BRIEF = 8
};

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
  static const char *const states[STATE_COUNT] = {[STATE_UNKNOWN] =
                                                      ") did not finish, or is still running",
                                                  [STATE_FINISHED] = ")",
                                                  [STATE_LEFT_BY_EXIT_CALL] = ") left by _exit",
                                                  [STATE_LEFT_BY_EXEC] = ") left by exec",
                                                  [STATE_RUNNING] = ") is running",
                                                  [STATE_DIED] = ") did not finish: it died"};
  sink_text(sink, "  ");
  sink_printable(sink, row->program);
  sink_text(sink, " (pid ");
  sink_unsigned(sink, row->pid);
  sink_text(sink, " on ");
  sink_printable(sink, row->host);
  sink_text(sink, states[row->state]);
  if (row->state == STATE_DIED && *row->test) {
    sink_text(sink, " in test ");
    sink_printable(sink, row->test);
  }
  if (row->heap_followed) {
    sink_text(sink, ", heap peak ");
    sink_amount(sink, row->heap_peak, "bytes");
    sink_text(sink, ", ");
    sink_amount(sink, row->heap_total, "bytes");
    sink_text(sink, " allocated");
  }
  sink_text(sink, row->complete ? "\n" : "; some of its counts could not be saved\n");
}

static const struct process_row *with_highest_peak(const struct table *processes) {
  const struct process_row *highest = NULL;
  for (size_t i = 0; i < processes->count; i++) {
    const struct process_row *row = processes->rows[i];
    if (row->heap_followed && (!highest || row->heap_peak > highest->heap_peak))
      highest = row;
  }
  return highest;
}

/* For a run whose processes are too many to name. */
static void write_heap_of_all(struct sink *sink, const struct table *processes) {
  uint64_t total = 0;
  size_t count = 0;
  for (size_t i = 0; i < processes->count; i++) {
    const struct process_row *row = processes->rows[i];
    count += row->heap_followed;
    total = add_counts(total, row->heap_followed ? row->heap_total : 0);
  }
  if (count < 2)
    return;
  sink_text(sink, "  That is the highest heap peak of ");
  write_counted(sink, count, "process");
  sink_text(sink, ", which allocated ");
  sink_amount(sink, total, "bytes");
  sink_text(sink, " in all.\n");
}

void write_partial_memory(struct sink *sink, const struct table *processes, const char *prefix) {
  struct process_row *const *rows = (struct process_row *const *)processes->rows;
  for (const char *last = "";;) {
    const struct process_row *next = NULL;
    size_t count = 0;
    for (size_t i = 0; i < processes->count; i++) {
      if (strcmp(rows[i]->memory_partial, last) <= 0)
        continue;
      int order = next ? strcmp(rows[i]->memory_partial, next->memory_partial) : -1;
      next = order < 0 ? rows[i] : next;
      count = order < 0 ? 1 : count + !order;
    }
    if (!next)
      return;
    sink_text(sink, prefix);
    sink_text(sink, "Memory figures are partial in ");
    sink_printable(sink, next->program);
    if (count > 1) {
      sink_text(sink, " and ");
      write_counted(sink, count - 1, "other process");
    }
    sink_text(sink, ": ");
    sink_printable(sink, last = next->memory_partial);
    sink_text(sink, ".\n");
  }
}

static void write_messages(struct sink *sink, const struct process_row *row) {
  sink_printable(sink, row->program);
  sink_text(sink, " (pid ");
  sink_unsigned(sink, row->pid);
  sink_text(sink, ") said:\n");
  for (const char *line = row->messages; *line;) {
    const char *end = strchr(line, '\n') ? strchr(line, '\n') : strchr(line, '\0');
    sink_text(sink, "  ");
    sink_printable_span(sink, (struct span){line, end});
    sink_text(sink, "\n");
    line = end + (*end != '\0');
  }
}

static void write_state_note(struct sink *sink, size_t count, const char *note) {
  if (count) {
    write_counted(sink, count, "process");
    sink_text(sink, note);
  }
}

void write_processes(struct sink *sink, const struct table *processes,
                     const struct text_options *options) {
  sink_text(sink, "instr report: ");
  write_counted(sink, processes->count, "process");
  if (processes->count)
    write_start_times(sink, processes);
  sink_text(sink, "\n");
  size_t most_named = options->most_rows ? MOST_PROCESSES_NAMED_IN_BRIEF : MOST_PROCESSES_NAMED;
  size_t in_state[STATE_COUNT] = {0};
  size_t incomplete = 0;
  const struct process_row *highest = with_highest_peak(processes);
  for (size_t i = 0; i < processes->count; i++) {
    const struct process_row *row = processes->rows[i];
    in_state[row->state]++;
    incomplete += !row->complete;
    if (processes->count <= most_named || row == highest ||
        (row->state == STATE_DIED && in_state[STATE_DIED] <= most_named) ||
        (!row->complete && (incomplete <= most_named || !options->most_rows)))
      write_process(sink, row);
    if (row == highest && processes->count > most_named)
      write_heap_of_all(sink, processes);
  }
  for (size_t i = 0, shown = 0; i < processes->count; i++) {
    const struct process_row *row = processes->rows[i];
    if (*row->messages && (shown++ < most_named || !options->most_rows))
      write_messages(sink, row);
  }
  if (incomplete > most_named) {
    write_counted(sink, incomplete, "process");
    sink_text(sink, " could not save some counts.\n");
  }
  if (processes->count > most_named) {
    write_state_note(sink, in_state[STATE_LEFT_BY_EXEC], " left by exec.\n");
    write_state_note(sink, in_state[STATE_LEFT_BY_EXIT_CALL], " left by _exit.\n");
    write_state_note(sink, in_state[STATE_RUNNING], " still running.\n");
    write_state_note(sink, in_state[STATE_UNKNOWN],
                     " recorded no end, and cannot be seen from here.\n");
  }
  write_state_note(sink, in_state[STATE_DIED],
                   " did not finish: crashed or killed. The counts so far are included.\n");
  write_partial_memory(sink, processes, "");
}

static bool is_same_thread(const struct open_context_row *a, const struct open_context_row *b) {
  return a->pid == b->pid && a->thread == b->thread && strcmp(a->program, b->program) == 0;
}

static void write_thread(struct sink *sink, const struct open_context_row *row) {
  sink_text(sink, "  ");
  sink_printable(sink, row->program);
  sink_text(sink, " (pid ");
  sink_unsigned(sink, row->pid);
  sink_text(sink, row->thread == row->pid ? "), main thread" : "), thread ");
  if (row->thread != row->pid)
    sink_unsigned(sink, row->thread);
  sink_text(sink, ": ");
}

void write_open_contexts(struct sink *sink, const struct table *contexts,
                         const struct text_options *options) {
  struct open_context_row *const *rows = (struct open_context_row *const *)contexts->rows;
  size_t threads = 0;
  if (contexts->count)
    sink_text(sink, "Contexts that were open, outermost first:\n");
  for (size_t i = 0; i < contexts->count; i++) {
    bool is_first = !i || !is_same_thread(rows[i - 1], rows[i]);
    threads += is_first;
    if (options->most_rows && threads > MOST_THREADS_NAMED_IN_BRIEF)
      continue;
    if (is_first)
      write_thread(sink, rows[i]);
    sink_printable(sink, rows[i]->key);
    sink_text(sink, "=");
    sink_printable(sink, rows[i]->value);
    sink_text(sink, i + 1 < contexts->count && is_same_thread(rows[i], rows[i + 1]) ? ", " : "\n");
  }
  if (options->most_rows && threads > MOST_THREADS_NAMED_IN_BRIEF) {
    sink_text(sink, "  and in ");
    write_counted(sink, threads - MOST_THREADS_NAMED_IN_BRIEF, "more thread");
    sink_text(sink, ", which --all lists\n");
  }
}
