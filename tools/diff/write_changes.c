/* A comparison as text. */
#include "changes.h"

#include "base/demangle.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* One table of the text. */
struct change_view {
  const struct figure *figure;
  const struct change *changes;
  size_t count;
  bool has_ratios; /* in the place of percentages */
  const char *base_folder;
  const char **labels;
  const char **caller_labels; /* NULL unless the rows are edges */
};

/* The caller frees it. It is empty where there is nothing to be a percentage of. */
static char *percent_text(long double old_amount, long double new_amount) {
  long double percent = old_amount ? (new_amount - old_amount) * 100 / fabsl(old_amount) : 0;
  if (percent && fabsl(percent) < 0.05L)
    return format_text("%c<0.1%%", percent > 0 ? '+' : '-');
  return old_amount ? format_text("%+.1Lf%%", percent) : format_text("%s", "");
}

static char *ratio_text(long double old_amount, long double new_amount) {
  return old_amount ? format_text("%.2Lfx", new_amount / old_amount) : format_text("%s", "");
}

static void write_percent(struct sink *sink, int64_t old_amount, int64_t new_amount) {
  if (!old_amount || old_amount == new_amount)
    return;
  char *percent = percent_text(old_amount, new_amount);
  sink_text(sink, " (");
  sink_text(sink, percent);
  sink_text(sink, ")");
  free(percent);
}

static void cell_figure(struct columns *columns, const char *mark, long double amount,
                        const char *unit) {
  char *marks = format_text("%s%s", mark, amount < 0 ? "-" : "");
  cell_amount(columns, marks, (uint64_t)fabsl(amount), unit);
  free(marks);
}

const char *status_of(const struct change *change) {
  return is_unstable(&change->amounts) ? "unstable"
         : !change->rows.old_row       ? "new"
         : !change->rows.new_row       ? "vanished"
                                       : "changed";
}

static void cell_side(struct columns *columns, const struct change *change, const void *row,
                      int64_t amount) {
  if (row)
    cell_figure(columns, change->exact ? "" : "~", amount, change->facts.unit);
  else
    cell_text(columns, "-");
}

static void fill_change(struct columns *columns, const void *context, size_t index) {
  static const char *const marks[2][2] = {{"", "+"}, {"*", "*+"}};
  const struct change_view *view = context;
  const struct change *change = &view->changes[index];
  const struct amounts *amounts = &change->amounts;
  struct pair rows = change->rows;
  cell_side(columns, change, rows.old_row, amounts->range.least);
  if (is_unstable(amounts))
    cell_side(columns, change, rows.old_row, amounts->range.most);
  cell_side(columns, change, rows.new_row, amounts->after);
  long double before = nearest_old_amount(amounts);
  long double after = amounts->after;
  bool is_within_range = is_unstable(amounts) && before == after;
  if (is_within_range)
    cell_text(columns, "");
  else
    cell_figure(columns, marks[change->rough][after > before], after - before, change->facts.unit);
  char *growth = (view->has_ratios ? ratio_text : percent_text)(before, after);
  cell_text(columns, is_within_range                ? ""
                     : rows.old_row && rows.new_row ? growth
                     : rows.old_row                 ? "vanished"
                                                    : "new");
  free(growth);
  cell_text(columns, change->above ? "above" : "");
  cell_text(columns, change->facts.family);
  cell_text(columns, view->labels[index]);
  cell_place(columns, path_below(change->facts.file, view->base_folder), change->facts.line);
  if (view->caller_labels) {
    const struct edge_end *caller = &((const struct edge_row *)latest_row(rows))->caller;
    cell_text(columns, view->caller_labels[index]);
    cell_place(columns, path_below(caller->file, view->base_folder), caller->line);
  }
}

/* An overload may be the only one that changed, so every C++ name gets its signature. */
static const char *label_of(const struct facts *facts, struct arena *arena) {
  const char *signature = signature_of(facts->symbol, arena);
  return signature ? signature : facts->name;
}

static const char **label_callers(const struct change *changes, size_t shown,
                                  struct edge_notes *notes, struct arena *arena) {
  const char **labels = arena_allocate(arena, shown * sizeof *labels);
  for (size_t i = 0; i < shown; i++) {
    const struct edge_row *edge = latest_row(changes[i].rows);
    notes->unknown |= !has_caller(edge);
    labels[i] =
        has_caller(edge)
            ? label_of(&(struct facts){.name = edge->caller.name, .symbol = edge->caller.symbol},
                       arena)
            : UNKNOWN_CALLER_LABEL;
  }
  return labels;
}

static void write_rows(struct sink *sink, const struct change_view *view,
                       const struct text_options *options, struct arena *arena) {
  static const char *const subtitles[] = {[SECTION_MAIN] = "",
                                          [SECTION_TOO_SMALL] = ", new or too small to rank",
                                          [SECTION_UNSTABLE] = ", unstable among the old runs"};
  const struct row_kind *kind = view->figure->kind;
  enum section section = view->changes[0].section;
  bool has_range = section == SECTION_UNSTABLE;
  const char *headings =
      ARENA_JOIN(arena, has_range ? "least most new beyond " : "old new change ",
                 view->has_ratios ? "ratio" : "percent", " limit ",
                 kind->family.type ? key_of(kind, kind->family) : "group", " ",
                 view->caller_labels ? "function location caller" : kind->noun, " location");
  const char *alignment =
      ARENA_JOIN(arena, has_range ? ">" : "", ">>+><nnp", view->caller_labels ? "np" : "");
  start_title(sink, ARENA_JOIN(arena, kind->title, ": ", view->figure->heading, subtitles[section]),
              options);
  end_title(sink, options);
  write_table(
      sink,
      &(struct text_table){view->figure->noun, headings, alignment, view->count, fill_change, view},
      options);
}

