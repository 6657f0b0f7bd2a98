/* A comparison as text, and as JSON. */
#include "changes.h"

#include "base/demangle.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct change_view {
  const struct comparison *comparison;
  const struct change_list *list;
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

static void write_percent(struct sink *sink, uint64_t old_amount, uint64_t new_amount) {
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

static const struct edge_row *edge_of(const struct change *change) {
  return change->new_row ? change->new_row : change->old_row;
}

static void fill_change(struct columns *columns, const void *context, size_t index) {
  const struct change_view *view = context;
  const struct change *change = &view->list->changes[index];
  struct difference difference = difference_of(view->comparison, view->list->kind, change);
  const struct facts *facts = &difference.facts;
  const void *rows[] = {change->old_row, change->new_row};
  long double amounts[] = {difference.old_amount, difference.new_amount};
  for (size_t i = 0; i < 2; i++)
    if (rows[i])
      cell_figure(columns, difference.exact ? "" : "~", amounts[i], facts->unit);
    else
      cell_text(columns, "-");
  static const char *const marks[2][2] = {{"", "+"}, {"*", "*+"}};
  cell_figure(columns, marks[difference.rough][amounts[1] > amounts[0]], amounts[1] - amounts[0],
              facts->unit);
  char *percent = percent_text(amounts[0], amounts[1]);
  cell_text(columns, rows[0] && rows[1] ? percent : difference.status);
  free(percent);
  cell_text(columns, difference.above ? "above" : "");
  cell_text(columns, facts->family);
  cell_text(columns, view->labels[index]);
  cell_place(columns, path_below(facts->file, view->base_folder), facts->line);
  if (view->caller_labels) {
    const struct edge_end *caller = &edge_of(change)->caller;
    cell_text(columns, view->caller_labels[index]);
    cell_place(columns, path_below(caller->file, view->base_folder), caller->line);
  }
}

/* An overload may be the only one that changed, so every C++ name gets its signature. */
static const char *label_of(const struct facts *facts, struct arena *arena) {
  const char *signature = signature_of(facts->symbol, arena);
  return signature ? signature : facts->name;
}

static const char **label_callers(const struct change_list *list, size_t shown,
                                  struct edge_notes *notes, struct arena *arena) {
  const char **labels = arena_allocate(arena, shown * sizeof *labels);
  for (size_t i = 0; i < shown; i++) {
    const struct edge_row *edge = edge_of(&list->changes[i]);
    notes->unknown |= !has_caller(edge);
    labels[i] =
        has_caller(edge)
            ? label_of(&(struct facts){.name = edge->caller.name, .symbol = edge->caller.symbol},
                       arena)
            : UNKNOWN_CALLER_LABEL;
  }
  return labels;
}

static void write_change_list(struct sink *sink, const struct comparison *comparison,
                              const struct change_list *list, const struct text_options *options) {
  const struct row_kind *kind = list->kind;
  struct arena scratch = {0};
  size_t shown = rows_shown(list->count, options);
  bool are_edges = kind == &edges_kind;
  struct edge_notes notes = {0};
  struct change_view view = {comparison, list, options->base_folder,
                             arena_allocate(&scratch, shown * sizeof *view.labels),
                             are_edges ? label_callers(list, shown, &notes, &scratch) : NULL};
  bool any_inexact = false;
  bool any_rough = false;
  bool any_time = false;
  for (size_t i = 0; i < shown; i++) {
    struct difference difference = difference_of(comparison, list->kind, &list->changes[i]);
    view.labels[i] = label_of(&difference.facts, &scratch);
    any_inexact |= !difference.exact;
    any_rough |= difference.rough;
    any_time |= kind == &scopes_kind && strcmp(difference.facts.family, "time") == 0;
  }
  const char *family = kind->family.type ? key_of(kind, kind->family) : "group";
  const char *headings =
      ARENA_JOIN(&scratch, "old new change percent limit ", family, " ",
                 are_edges ? "function location caller" : kind->noun, " location");
  start_title(sink, kind->title, options);
  sink_text(sink, ": ");
  sink_text(sink, kind->amount_name ? kind->amount_name : key_of(kind, kind->amount));
  end_title(sink, options);
  write_table(sink,
              &(struct text_table){kind->noun, headings, are_edges ? ">>+><nnpnp" : ">>+><nnp",
                                   list->count, fill_change, &view},
              options);
  if (any_inexact)
    sink_text(sink, "  ~ not exact, so left out of the total and of any check\n");
  write_edge_notes(sink, notes);
  if (any_time) {
    write_time_notes(sink, "  Old: ", &comparison->old_run->scopes);
    write_time_notes(sink, "  New: ", &comparison->new_run->scopes);
  }
  if (any_rough)
    sink_text(sink, MOSTLY_OVERHEAD_NOTE);
  arena_free(&scratch);
}

static const char *metric_of(const struct change_list *list, size_t index) {
  const struct change *change = &list->changes[index];
  const void *row = change->new_row ? change->new_row : change->old_row;
  return list->kind == &scopes_kind ? ((const struct scope_row *)row)->metric : "";
}

/* Bytes cannot be ranked against nanoseconds, so each metric has a table. */
static void write_tables(struct sink *sink, const struct comparison *comparison,
                         const struct change_list *list, const struct text_options *options) {
  for (size_t first = 0, end = 0; first < list->count; first = end) {
    struct change_list part = {list->kind, list->changes + first, 0};
    for (; end < list->count && strcmp(metric_of(list, first), metric_of(list, end)) == 0; end++)
      part.count += difference_of(comparison, list->kind, &list->changes[end]).is_in_text;
    if (part.count)
      write_change_list(sink, comparison, &part, options);
  }
}

static void write_heap_figure(struct sink *sink, const char *label, uint64_t old_bytes,
                              uint64_t new_bytes) {
  if (old_bytes == new_bytes)
    return;
  sink_text(sink, label);
  sink_amount(sink, old_bytes, "bytes");
  sink_text(sink, " to ");
  sink_amount(sink, new_bytes, "bytes");
  write_percent(sink, old_bytes, new_bytes);
  sink_text(sink, "\n");
}

void write_changes(struct sink *sink, const struct page *page, const void *context) {
  const struct comparison *comparison = context;
  sink_text(sink, "instr diff: from ");
  sink_grouped(sink, comparison->old_calls);
  sink_text(sink, " to ");
  write_counted(sink, comparison->new_calls, "call");
  write_percent(sink, comparison->old_calls, comparison->new_calls);
  sink_text(sink, "; ");
  write_counted(sink, comparison->unchanged_functions, "function");
  sink_text(sink, " unchanged\n");
  if (comparison->compares_heap) {
    write_heap_figure(sink, "Heap peak: from ", comparison->old_heap.peak,
                      comparison->new_heap.peak);
    write_heap_figure(sink, "Allocated: from ", comparison->old_heap.total,
                      comparison->new_heap.total);
  }
  write_partial_memory(sink, &comparison->old_run->processes, "Old run: ");
  write_partial_memory(sink, &comparison->new_run->processes, "New run: ");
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

static int64_t raw_amount(int64_t amount, uint64_t overhead) {
  return overhead ? (int64_t)add_counts((uint64_t)amount, overhead) : amount;
}

static void write_json_caller(struct json *object, const struct edge_row *edge) {
  if (has_caller(edge))
    json_text(object, "caller", edge->caller.name);
  else
    sink_text(json_item(object, "caller"), "null");
  json_text(object, "callee", edge->callee.name);
  json_text(object, "caller_symbol", edge->caller.symbol);
  json_text(object, "caller_file", edge->caller.file);
  json_whole(object, "caller_line", (int64_t)edge->caller.line);
}

static void write_json_change(struct sink *sink, const struct comparison *comparison,
                              const struct row_kind *kind, const struct change *change) {
  struct difference difference = difference_of(comparison, kind, change);
  struct json object = JSON_OBJECT(sink);
  json_text(&object, "name", difference.facts.name);
  json_text(&object, "symbol", difference.facts.symbol);
  json_text(&object, "file", difference.facts.file);
  json_whole(&object, "line", (int64_t)difference.facts.line);
  if (kind->family.type)
    json_text(&object, key_of(kind, kind->family), difference.facts.family);
  if (kind->unit.type)
    json_text(&object, "unit", difference.facts.unit);
  json_text(&object, "status", difference.status);
  json_whole(&object, "old", raw_amount(difference.old_amount, difference.old_overhead));
  json_whole(&object, "new", raw_amount(difference.new_amount, difference.new_overhead));
  if (kind == &scopes_kind) {
    json_whole(&object, "old_overhead", (int64_t)difference.old_overhead);
    json_whole(&object, "new_overhead", (int64_t)difference.new_overhead);
  }
  if (kind->exact.type)
    json_flag(&object, "exact", difference.exact);
  if (kind == &functions_kind)
    json_flag(&object, "above", difference.above);
  if (kind == &edges_kind)
    write_json_caller(&object, edge_of(change));
  json_end(&object);
}

static void write_json_partial(struct json *document, const char *key,
                               const struct table *processes) {
  for (size_t i = 0; i < processes->count; i++) {
    const struct process_row *row = processes->rows[i];
    if (*row->memory_partial) {
      json_text(document, key, row->memory_partial);
      return;
    }
  }
}

static void write_json_pair(struct json *document, const char *key, uint64_t old_amount,
                            uint64_t new_amount) {
  struct json pair = JSON_OBJECT(json_item(document, key));
  json_whole(&pair, "old", (int64_t)old_amount);
  json_whole(&pair, "new", (int64_t)new_amount);
  json_end(&pair);
}

void write_changes_json(struct sink *sink, const struct comparison *comparison, size_t most_rows) {
  struct json document = JSON_DOCUMENT(sink);
  json_text(&document, "format", "instr-diff");
  json_whole(&document, "version", 1);
  json_flag(&document, "failed", comparison->no_verdict || comparison_fails(comparison));
  if (comparison->limit.text)
    write_verdict_json(&document, comparison);
  write_json_partial(&document, "old_memory_partial", &comparison->old_run->processes);
  write_json_partial(&document, "new_memory_partial", &comparison->new_run->processes);
  json_flag(&document, "clocks_differ", comparison->clocks_differ);
  json_whole(&document, "edges_left_out", (int64_t)comparison->edges_left_out);
  struct json total = JSON_OBJECT(json_item(&document, "total"));
  json_whole(&total, "old", (int64_t)comparison->old_calls);
  json_whole(&total, "new", (int64_t)comparison->new_calls);
  json_flag(&total, "above", comparison->total_is_above);
  json_end(&total);
  if (comparison->compares_heap) {
    write_json_pair(&document, "heap_peak", comparison->old_heap.peak, comparison->new_heap.peak);
    write_json_pair(&document, "heap_total", comparison->old_heap.total,
                    comparison->new_heap.total);
  }
  for (size_t k = 0; k < comparison->list_count; k++) {
    const struct change_list *list = &comparison->lists[k];
    struct json lines = JSON_LINES(json_item(&document, list->kind->list));
    for (size_t i = 0, first = 0; i < list->count; i++) {
      first = strcmp(metric_of(list, first), metric_of(list, i)) == 0 ? first : i;
      if (!most_rows || i - first < most_rows)
        write_json_change(json_item(&lines, NULL), comparison, list->kind, &list->changes[i]);
    }
    json_end(&lines);
  }
  json_end(&document);
  sink_text(sink, "\n");
}
