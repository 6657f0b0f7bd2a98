/* The text report's tables of scopes, and its notes on what their times mean. */
#include "shared/render/text.h"

#include <errno.h>
#include <string.h>

bool is_same_metric(const struct scope_row *left, const struct scope_row *right) {
  return strcmp(left->metric, right->metric) == 0 && strcmp(left->unit, right->unit) == 0 &&
         strcmp(left->clock, right->clock) == 0;
}

bool has_sleepers(const struct table *scopes) {
  bool any = false;
  for (size_t i = 0; i < scopes->count; i++)
    any |= ((const struct scope_row *)scopes->rows[i])->untimed_calls > 0;
  return any;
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
    total.untimed_calls = add_counts(total.untimed_calls, row->untimed_calls);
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

static void write_other_costs(struct sink *sink, const char *before, unsigned others) {
  static const char *const names[] = {"other metrics", "loops", "contexts and events"};
  sink_text(sink, before);
  sink_text(sink, "Times include the cost of measuring ");
  for (unsigned i = 0; i < sizeof names / sizeof *names; i++, others >>= 1)
    if (others & 1) {
      sink_text(sink, names[i]);
      sink_text(sink, others == 1 ? ".\n" : others == 3 && i == 0 ? " and " : ", ");
    }
}

void write_time_note(struct sink *sink, const char *before, const struct scope_row *total) {
  write_clock_note(sink, before, total);
  if (total->also_measured)
    write_other_costs(sink, before, total->also_measured);
  if (!total->untimed_calls)
    return;
  sink_text(sink, before);
  sink_text(sink, "Short functions slept through ");
  write_counted(sink, total->untimed_calls, "call");
  sink_text(sink, ", which are in no path. Their time is in their callers' flat time.\n");
}

const char *mark_of_accumulated(const struct scope_row *row) {
  return row->untimed_calls ? ">" : "";
}

/* The mark of a sleeper says more, so it takes the place of this one. */
static bool is_marked_rough(const struct scope_row *row) {
  return !row->untimed_calls && is_mostly_overhead(row);
}

const char *mark_of_flat(const struct scope_row *row) {
  return is_marked_rough(row) ? "*" : mark_of_accumulated(row);
}

void note_scope(struct scope_notes *notes, const struct scope_row *row) {
  notes->rough |= is_marked_rough(row);
  notes->slept |= row->untimed_calls > 0;
}

void write_scope_notes(struct sink *sink, struct scope_notes notes) {
  if (notes.rough)
    sink_text(sink, MOSTLY_OVERHEAD_NOTE);
  if (notes.slept)
    sink_text(sink,
              "  > at least: the function slept, and this is only of the calls that were timed\n");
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
  struct scope_notes notes;
};

static void fill_name(struct columns *columns, const struct scope_view *view, size_t index) {
  const struct scope_row *row = view->rows[index];
  cell_text(columns, view->labels[index]);
  cell_place(columns, path_below(row->file, view->base_folder), row->line);
}

static void fill_scope(struct columns *columns, const void *context, size_t index) {
  const struct scope_view *view = context;
  const struct scope_row *row = view->rows[index];
  cell_count(columns, row->calls);
  cell_amount(columns, mark_of_accumulated(row), row->accumulated, row->unit);
  cell_amount(columns, mark_of_flat(row), row->flat, row->unit);
  cell_share(columns, row->flat, view->total.flat);
  /* A scope that was open at a reset has an amount, but no call. */
  if (measured_calls(row))
    cell_amount(columns, "", row->accumulated / measured_calls(row), row->unit);
  else
    cell_text(columns, "-");
  fill_name(columns, view, index);
}

static void fill_sleeper(struct columns *columns, const void *context, size_t index) {
  const struct scope_view *view = context;
  cell_count(columns, view->rows[index]->calls);
  cell_count(columns, measured_calls(view->rows[index]));
  fill_name(columns, view, index);
}

static void write_rows(struct sink *sink, struct scope_view *view, const struct text_table *table,
                       const struct text_options *options) {
  struct arena scratch = {0};
  view->labels = choose_labels((void *const *)view->rows, view->count,
                               rows_shown(view->count, options), options, &scratch);
  if (view->labels)
    write_table(sink, table, options);
  else
    sink->error = ENOMEM;
  arena_free(&scratch);
}

/* Their figures are small, so the table of all scopes may well end before it comes to them. */
static void write_sleepers(struct sink *sink, const struct scope_view *all,
                           const struct text_options *options) {
  struct arena scratch = {0};
  struct table sleepers = {.rows = arena_allocate(&scratch, all->count * sizeof *sleepers.rows)};
  for (size_t i = 0; sleepers.rows && i < all->count; i++)
    if (all->rows[i]->untimed_calls)
      sleepers.rows[sleepers.count++] = all->rows[i];
  static const struct member most_calls_first[] = {
      {offsetof(struct scope_row, calls), TYPE_COUNT, true}, {0}};
  struct scope_view view = {(struct scope_row *const *)sleepers.rows, sleepers.count,
                            .base_folder = all->base_folder};
  if (scratch.failed || !sort_by_members(&sleepers, most_calls_first, scopes_kind.identity)) {
    sink->error = ENOMEM;
  } else if (view.count) {
    start_title(sink, "Slept, being too short to time: ", options);
    write_counted(sink, view.count, "scope");
    end_title(sink, options);
    write_rows(sink, &view,
               &(struct text_table){"scope", "calls timed scope location", ">>np", view.count,
                                    fill_sleeper, &view},
               options);
  }
  arena_free(&scratch);
}

static void write_metric(struct sink *sink, struct scope_view *view,
                         const struct text_options *options) {
  start_title(sink, "Scopes by ", options);
  sink_printable(sink, view->rows[0]->metric);
  sink_text(sink, ": ");
  sink_amount(sink, view->total.flat, view->rows[0]->unit);
  sink_text(sink, " in all");
  end_title(sink, options);
  write_rows(sink, view,
             &(struct text_table){"scope", "calls accumulated flat share mean scope location",
                                  ">>>%>np", view->count, fill_scope, view},
             options);
  write_time_note(sink, "  ", &view->total);
  write_scope_notes(sink, view->notes);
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
        note_scope(&view.notes, rows[next]);
    }
    view.total = metric_total(options->whole ? &options->whole->scopes : scopes, view.rows[0]);
    write_metric(sink, &view, options);
    write_sleepers(sink, &view, options);
  }
}
