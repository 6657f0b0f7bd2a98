/* The text report's tables of scopes, and its notes on what their times mean. */
#include "shared/render/text.h"

#include <errno.h>
#include <string.h>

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

void write_scopes(struct sink *sink, const struct table *scopes,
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
