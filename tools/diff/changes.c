#include "changes.h"

#include "edges.h"
#include "report/shorten.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct candidate {
  const void *row; /* NULL once it is matched */
  const char *symbol;
  const char *family;
  const char *clock;
  const char *file;
  const char *tail; /* the part of `file` that is being compared */
  uint64_t line;
  uint64_t ordinal;
  bool is_new;
};

static int identity_order(const void *left, const void *right) {
  const struct candidate *a = left;
  const struct candidate *b = right;
  int order = strcmp(a->symbol, b->symbol);
  order = order ? order : strcmp(a->family, b->family);
  return order ? order : strcmp(a->clock, b->clock);
}

static int tail_order(const void *left, const void *right) {
  const struct candidate *a = left;
  const struct candidate *b = right;
  int order = strcmp(a->tail, b->tail);
  order = order ? order : COMPARE_NUMBERS(a->is_new, b->is_new);
  order = order ? order : strcmp(a->file, b->file);
  order = order ? order : COMPARE_NUMBERS(a->line, b->line);
  return order ? order : COMPARE_NUMBERS(a->ordinal, b->ordinal);
}

static const char *last_parts(const char *path, size_t parts) {
  const char *start = path + strlen(path);
  while (start > path && (start[-1] != '/' || --parts))
    start--;
  return start;
}

static size_t count_parts(const char *path) {
  size_t parts = 1;
  for (; *path; path++)
    parts += *path == '/';
  return parts;
}

static void pair(struct change_list *list, struct candidate *a, struct candidate *b) {
  list->changes[list->count++] =
      a->is_new ? (struct change){b->row, a->row} : (struct change){a->row, b->row};
  a->row = b->row = NULL;
}

/* Pairs those whose last `parts` agree. Returns how many are left, at the start. */
static size_t match_by_tail(struct change_list *list, struct candidate *group, size_t count,
                            size_t parts) {
  for (size_t i = 0; i < count; i++)
    group[i].tail = last_parts(group[i].file, parts);
  qsort(group, count, sizeof *group, tail_order);
  for (size_t first = 0, end = 0; first < count; first = end) {
    size_t olds = 0;
    for (; end < count && strcmp(group[first].tail, group[end].tail) == 0; end++)
      olds += !group[end].is_new;
    for (size_t i = 0; i < olds && first + olds + i < end; i++)
      pair(list, &group[first + i], &group[first + olds + i]);
  }
  size_t left = 0;
  for (size_t i = 0; i < count; i++)
    if (group[i].row)
      group[left++] = group[i];
  return left;
}

static void match_group(struct change_list *list, struct candidate *group, size_t count) {
  enum { MOST_PARTS_COMPARED = 64 };
  /* The only one of its name is the same thing, even in another file. */
  if (count == 2 && group[0].is_new != group[1].is_new) {
    pair(list, &group[0], &group[1]);
    return;
  }
  size_t parts = 0;
  for (size_t i = 0; count > 1 && i < count; i++)
    parts = count_parts(group[i].file) > parts ? count_parts(group[i].file) : parts;
  for (parts = parts < MOST_PARTS_COMPARED ? parts : MOST_PARTS_COMPARED; parts; parts--)
    count = match_by_tail(list, group, count, parts);
  for (size_t i = 0; i < count; i++)
    list->changes[list->count++] =
        group[i].is_new ? (struct change){NULL, group[i].row} : (struct change){group[i].row, NULL};
}

/* JSON spells out bytes that are not UTF-8, and a run folder does not. */
static const char *comparable(const char *text, struct arena *arena) {
  if (printable_width(span_of(text)) == strlen(text))
    return text;
  char *printable = printable_copy(text, "");
  const char *copy = arena_string(arena, printable);
  free(printable);
  return copy;
}

static const char *clock_of(const struct row_kind *kind, const void *row) {
  return kind == &scopes_kind ? ((const struct scope_row *)row)->clock : "";
}

static struct candidate candidate_of(const struct row_kind *kind, const void *row, bool is_new,
                                     struct edge_matching *edges, struct arena *arena) {
  struct facts facts = facts_of(kind, row);
  if (kind == &edges_kind)
    facts.symbol = edge_identity(edges, row, is_new);
  return (struct candidate){.row = row,
                            .symbol = comparable(facts.symbol, arena),
                            .family = comparable(facts.family, arena),
                            .clock = clock_of(kind, row),
                            .file = comparable(facts.file, arena),
                            .line = facts.line,
                            .ordinal = count_in(row, kind->ordinal),
                            .is_new = is_new};
}

