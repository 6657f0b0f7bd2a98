/* The text report's statistics, events, scopes and loops. */
#include "report/text_parts.h"

#include <errno.h>
#include <string.h>

static void fill_statistics(struct columns *columns, const void *context) {
  const struct table *statistics = context;
  cell_headings(columns, "value kind group name description");
  for (size_t i = 0; i < statistics->count; i++) {
    const struct statistic_row *row = statistics->rows[i];
    cell_number(columns, row->value);
    cell_text(columns, statistic_kind_name(row->kind));
    cell_text(columns, row->group);
    cell_text(columns, row->name);
    cell_text(columns, row->description);
  }
}

void write_statistics(struct sink *sink, const struct snapshot *snapshot) {
  if (!snapshot->statistics.count)
    return;
  sink_text(sink, "\nStatistics\n");
  write_columns(sink, "><<<<", fill_statistics, &snapshot->statistics);
}

static void fill_events(struct columns *columns, const void *context) {
  const struct table *events = context;
  cell_headings(columns, "count sum min max event");
  for (size_t i = 0; i < events->count; i++) {
    const struct event_row *row = events->rows[i];
    cell_count(columns, row->count);
    cell_number(columns, row->sum);
    cell_number(columns, row->min);
    cell_number(columns, row->max);
    cell_text(columns, row->name);
  }
}

void write_events(struct sink *sink, const struct snapshot *snapshot, const char *base_folder) {
  if (!snapshot->events.count && !snapshot->event_files.count)
    return;
  sink_text(sink, "\nEvents\n");
  if (snapshot->events.count)
    write_columns(sink, ">>>><", fill_events, &snapshot->events);
  for (size_t i = 0; i < snapshot->event_files.count; i++) {
    const struct event_file_row *row = snapshot->event_files.rows[i];
    sink_text(sink, "  written to ");
    sink_printable(sink, path_below(row->path, base_folder));
    sink_text(sink, "\n");
  }
}

bool is_mostly_overhead(const struct scope_row *row) { return row->overhead > row->flat / 2; }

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

static void fill_scopes(struct columns *columns, const void *context) {
  const struct scope_view *view = context;
  cell_headings(columns, "calls accumulated flat share mean scope location");
  for (size_t i = 0; i < view->count; i++) {
    const struct scope_row *row = view->rows[i];
    cell_count(columns, row->calls);
    cell_amount(columns, "", row->accumulated, row->unit);
    cell_amount(columns, is_mostly_overhead(row) ? "*" : "", row->flat, row->unit);
    cell_share(columns, row->flat, view->total);
    cell_amount(columns, "", row->accumulated / (row->calls ? row->calls : 1), row->unit);
    cell_text(columns, view->labels[i]);
    cell_place(columns, path_below(row->file, view->base_folder), row->line);
  }
}

static void write_metric(struct sink *sink, struct scope_view *view,
                         const struct text_options *options) {
  struct arena scratch = {0};
  view->labels =
      choose_labels((void *const *)view->rows, view->count, view->count, options, &scratch);
  sink_text(sink, "\nScopes by ");
  sink_printable(sink, view->rows[0]->metric);
  sink_text(sink, ": ");
  sink_amount(sink, view->total, view->rows[0]->unit);
  sink_text(sink, " in all\n");
  if (view->labels)
    write_columns(sink, ">>>>><<", fill_scopes, view);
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

void write_scopes(struct sink *sink, const struct snapshot *snapshot,
                  const struct text_options *options) {
  struct scope_row *const *rows = (struct scope_row *const *)snapshot->scopes.rows;
  for (size_t first = 0; first < snapshot->scopes.count;) {
    struct scope_view view = {.rows = rows + first, .base_folder = options->base_folder};
    for (; first < snapshot->scopes.count; first++, view.count++) {
      const struct scope_row *row = rows[first];
      if (strcmp(row->metric, view.rows[0]->metric) != 0 ||
          strcmp(row->unit, view.rows[0]->unit) != 0)
        break;
      view.total = add_counts(view.total, row->flat);
      view.unplaced_calls = add_counts(view.unplaced_calls, row->unplaced_calls);
      view.any_mostly_overhead |= is_mostly_overhead(row);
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
  const struct table *loops;
  const char *base_folder;
};

static void fill_loops(struct columns *columns, const void *context) {
  const struct loop_view *view = context;
  cell_headings(columns, "entries iterations max function location trips:runs");
  for (size_t i = 0; i < view->loops->count; i++) {
    const struct loop_row *row = view->loops->rows[i];
    if (!row->entries && !row->iterations)
      continue;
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
}

void write_loops(struct sink *sink, const struct snapshot *snapshot, const char *base_folder) {
  if (!snapshot->loops.count)
    return;
  sink_text(sink, "\nLoops\n");
  write_columns(sink, ">>><<<", fill_loops, &(struct loop_view){&snapshot->loops, base_folder});
}
