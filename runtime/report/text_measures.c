/* The text report's counters, statistics, events, scopes and loops. */
#include "report/text_parts.h"

#include <errno.h>
#include <string.h>

enum { MOST_EVENT_FILES_IN_BRIEF = 2 };

static void write_section(struct sink *sink, const char *title, const struct text_table *table,
                          const struct text_options *options) {
  start_title(sink, title, options);
  end_title(sink, options);
  write_table(sink, table, options);
}

static void fill_counter(struct columns *columns, const void *counters, size_t index) {
  const struct counter_row *row = ((const struct table *)counters)->rows[index];
  cell_count(columns, row->hits);
  cell_count(columns, row->executed);
  cell_count(columns, row->hits - row->executed);
  cell_text(columns, row->spec);
}

static void fill_statistic(struct columns *columns, const void *statistics, size_t index) {
  const struct statistic_row *row = ((const struct table *)statistics)->rows[index];
  cell_number(columns, row->value);
  cell_text(columns, statistic_kind_name(row->kind));
  cell_text(columns, row->group);
  cell_text(columns, row->name);
  cell_text(columns, row->description);
}

static void fill_event(struct columns *columns, const void *events, size_t index) {
  const struct event_row *row = ((const struct table *)events)->rows[index];
  cell_count(columns, row->count);
  cell_number(columns, row->sum);
  cell_number(columns, row->min);
  cell_number(columns, row->max);
  cell_text(columns, row->name);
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

bool is_mostly_overhead(const struct scope_row *row) { return row->overhead > row->flat / 2; }

bool is_same_metric(const struct scope_row *left, const struct scope_row *right) {
  return strcmp(left->metric, right->metric) == 0 && strcmp(left->unit, right->unit) == 0;
}

uint64_t metric_total(const struct table *scopes, const struct scope_row *scope) {
  uint64_t total = 0;
  for (size_t i = 0; i < scopes->count; i++) {
    const struct scope_row *row = scopes->rows[i];
    total = add_counts(total, is_same_metric(row, scope) ? row->flat : 0);
  }
  return total;
}

/* The scopes of one metric. */
struct scope_view {
  struct scope_row *const *rows;
  size_t count;
  const char **labels;
  const char *base_folder;
  uint64_t total;
  uint64_t unplaced_calls;
  bool any_mostly_overhead;
};

static void fill_scope(struct columns *columns, const void *context, size_t index) {
  const struct scope_view *view = context;
  const struct scope_row *row = view->rows[index];
  cell_count(columns, row->calls);
  cell_amount(columns, "", row->accumulated, row->unit);
  cell_amount(columns, is_mostly_overhead(row) ? "*" : "", row->flat, row->unit);
  cell_share(columns, row->flat, view->total);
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
  if (options->whole)
    view->total = metric_total(&options->whole->scopes, view->rows[0]);
  start_title(sink, "Scopes by ", options);
  sink_printable(sink, view->rows[0]->metric);
  sink_text(sink, ": ");
  sink_amount(sink, view->total, view->rows[0]->unit);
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
  if (view->any_mostly_overhead)
    sink_text(sink, "  * the measuring itself is most of this figure\n");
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
      view.total = add_counts(view.total, rows[next]->flat);
      view.unplaced_calls = add_counts(view.unplaced_calls, rows[next]->unplaced_calls);
      if (view.count < rows_shown(scopes->count, options))
        view.any_mostly_overhead |= is_mostly_overhead(rows[next]);
    }
    write_metric(sink, &view, options);
  }
}

void sink_histogram(struct sink *sink, const struct loop_row *row) {
  const char *separator = "";
  for (size_t bucket = 0; bucket < LOOP_BUCKETS; bucket++) {
    if (!row->histogram[bucket])
      continue;
    uint64_t least = bucket ? UINT64_C(1) << (bucket - 1) : 0;
    sink_text(sink, separator);
    sink_unsigned(sink, least);
    if (least > 1) {
      sink_text(sink, "-");
      sink_unsigned(sink, 2 * least - 1);
    }
    sink_text(sink, ":");
    sink_unsigned(sink, row->histogram[bucket]);
    separator = " ";
  }
}

struct loop_view {
  const struct loop_row **reached;
  const char *base_folder;
};

static void fill_loop(struct columns *columns, const void *context, size_t index) {
  const struct loop_view *view = context;
  const struct loop_row *row = view->reached[index];
  cell_count(columns, row->entries);
  cell_count(columns, row->iterations);
  cell_count(columns, row->max);
  cell_text(columns, row->function);
  cell_place(columns, path_below(row->file, view->base_folder), row->line);
  char buffer[1024];
  struct sink histogram = sink_into(buffer, sizeof buffer);
  sink_histogram(&histogram, row);
  cell_text(columns, sink_string(&histogram));
}

static void write_loops(struct sink *sink, const struct table *loops,
                        const struct text_options *options) {
  struct arena scratch = {0};
  struct loop_view view = {arena_allocate(&scratch, loops->count * sizeof *view.reached),
                           options->base_folder};
  size_t count = 0;
  for (size_t i = 0; view.reached && i < loops->count; i++) {
    const struct loop_row *row = loops->rows[i];
    if (row->entries || row->iterations)
      view.reached[count++] = row;
  }
  if (!view.reached)
    sink->error = ENOMEM;
  write_section(sink, "Loops",
                &(struct text_table){"loop", "entries iterations max function location trips:runs",
                                     ">>>npt", count, fill_loop, &view},
                options);
  arena_free(&scratch);
}

void report_text_measures(struct sink *sink, const struct snapshot *snapshot,
                          const struct text_options *options) {
  if (snapshot->counters.count)
    write_section(sink, "Counters",
                  &(struct text_table){"counter", "hits executed skipped counter", ">>>n",
                                       snapshot->counters.count, fill_counter, &snapshot->counters},
                  options);
  if (snapshot->statistics.count)
    write_section(sink, "Statistics",
                  &(struct text_table){"statistic", "value kind group name description", "><nnt",
                                       snapshot->statistics.count, fill_statistic,
                                       &snapshot->statistics},
                  options);
  if (snapshot->events.count || snapshot->event_files.count)
    write_section(sink, "Events",
                  &(struct text_table){"event", "count sum min max event", ">>>>n",
                                       snapshot->events.count, fill_event, &snapshot->events},
                  options);
  write_event_files(sink, &snapshot->event_files, options);
  write_scopes(sink, &snapshot->scopes, options);
  if (snapshot->loops.count)
    write_loops(sink, &snapshot->loops, options);
}

void report_text(struct sink *sink, const struct snapshot *snapshot,
                 const struct text_options *options) {
  report_text_counts(sink, snapshot, options);
  report_text_measures(sink, snapshot, options);
}
