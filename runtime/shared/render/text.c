/* The text report. Processes, functions, edges and scopes have sections of their own. */
#include "shared/base/assertion.h"
#include "shared/render/text.h"

#include <errno.h>
#include <string.h>

enum {
  MOST_PROCESSES_NAMED = 10,
  MOST_PROCESSES_NAMED_IN_BRIEF = 4,
  MOST_EVENT_FILES_IN_BRIEF = 2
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

void write_part(struct sink *sink, uint64_t part, uint64_t whole, const char *noun) {
  sink_grouped(sink, part);
  sink_text(sink, " of ");
  write_counted(sink, whole, noun);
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
  start_title(sink, options->function_title ? options->function_title : "Functions: ", options);
  write_counted(sink, view.all_calls, "call");
  sink_text(sink, " to ");
  write_part(sink, called, functions->count, "function");
  end_title(sink, options);
  if (options->whole)
    view.all_calls = total_calls(&options->whole->functions);
  struct arena scratch = {0};
  view.labels = choose_labels(functions->rows, functions->count, rows_shown(called, options),
                              options, &scratch);
  if (scratch.failed)
    sink->error = ENOMEM;
  else
    write_table(sink,
                &(struct text_table){"function", "calls share function location", ">%np", called,
                                     fill_function, &view},
                options);
  arena_free(&scratch);
  if (any_inexact)
    sink_text(sink, INEXACT_NOTE);
}

static void write_event_files(struct sink *sink, const struct table *files,
                              const struct text_options *options) {
  for (size_t i = 0; i < files->count; i++) {
    if (options->most_rows && i == MOST_EVENT_FILES_IN_BRIEF) {
      sink_text(sink, "  and to ");
      write_counted(sink, files->count - i, "more file");
      sink_text(sink, "\n");
      return;
    }
    const struct event_file_row *row = files->rows[i];
    sink_text(sink, "  written to ");
    sink_printable(sink, path_below(row->path, options->base_folder));
    sink_text(sink, "\n");
  }
}

bool is_same_metric(const struct scope_row *left, const struct scope_row *right) {
  return strcmp(left->metric, right->metric) == 0 && strcmp(left->unit, right->unit) == 0 &&
         strcmp(left->clock, right->clock) == 0;
}

struct scope_row metric_total(const struct table *scopes, const struct scope_row *scope) {
  struct scope_row total = {.metric = scope->metric, .unit = scope->unit, .clock = scope->clock};
  for (size_t i = 0; i < scopes->count; i++) {
    const struct scope_row *row = scopes->rows[i];
    if (!is_same_metric(row, scope))
      continue;
    total.flat = add_counts(total.flat, row->flat);
    total.overhead = add_counts(total.overhead, row->overhead);
    total.overhead_left = add_counts(total.overhead_left, row->overhead_left);
    total.also_measured |= row->also_measured;
  }
  return total;
}

static void write_clock_note(struct sink *sink, const char *before, const struct scope_row *total) {
  bool is_wall = strcmp(total->clock, WALL_CLOCK) == 0;
  if (!*total->clock || (is_wall && !all_overhead(total)))
    return;
  sink_text(sink, before);
  sink_printable(sink, is_wall                                ? "Wall-clock"
                       : strcmp(total->clock, CPU_CLOCK) == 0 ? "CPU"
                                                              : total->clock);
  sink_text(sink, " time");
  if (total->overhead) {
    sink_text(sink, ", with ");
    sink_amount(sink, total->overhead, total->unit);
    sink_text(sink, " of measuring taken out");
  }
  if (total->overhead_left) {
    sink_text(sink, ", with about ");
    sink_amount(sink, total->overhead_left, total->unit);
    sink_text(sink, " of measuring left in, as a run is from an earlier instr");
  }
  sink_text(sink, ".\n");
}

void write_time_note(struct sink *sink, const char *before, const struct scope_row *total) {
  static const char *const others[] = {[ALSO_METRICS] = "other metrics",
                                       [ALSO_LOOPS] = "loops",
                                       [ALSO_METRICS | ALSO_LOOPS] = "other metrics and loops"};
  write_clock_note(sink, before, total);
  if (!total->also_measured)
    return;
  sink_text(sink, before);
  sink_text(sink, "Times include the cost of measuring ");
  sink_text(sink, others[total->also_measured]);
  sink_text(sink, ".\n");
}

void write_time_notes(struct sink *sink, const char *before, const struct table *scopes) {
  for (size_t i = 0; i < scopes->count; i++)
    if (!i || !is_same_metric(scopes->rows[i - 1], scopes->rows[i])) {
      struct scope_row total = metric_total(scopes, scopes->rows[i]);
      write_time_note(sink, before, &total);
    }
}

/* The scopes of one metric. */
struct scope_view {
  struct scope_row *const *rows;
  size_t count;
  const char **labels;
  const char *base_folder;
  struct scope_row total;
  uint64_t unplaced_calls;
  bool any_mostly_overhead;
};

static void fill_scope(struct columns *columns, const void *context, size_t index) {
  const struct scope_view *view = context;
  const struct scope_row *row = view->rows[index];
  cell_count(columns, row->calls);
  cell_amount(columns, "", row->accumulated, row->unit);
  cell_amount(columns, is_mostly_overhead(row) ? "*" : "", row->flat, row->unit);
  cell_share(columns, row->flat, view->total.flat);
  /* A scope that was open at a reset has an amount, but no call. */
  if (row->calls)
    cell_amount(columns, "", row->accumulated / row->calls, row->unit);
  else
    cell_text(columns, "-");
  cell_text(columns, view->labels[index]);
  cell_place(columns, path_below(row->file, view->base_folder), row->line);
}

static void write_metric(struct sink *sink, struct scope_view *view,
                         const struct text_options *options) {
  struct arena scratch = {0};
  view->labels = choose_labels((void *const *)view->rows, view->count,
                               rows_shown(view->count, options), options, &scratch);
  start_title(sink, "Scopes by ", options);
  sink_printable(sink, view->rows[0]->metric);
  sink_text(sink, ": ");
  sink_amount(sink, view->total.flat, view->rows[0]->unit);
  sink_text(sink, " in all");
  end_title(sink, options);
  if (view->labels)
    write_table(sink,
                &(struct text_table){"scope", "calls accumulated flat share mean scope location",
                                     ">>>%>np", view->count, fill_scope, view},
                options);
  else
    sink->error = ENOMEM;
  arena_free(&scratch);
  write_time_note(sink, "  ", &view->total);
  if (view->any_mostly_overhead)
    sink_text(sink, MOSTLY_OVERHEAD_NOTE);
  if (view->unplaced_calls) {
    sink_text(sink, "  The call tree was full, so ");
    sink_grouped(sink, view->unplaced_calls);
    sink_text(sink, " calls are folded into their parents there. These totals are whole.\n");
  }
}

static void write_scopes(struct sink *sink, const struct table *scopes,
                         const struct text_options *options) {
  struct scope_row *const *rows = (struct scope_row *const *)scopes->rows;
  for (size_t next = 0; next < scopes->count;) {
    struct scope_view view = {.rows = rows + next, .base_folder = options->base_folder};
    for (; next < scopes->count && is_same_metric(rows[next], view.rows[0]); next++, view.count++) {
      view.unplaced_calls = add_counts(view.unplaced_calls, rows[next]->unplaced_calls);
      if (view.count < rows_shown(scopes->count, options))
        view.any_mostly_overhead |= is_mostly_overhead(rows[next]);
    }
    view.total = metric_total(options->whole ? &options->whole->scopes : scopes, view.rows[0]);
    write_metric(sink, &view, options);
  }
}

/* The table of any other kind of row. */
struct field_view {
  const struct row_kind *kind;
  const char *base_folder;
  void **rows;
  const char **labels; /* NULL unless the rows belong to functions */
  const struct field *fields[MOST_COLUMNS];
  char alignment[MOST_COLUMNS + 1];
};

/* Columns come in this order, and within it in the order of their fields. */
enum column_group { FIGURES, CHOICES, TEXTS, PLACE, HISTOGRAMS, NOT_SHOWN };

static enum column_group group_of(const struct row_kind *kind, const struct field *field) {
  if (field->not_in & IN_TEXT || is_member(field, kind->symbol) || is_member(field, kind->line))
    return NOT_SHOWN;
  return is_member(field, kind->file)           ? PLACE
         : field->member.type == TYPE_CHOICE    ? CHOICES
         : field->member.type == TYPE_TEXT      ? TEXTS
         : field->member.type == TYPE_HISTOGRAM ? HISTOGRAMS
                                                : FIGURES;
}

/* Returns their headings. */
static const char *choose_columns(struct field_view *view, struct arena *arena) {
  static const char alignments[] = {COLUMN_RIGHT, COLUMN_LEFT, COLUMN_NAME, COLUMN_PLACE,
                                    COLUMN_PROSE};
  const char *headings = "";
  size_t count = 0;
  for (enum column_group group = 0; group < NOT_SHOWN; group++)
    FOR_EACH_FIELD (field, view->kind) {
      if (group_of(view->kind, field) != group)
        continue;
      ASSERT(count < MOST_COLUMNS);
      view->fields[count] = field;
      view->alignment[count++] = alignments[field->is_prose ? HISTOGRAMS : group];
      const char *heading = field->heading ? field->heading : field->key;
      headings = ARENA_JOIN(arena, headings, group == PLACE ? "location" : heading, " ");
    }
  return headings;
}

static void fill_fields(struct columns *columns, const void *context, size_t index) {
  const struct field_view *view = context;
  const void *row = view->rows[index];
  for (size_t i = 0; view->alignment[i]; i++) {
    const struct field *field = view->fields[i];
    const char *text = field_text(field, row);
    if (view->alignment[i] == COLUMN_PLACE) {
      cell_place(columns, path_below(text, view->base_folder), count_in(row, view->kind->line));
    } else if (view->labels && is_member(field, view->kind->name)) {
      cell_text(columns, view->labels[index]);
    } else if (text) {
      cell_text(columns, text);
    } else if (field->member.type == TYPE_HISTOGRAM) {
      char buffer[1024];
      struct sink histogram = sink_into(buffer, sizeof buffer);
      sink_histogram(&histogram, field_histogram(field, row));
      cell_text(columns, sink_string(&histogram));
    } else if (field->member.type == TYPE_COUNT && !is_exact(view->kind, row)) {
      cell_calls(columns, count_in(row, field->member), false);
    } else {
      cell_number(columns, field_number(field, row));
    }
  }
}

static const char **label_rows(const struct field_view *view, size_t count,
                               const struct text_options *options, struct arena *arena) {
  struct named_row *names = arena_allocate(arena, count * sizeof *names);
  void **rows = arena_allocate(arena, count * sizeof *rows);
  if (arena->failed)
    return NULL;
  for (size_t i = 0; i < count; i++) {
    names[i] = (struct named_row){text_in(view->rows[i], view->kind->name),
                                  text_in(view->rows[i], view->kind->symbol)};
    rows[i] = &names[i];
  }
  return choose_labels(rows, count, rows_shown(count, options), options, arena);
}

static void write_fields(struct sink *sink, const struct row_kind *kind, const struct table *table,
                         const struct text_options *options) {
  struct arena scratch = {0};
  struct field_view view = {.kind = kind,
                            .base_folder = options->base_folder,
                            .rows = arena_allocate(&scratch, table->count * sizeof *view.rows)};
  size_t count = 0;
  for (size_t i = 0; view.rows && i < table->count; i++)
    if (!kind->is_idle || !kind->is_idle(table->rows[i]))
      view.rows[count++] = table->rows[i];
  if (kind->symbol.type)
    view.labels = label_rows(&view, count, options, &scratch);
  const char *headings = choose_columns(&view, &scratch);
  start_title(sink, kind->title, options);
  end_title(sink, options);
  if (scratch.failed)
    sink->error = ENOMEM;
  else
    write_table(
        sink, &(struct text_table){kind->noun, headings, view.alignment, count, fill_fields, &view},
        options);
  bool are_exact = true;
  for (size_t i = 0; i < rows_shown(count, options); i++)
    are_exact &= is_exact(kind, view.rows[i]);
  sink_text(sink, are_exact ? "" : INEXACT_NOTE);
  arena_free(&scratch);
}

void report_text(struct sink *sink, const struct snapshot *snapshot,
                 const struct text_options *options) {
  ASSERT(snapshot->is_finished);
  for (size_t i = 0; i < ROW_KIND_COUNT; i++) {
    const struct row_kind *kind = row_kinds[i];
    const struct table *table = rows_of(snapshot, kind);
    bool has_files = kind == &events_kind && snapshot->event_files.count;
    if (kind == &processes_kind)
      write_processes(sink, table, options);
    else if (kind == &patterns_kind)
      write_unmatched_patterns(sink, snapshot, "");
    else if (kind == &functions_kind)
      (options->write_functions ? options->write_functions : write_functions)(sink, table, options);
    else if (kind == &edges_kind)
      write_edge_table(sink, snapshot, options);
    else if (kind == &scopes_kind)
      write_scopes(sink, table, options);
    else if (kind->noun && (table->count || has_files))
      write_fields(sink, kind, table, options);
    if (has_files)
      write_event_files(sink, &snapshot->event_files, options);
  }
}