/* Rows match by symbol. Where several share one, as static functions may, those whose paths
   end alike for the most folders go together, in the order of their lines. */
static struct change_list match_rows(const struct snapshot *old_run, const struct snapshot *new_run,
                                     const struct row_kind *kind, struct edge_matching *edges) {
  const struct table *olds = rows_of(old_run, kind);
  const struct table *news = rows_of(new_run, kind);
  size_t count = olds->count + news->count;
  struct arena scratch = {0};
  struct candidate *all = arena_allocate(&scratch, count * sizeof *all);
  for (size_t i = 0; i < olds->count; i++)
    all[i] = candidate_of(kind, olds->rows[i], false, edges, &scratch);
  for (size_t i = 0; i < news->count; i++)
    all[olds->count + i] = candidate_of(kind, news->rows[i], true, edges, &scratch);
  qsort(all, count, sizeof *all, identity_order);
  struct change_list list = {.kind = kind, .changes = allocate(count, sizeof *list.changes)};
  for (size_t first = 0, end = 0; first < count; first = end) {
    while (end < count && identity_order(&all[first], &all[end]) == 0)
      end++;
    match_group(&list, all + first, end - first);
  }
  arena_free(&scratch);
  return list;
}

static bool exceeds_percent(const struct limit *limit, uint64_t old_calls, uint64_t new_calls) {
  if (!limit->text || new_calls <= old_calls)
    return false;
  /* One rounding, as for the limit, so growth of just that much does not exceed it. */
  return !old_calls || (long double)(new_calls - old_calls) * 100 / old_calls > limit->percent;
}

static bool exceeds(const struct limit *limit, uint64_t old_calls, uint64_t new_calls) {
  return exceeds_percent(limit, old_calls, new_calls) &&
         new_calls - old_calls >= limit->least_growth;
}

struct difference difference_of(const struct comparison *comparison, const struct row_kind *kind,
                                const struct change *change) {
  struct facts missing = {.family = "", .exact = true};
  struct facts before = change->old_row ? facts_of(kind, change->old_row) : missing;
  struct facts after = change->new_row ? facts_of(kind, change->new_row) : missing;
  struct difference difference = {.facts = change->new_row ? after : before,
                                  .old_amount = before.amount,
                                  .new_amount = after.amount,
                                  .exact = before.exact && after.exact,
                                  .status = !change->old_row   ? "new"
                                            : !change->new_row ? "vanished"
                                                               : "changed"};
  difference.is_in_text =
      before.amount != after.amount ||
      (!(change->old_row && change->new_row) && (before.calls || after.calls || !kind->file.type));
  if (kind == &scopes_kind) {
    const struct scope_row *old_scope = change->old_row;
    const struct scope_row *new_scope = change->new_row;
    difference.old_overhead = old_scope ? old_scope->overhead : 0;
    difference.new_overhead = new_scope ? new_scope->overhead : 0;
    difference.rough = (old_scope && is_mostly_overhead(old_scope)) ||
                       (new_scope && is_mostly_overhead(new_scope));
  }
  /* A new function may be an old one renamed, so it counts only towards the total. */
  difference.above = kind == &functions_kind && difference.exact && change->old_row &&
                     exceeds(&comparison->limit, before.calls, after.calls);
  return difference;
}

static long double size_of(const struct difference *difference) {
  return fabsl((long double)difference->new_amount - difference->old_amount);
}

struct ranking {
  const struct comparison *comparison;
  const struct row_kind *kind;
};

static int change_order(const void *left, const void *right, void *context) {
  const struct ranking *ranking = context;
  struct difference a = difference_of(ranking->comparison, ranking->kind, left);
  struct difference b = difference_of(ranking->comparison, ranking->kind, right);
  int order = COMPARE_NUMBERS(b.above, a.above);
  if (!order && ranking->kind == &scopes_kind)
    order = strcmp(a.facts.family, b.facts.family);
  order = order ? order : COMPARE_NUMBERS(b.is_in_text, a.is_in_text);
  order = order ? order : COMPARE_NUMBERS(size_of(&b), size_of(&a));
  order = order ? order : compare_facts(&a.facts, &b.facts, SORT_NAME);
  return order ? order : compare_facts(&a.facts, &b.facts, SORT_FILE);
}

static bool was_called(const struct difference *difference) {
  return difference->old_amount || difference->new_amount;
}