static void write_view(struct sink *sink, const struct comparison *comparison,
                       struct change_view view, const struct text_options *options) {
  struct arena scratch = {0};
  size_t shown = rows_shown(view.count, options);
  struct edge_notes notes = {0};
  view.labels = arena_allocate(&scratch, shown * sizeof *view.labels);
  if (view.figure->kind == &edges_kind)
    view.caller_labels = label_callers(view.changes, shown, &notes, &scratch);
  bool any_inexact = false;
  bool any_rough = false;
  for (size_t i = 0; i < shown; i++) {
    view.labels[i] = label_of(&view.changes[i].facts, &scratch);
    any_inexact |= !view.changes[i].exact;
    any_rough |= view.changes[i].rough;
  }
  write_rows(sink, &view, options, &scratch);
  if (any_inexact)
    sink_text(sink, "  ~ not exact, so left out of the total and of any check\n");
  write_edge_notes(sink, notes);
  if (view.figure->kind == &scopes_kind && strcmp(view.changes[0].facts.family, "time") == 0) {
    write_time_notes(sink, "  Old: ", &comparison->runs[0]->scopes);
    write_time_notes(sink, "  New: ", &new_run_of(comparison)->scopes);
  }
  if (any_rough)
    sink_text(sink, MOSTLY_OVERHEAD_NOTE);
  arena_free(&scratch);
}

static void write_tables(struct sink *sink, const struct comparison *comparison,
                         const struct change_list *list, const struct text_options *options) {
  for (size_t first = 0, end; first < list->count; first = end) {
    struct change_view view = {.figure = &list->figure,
                               .changes = list->changes + first,
                               .has_ratios = comparison->sorts_by_growth,
                               .base_folder = options->base_folder};
    end = end_of_table(list, first);
    for (size_t i = first; i < end; i++)
      view.count += list->changes[i].is_in_text;
    if (view.count)
      write_view(sink, comparison, view, options);
  }
}

static void write_bytes(struct sink *sink, const char *before, int64_t bytes) {
  sink_text(sink, before);
  sink_amount(sink, (uint64_t)bytes, "bytes");
}

static void write_heap_figure(struct sink *sink, const struct comparison *comparison,
                              const char *label, const struct amounts *bytes) {
  if (!is_unstable(bytes) && bytes->before == bytes->after)
    return;
  sink_text(sink, label);
  if (is_unstable(bytes)) {
    write_bytes(sink, "unstable, between ", bytes->range.least);
    write_bytes(sink, " and ", bytes->range.most);
    write_bytes(sink, " in the old runs; now ", bytes->after);
  } else {
    write_bytes(sink, "from ", bytes->before);
    write_bytes(sink, " to ", bytes->after);
  }
  write_percent(sink, nearest_old_amount(bytes), bytes->after);
  sink_text(sink, fails(comparison, METRIC_MEMORY, bytes) ? ", above the limit\n" : "\n");
}

static void write_summary(struct sink *sink, const struct comparison *comparison) {
  const struct tally *functions = &comparison->lists[0].tally;
  sink_text(sink, "instr diff: from ");
  sink_grouped(sink, (uint64_t)functions->total.before);
  sink_text(sink, " to ");
  write_counted(sink, (uint64_t)functions->total.after,
                functions->unstable ? "stable call" : "call");
  write_percent(sink, functions->total.before, functions->total.after);
  sink_text(sink, "; ");
  write_counted(sink, functions->unchanged, "function");
  sink_text(sink, " unchanged");
  if (comparison->old_count > 1) {
    sink_text(sink, "; ");
    write_counted(sink, comparison->unstable_rows, "row");
    sink_text(sink, comparison->unstable_rows == 1 ? " differs among " : " differ among ");
    write_counted(sink, comparison->old_count, "old run");
  }
  sink_text(sink, "\n");
}

void write_changes(struct sink *sink, const struct page *page, const void *context) {
  const struct comparison *comparison = context;
  write_summary(sink, comparison);
  if (shows_heap(comparison)) {
    write_heap_figure(sink, comparison, "Heap peak: ", &comparison->heap[HEAP_PEAK]);
    write_heap_figure(sink, comparison, "Allocated: ", &comparison->heap[HEAP_TOTAL]);
  }
  write_partial_memory(sink, &comparison->runs[0]->processes, "Old run: ");
  write_partial_memory(sink, &new_run_of(comparison)->processes, "New run: ");
  for (size_t i = 0; i < comparison->list_count; i++)
    write_tables(sink, comparison, &comparison->lists[i], &page->options);
  if (comparison->edges_left_out) {
    sink_text(sink, "Not compared, since only one run has callers= for them: ");
    write_counted(sink, comparison->edges_left_out, "edge");
    sink_text(sink, ".\n");
  }
  if (comparison->clocks_differ)
    sink_text(sink, "Times are left out, since their clocks differ.\n");
  if (comparison->limit.text)
    write_verdict(sink, comparison, &page->options);
}
