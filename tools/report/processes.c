/* The processes side by side. */
#include "views.h"

#include <stdlib.h>

struct process_line {
  struct process_row process; /* the first, if there are several */
  size_t process_count;
  size_t position;
  uint64_t calls;
  const char *most_called;
  bool is_partial;
};

void process_list_add(struct process_list *list, const struct snapshot *part) {
  if (!part->processes.count)
    return;
  struct process_line line = {.process = *(const struct process_row *)part->processes.rows[0],
                              .process_count = part->processes.count,
                              .position = list->count,
                              .calls = total_calls(&part->functions)};
  for (size_t i = 1; i < part->processes.count; i++) {
    const struct process_row *other = part->processes.rows[i];
    if (!other->finished && (line.process.finished || other->state > line.process.state))
      line.process.state = other->state;
    line.process.finished &= other->finished;
    line.process.complete &= other->complete;
    line.process.heap_followed |= other->heap_followed;
    if (other->heap_peak > line.process.heap_peak)
      line.process.heap_peak = other->heap_peak;
  }
  for (size_t i = 0; i < part->processes.count; i++) {
    const struct process_row *row = part->processes.rows[i];
    if (*row->memory_partial) {
      line.is_partial = true;
      snapshot_add(&list->partial, &processes_kind, row);
    }
  }
  for (size_t i = 0; i < part->open_contexts.count; i++)
    snapshot_add(&list->partial, &open_contexts_kind, part->open_contexts.rows[i]);
  line.process.program = arena_string(&list->arena, line.process.program);
  line.process.host = arena_string(&list->arena, line.process.host);
  line.most_called = arena_string(
      &list->arena, line.calls ? facts_of(&functions_kind, part->functions.rows[0]).name : "");
  list->lines = make_room(list->lines, list->count, sizeof *list->lines);
  list->lines[list->count++] = line;
  list->process_count += line.process_count;
  list->calls = add_counts(list->calls, line.calls);
}

static struct facts line_facts(const struct process_line *line) {
  return (struct facts){.name = line->process.program, .file = "", .calls = line->calls};
}

static int line_order(const void *left, const void *right, void *key) {
  const struct process_line *first = left;
  const struct process_line *second = right;
  struct facts a = line_facts(first);
  struct facts b = line_facts(second);
  int order = compare_facts(&a, &b, *(enum sort_key *)key);
  return order ? order : COMPARE_NUMBERS(first->position, second->position);
}

void process_list_sort(struct process_list *list, enum sort_key key) {
  key = key == SORT_NAME ? key : SORT_CALLS;
  if (list->count)
    qsort_r(list->lines, list->count, sizeof *list->lines, line_order, &key);
}

void process_list_free(struct process_list *list) {
  arena_free(&list->arena);
  snapshot_free(&list->partial);
  free(list->lines);
}

static void fill_process(struct columns *columns, const void *context, size_t index) {
  const struct process_list *list = context;
  const struct process_line *line = &list->lines[index];
  cell_count(columns, line->calls);
  cell_share(columns, line->calls, list->calls);
  if (line->process.heap_followed)
    cell_amount(columns, "", line->process.heap_peak, "bytes");
  else
    cell_text(columns, "");
  if (line->process_count == 1) {
    cell_signed(columns, (int64_t)line->process.pid);
    cell_text(columns, line->process.host);
    cell_text(columns, line->process.program);
  } else {
    char *merged = format_text("(%zu merged)", line->process_count);
    cell_text(columns, "-");
    cell_text(columns, "-");
    cell_text(columns, merged);
    free(merged);
  }
  cell_text(columns, !line->process.complete   ? "incomplete"
                     : !line->process.finished ? process_states[line->process.state]
                     : line->is_partial        ? "partial"
                                               : "");
  cell_text(columns, line->most_called);
}

void write_process_list(struct sink *sink, const struct page *page, const void *context) {
  const struct process_list *list = context;
  sink_text(sink, "instr report: ");
  write_counted(sink, list->process_count, "process");
  sink_text(sink, "\n");
  write_partial_memory(sink, &list->partial.processes, "");
  write_open_contexts(sink, &list->partial.open_contexts, &page->options);
  start_title(sink, "Processes: ", &page->options);
  write_counted(sink, list->calls, "call");
  end_title(sink, &page->options);
  write_table(sink,
              &(struct text_table){"process",
                                   "calls share heap-peak pid host program state most-called",
                                   ">%>>nn<n", list->count, fill_process, list},
              &page->options);
}