static void note_coverage(struct comparison *comparison, const struct change *change,
                          const struct difference *difference) {
  struct coverage *coverage = &comparison->coverage;
  if (!difference->exact) {
    coverage->inexact += was_called(difference);
    return;
  }
  coverage->has_old_count |= change->old_row != NULL;
  coverage->has_new_count |= change->new_row != NULL;
  if (!change->old_row || !change->new_row) {
    *(change->old_row ? &coverage->only_old : &coverage->only_new) += was_called(difference);
    return;
  }
  coverage->compared++;
  coverage->below_least_growth +=
      !difference->above && exceeds_percent(&comparison->limit, (uint64_t)difference->old_amount,
                                            (uint64_t)difference->new_amount);
}

static void count_function(struct comparison *comparison, const struct difference *difference,
                           bool unchanged) {
  comparison->unchanged_functions += unchanged && difference->new_amount;
  comparison->functions_above += difference->above;
  if (difference->exact) {
    comparison->old_calls = add_counts(comparison->old_calls, (uint64_t)difference->old_amount);
    comparison->new_calls = add_counts(comparison->new_calls, (uint64_t)difference->new_amount);
  }
}

static bool is_compared(const struct comparison *comparison, const struct scope_row *scope) {
  return (!comparison->metric || strcmp(comparison->metric, scope->metric) == 0) &&
         !(comparison->clocks_differ && *scope->clock);
}

/* The filter comes after the matching, or a function that moved out of it would vanish. */
static void keep_differences(struct comparison *comparison, struct change_list *list,
                             const struct filter *filter, const struct edge_matching *edges) {
  size_t kept = 0;
  for (size_t i = 0; i < list->count; i++) {
    struct change change = list->changes[i];
    struct difference difference = difference_of(comparison, list->kind, &change);
    bool is_admitted = filter_admits(filter, &difference.facts);
    if (list->kind == &functions_kind && is_admitted)
      note_coverage(comparison, &change, &difference);
    else if (list->kind == &functions_kind)
      comparison->coverage.filtered_out += was_called(&difference);
    if (!is_admitted ||
        (list->kind == &scopes_kind &&
         !is_compared(comparison, change.new_row ? change.new_row : change.old_row)))
      continue;
    if (list->kind == &edges_kind && !is_comparable(edges, &change)) {
      comparison->edges_left_out++;
      continue;
    }
    bool unchanged = change.old_row && change.new_row &&
                     difference.old_amount == difference.new_amount &&
                     difference.old_overhead == difference.new_overhead;
    if (list->kind == &functions_kind)
      count_function(comparison, &difference, unchanged);
    if (!unchanged)
      list->changes[kept++] = change;
  }
  list->count = kept;
}

static struct heap_figures heap_of(const struct table *processes) {
  struct heap_figures heap = {0};
  for (size_t i = 0; i < processes->count; i++) {
    const struct process_row *row = processes->rows[i];
    heap.followed |= row->heap_followed;
    heap.peak = row->heap_peak > heap.peak ? row->heap_peak : heap.peak;
    heap.total = add_counts(heap.total, row->heap_total);
  }
  return heap;
}

void compare_runs(struct comparison *comparison, const struct filter *filter) {
  struct edge_matching edges = {0};
  for (size_t i = 0; i < ROW_KIND_COUNT; i++) {
    if (!has_facts(row_kinds[i]))
      continue;
    struct change_list *list = &comparison->lists[comparison->list_count++];
    *list = match_rows(comparison->old_run, comparison->new_run, row_kinds[i], &edges);
    if (list->kind == &functions_kind)
      start_edge_matching(&edges, comparison->old_run, comparison->new_run, list);
    keep_differences(comparison, list, filter, &edges);
    qsort_r(list->changes, list->count, sizeof *list->changes, change_order,
            &(struct ranking){comparison, list->kind});
  }
  arena_free(&edges.arena);
  comparison->old_heap = heap_of(&comparison->old_run->processes);
  comparison->new_heap = heap_of(&comparison->new_run->processes);
  comparison->compares_heap = comparison->old_heap.followed && comparison->new_heap.followed &&
                              (!comparison->metric || strcmp(comparison->metric, "memory") == 0);
  comparison->total_is_above =
      exceeds(&comparison->limit, comparison->old_calls, comparison->new_calls);
  comparison->coverage.total_is_below_least_growth =
      !comparison->total_is_above &&
      exceeds_percent(&comparison->limit, comparison->old_calls, comparison->new_calls);
}

bool comparison_fails(const struct comparison *comparison) {
  return comparison->functions_above || comparison->total_is_above;
}

void comparison_free(struct comparison *comparison) {
  for (size_t i = 0; i < comparison->list_count; i++)
    free(comparison->lists[i].changes);
}
