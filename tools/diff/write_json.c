/* A comparison as JSON. */
#include "changes.h"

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

static void write_json_range(struct json *object, const struct amounts *amounts) {
  if (!is_unstable(amounts))
    return;
  json_flag(object, "unstable", true);
  json_whole(object, "old_least", amounts->range.least);
  json_whole(object, "old_most", amounts->range.most);
}

static void write_json_change(struct sink *sink, const struct figure *figure,
                              const struct change *change) {
  const struct row_kind *kind = figure->kind;
  struct json object = JSON_OBJECT(sink);
  json_text(&object, "name", change->facts.name);
  json_text(&object, "symbol", change->facts.symbol);
  json_text(&object, "file", change->facts.file);
  json_whole(&object, "line", (int64_t)change->facts.line);
  if (kind->family.type)
    json_text(&object, key_of(kind, kind->family), change->facts.family);
  if (kind->unit.type)
    json_text(&object, "unit", change->facts.unit);
  json_text(&object, "status", status_of(change));
  json_whole(&object, "old", raw_amount(change->amounts.before, change->old_overhead));
  json_whole(&object, "new", raw_amount(change->amounts.after, change->new_overhead));
  write_json_range(&object, &change->amounts);
  if (change->section == SECTION_TOO_SMALL)
    json_flag(&object, "too_small_to_rank", true);
  if (kind == &scopes_kind) {
    json_whole(&object, "old_overhead", (int64_t)change->old_overhead);
    json_whole(&object, "new_overhead", (int64_t)change->new_overhead);
  }
  if (kind->exact.type || (kind == &scopes_kind && !change->exact))
    json_flag(&object, "exact", change->exact);
  if (figure->metric)
    json_flag(&object, "above", change->above);
  if (kind == &edges_kind)
    write_json_caller(&object, latest_row(change->rows));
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

static void write_json_amounts(struct json *object, const char *key, const struct amounts *amounts,
                               bool has_above, bool above) {
  struct json figure = JSON_OBJECT(json_item(object, key));
  json_whole(&figure, "old", amounts->before);
  json_whole(&figure, "new", amounts->after);
  write_json_range(&figure, amounts);
  if (has_above)
    json_flag(&figure, "above", above);
  json_end(&figure);
}

void write_json_total(struct json *object, const struct comparison *comparison,
                      const struct change_list *list) {
  const struct amounts *total = &list->tally.total;
  write_json_amounts(object, "total", total, true, fails(comparison, list->figure.metric, total));
}

static void write_json_list(struct json *document, const struct change_list *list,
                            size_t most_rows) {
  struct json lines = JSON_LINES(json_item(document, list->figure.list));
  for (size_t first = 0, end; first < list->count; first = end) {
    end = end_of_table(list, first);
    for (size_t i = first; i < end && (!most_rows || i - first < most_rows); i++)
      write_json_change(json_item(&lines, NULL), &list->figure, &list->changes[i]);
  }
  json_end(&lines);
}

void write_changes_json(struct sink *sink, const struct comparison *comparison, size_t most_rows) {
  static const char *const heap_keys[HEAP_FIGURE_COUNT] = {"heap_peak", "heap_total"};
  struct json document = JSON_DOCUMENT(sink);
  json_text(&document, "format", "instr-diff");
  json_whole(&document, "version", 1);
  json_flag(&document, "failed", comparison->no_verdict || comparison_fails(comparison));
  if (comparison->limit.text)
    write_verdict_json(&document, comparison);
  json_whole(&document, "old_runs", (int64_t)comparison->old_count);
  json_whole(&document, "unstable", (int64_t)comparison->unstable_rows);
  write_json_partial(&document, "old_memory_partial", &comparison->runs[0]->processes);
  write_json_partial(&document, "new_memory_partial", &new_run_of(comparison)->processes);
  json_flag(&document, "clocks_differ", comparison->clocks_differ);
  json_whole(&document, "edges_left_out", (int64_t)comparison->edges_left_out);
  write_json_total(&document, comparison, &comparison->lists[0]);
  for (size_t i = 0; shows_heap(comparison) && i < HEAP_FIGURE_COUNT; i++)
    write_json_amounts(&document, heap_keys[i], &comparison->heap[i], comparison->limit.text,
                       fails(comparison, METRIC_MEMORY, &comparison->heap[i]));
  for (size_t i = 0; i < comparison->list_count; i++)
    write_json_list(&document, &comparison->lists[i], most_rows);
  json_end(&document);
  sink_text(sink, "\n");
}
