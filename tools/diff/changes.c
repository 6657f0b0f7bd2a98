/* Works out how each figure changed, and holds it against the limit. */
#include "changes.h"

#include "shared/render/text.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* What one list is made from. */
struct sources {
  const struct filter *filter;
  const struct baseline *baseline;
  const struct matching *matching;
  size_t list_index;
  bool has_sleepers;
  struct table function_iterations;
};

static enum growth judge(const struct limit *limit, int64_t before, int64_t after) {
  if (!limit->text || after <= before)
    return WITHIN_LIMIT;
  uint64_t growth = (uint64_t)after - (uint64_t)before;
  /* One rounding, as for the limit, so growth of just that much does not exceed it. */
  if (before && (long double)growth * 100 / fabsl((long double)before) <= limit->percent)
    return WITHIN_LIMIT;
  return growth < limit->least_growth ? BELOW_LEAST_GROWTH : PAST_LIMIT;
}

/* An unstable figure cannot fail the check, but one that is over twice its most in the old runs is
   hardly noise, so the verdict points it out. */
static bool has_doubled(const struct limit *limit, const struct amounts *amounts) {
  long double most = amounts->range.most;
  return is_unstable(amounts) && amounts->after - most > fabsl(most) &&
         judge(limit, amounts->range.most, amounts->after) == PAST_LIMIT;
}

static void add_amount(int64_t *sum, int64_t amount) {
  *sum = (int64_t)add_counts((uint64_t)*sum, (uint64_t)amount);
}

static struct change change_of(const struct figure *figure, struct pair rows,
                               const struct sources *sources) {
  struct facts before = figure_in(figure, rows.old_row);
  struct facts after = figure_in(figure, rows.new_row);
  struct change change = {.rows = rows,
                          .facts = rows.new_row ? after : before,
                          .amounts = {before.amount, after.amount,
                                      range_in_baseline(sources->baseline, sources->list_index,
                                                        rows.old_row, before.amount)},
                          .exact = before.exact && after.exact};
  bool is_in_one_run = !rows.old_row || !rows.new_row;
  change.is_in_text = before.amount != after.amount || is_unstable(&change.amounts) ||
                      (is_in_one_run && (before.calls || after.calls || !figure->kind->file.type));
  if (figure->kind == &scopes_kind) {
    const struct scope_row *old_scope = rows.old_row;
    const struct scope_row *new_scope = rows.new_row;
    change.old_overhead = old_scope ? old_scope->overhead : 0;
    change.new_overhead = new_scope ? new_scope->overhead : 0;
    /* A function that slept has only part of its time, and any caller may have the rest. */
    change.exact &= !sources->has_sleepers ||
                    !((old_scope && *old_scope->clock) || (new_scope && *new_scope->clock));
    change.rough = (old_scope && is_mostly_overhead(old_scope)) ||
                   (new_scope && is_mostly_overhead(new_scope));
  }
  return change;
}

/* The exact and stable loops of a function that both runs have. */
struct function_iterations {
  const char *symbol;
  const char *file;
  int64_t before;
  int64_t after;
  int64_t of_new_loops;
};

static int function_order(const void *left, const void *right) {
  const struct function_iterations *a = left;
  const struct function_iterations *b = right;
  int order = strcmp(a->symbol, b->symbol);
  return order ? order : strcmp(a->file, b->file);
}

/* It adds a function that is missing, unless `add_to` is NULL. */
static struct function_iterations *iterations_of(struct sources *sources, struct facts row,
                                                 struct arena *add_to) {
  struct function_iterations key = {.symbol = row.symbol, .file = row.file};
  uint64_t hash = hash_string(hash_string(0, row.symbol), row.file);
  struct table *functions = &sources->function_iterations;
  struct function_iterations *found = table_find(functions, hash, &key, function_order);
  return found || !add_to ? found : table_add(functions, add_to, hash, &key, sizeof key);
}

static void note_old_functions(struct sources *sources, size_t kind_index, struct arena *arena) {
  const struct pair_list *list = &sources->matching->lists[kind_index];
  for (const struct pair *pair = list->pairs; pair < list->pairs + list->count; pair++)
    if (pair->old_row && pair->new_row)
      iterations_of(sources, facts_of(row_kinds[kind_index], pair->new_row), arena);
}

static void sum_loops_by_function(struct sources *sources, const struct figure *figure,
                                  struct arena *arena) {
  const struct pair_list *loops = &sources->matching->lists[ROW_KIND_loops];
  if (!loops->count)
    return;
  note_old_functions(sources, ROW_KIND_functions, arena);
  note_old_functions(sources, ROW_KIND_loops, arena);
  for (size_t i = 0; i < loops->count; i++) {
    struct change loop = change_of(figure, loops->pairs[i], sources);
    struct function_iterations *function = iterations_of(sources, loop.facts, NULL);
    if (!function || !loop.exact || is_unstable(&loop.amounts))
      continue;
    add_amount(&function->before, loop.amounts.before);
    add_amount(&function->after, loop.amounts.after);
    add_amount(&function->of_new_loops, loop.rows.old_row ? 0 : loop.amounts.after);
  }
}

/* Returns false if the row has nothing to be compared with. A new function may be an old one
   renamed, so it counts only towards the total. A new loop in an old function is judged by what
   the new loops add to that function's iterations, so that splitting a loop in two passes. */
static bool judge_row(struct change *change, const struct figure *figure, const struct limit *limit,
                      struct sources *sources) {
  struct amounts *amounts = &change->amounts;
  if ((change->rows.old_row && change->rows.new_row) || figure->is_zero_if_missing) {
    amounts->growth = judge(limit, amounts->before, amounts->after);
    return true;
  }
  const struct function_iterations *function = figure->kind == &loops_kind && amounts->after
                                                   ? iterations_of(sources, change->facts, NULL)
                                                   : NULL;
  if (!function)
    return false;
  int64_t after = function->before;
  add_amount(&after, function->of_new_loops);
  amounts->growth =
      judge(limit, function->before, after < function->after ? after : function->after);
  return true;
}

static bool is_zero_throughout(const struct amounts *amounts) {
  return !amounts->before && !amounts->after && !is_unstable(amounts);
}

static bool is_unchanged(const struct change *change) {
  return change->rows.old_row && change->rows.new_row && !is_unstable(&change->amounts) &&
         change->amounts.before == change->amounts.after &&
         change->old_overhead == change->new_overhead;
}

static void tally_row(struct tally *tally, const struct figure *figure, const struct change *change,
                      bool was_compared) {
  const struct amounts *amounts = &change->amounts;
  bool is_used = !is_zero_throughout(amounts) || (figure->second.type && !change->exact);
  tally->unchanged += is_used && is_unchanged(change);
  if (is_unstable(amounts) || !change->exact) {
    *(change->exact ? &tally->unstable : &tally->inexact) += is_used;
    tally->doubled += amounts->has_doubled;
    add_amount(&tally->lost_unstable, figure->has_total && change->exact && !change->rows.new_row
                                          ? amounts->range.most
                                          : 0);
    return;
  }
  tally->has_old_count |= change->rows.old_row || was_compared;
  tally->has_new_count |= change->rows.new_row || was_compared;
  if (figure->has_total) {
    add_amount(&tally->total.before, amounts->before);
    add_amount(&tally->total.after, amounts->after);
    add_amount(&tally->gained, change->rows.old_row ? 0 : amounts->after);
  }
  if (!was_compared) {
    *(change->rows.old_row ? &tally->only_old : &tally->only_new) += is_used;
    return;
  }
  tally->compared++;
  tally->not_zero += is_used;
  tally->past_limit += amounts->growth == PAST_LIMIT;
  tally->below_least_growth += amounts->growth == BELOW_LEAST_GROWTH;
}

/* An unstable row that was renamed is missing from the old total, but would be in the new one. So
   new rows count only for what they have beyond the unstable rows that vanished. */
static void judge_total(struct tally *tally, const struct limit *limit) {
  tally->total.after -= tally->gained < tally->lost_unstable ? tally->gained : tally->lost_unstable;
  tally->total.growth = judge(limit, tally->total.before, tally->total.after);
}

static enum metric metric_of(const struct figure *figure, const struct change *change) {
  bool is_other_scope =
      figure->kind == &scopes_kind && strcmp(change->facts.family, metric_name(METRIC_MEMORY)) != 0;
  return is_other_scope ? NO_METRIC : figure->metric;
}

/* A second figure is passed over where it only repeats the main one, as the accumulated bytes of a
   scope with none inside it do. */
static bool says_nothing(const struct figure *figure, const struct change *change) {
  if (!figure->second.type)
    return false;
  struct figure main = {.kind = figure->kind};
  struct pair rows = change->rows;
  return !metric_of(figure, change) ||
         (!(rows.old_row && rows.new_row) && !figure->is_zero_if_missing) ||
         (change->exact && is_zero_throughout(&change->amounts)) ||
         (change->exact && !is_unstable(&change->amounts) &&
          change->amounts.before == figure_in(&main, rows.old_row).amount &&
          change->amounts.after == figure_in(&main, rows.new_row).amount);
}

static bool is_shown(const struct comparison *comparison, const struct figure *figure,
                     const struct change *change) {
  if (figure->kind != &scopes_kind)
    return change->exact || !figure->second.type;
  const struct scope_row *scope = latest_row(change->rows);
  /* Accumulated bytes repeat each change in all its callers, so they are shown only on request. */
  return (figure->second.type ? names_metric : shows_metric)(&comparison->metrics, scope->metric) &&
         !(comparison->clocks_differ && *scope->clock);
}

/* The filter comes after the matching, or a function that moved out of it would vanish. */
static void take_pair(struct comparison *comparison, struct pair rows, struct sources *sources) {
  struct change_list *list = &comparison->lists[sources->list_index];
  const struct figure *figure = &list->figure;
  struct change change = change_of(figure, rows, sources);
  enum metric metric = metric_of(figure, &change);
  if (says_nothing(figure, &change))
    return;
  if (!filter_admits(sources->filter, &change.facts)) {
    list->tally.filtered_out +=
        metric && !figure->second.type && !is_zero_throughout(&change.amounts);
    return;
  }
  if (figure->kind == &edges_kind && !is_comparable(&sources->matching->edges, rows)) {
    comparison->edges_left_out++;
    return;
  }
  bool was_compared = change.exact && !is_unstable(&change.amounts) &&
                      judge_row(&change, figure, &comparison->limit, sources);
  change.amounts.has_doubled = change.exact && has_doubled(&comparison->limit, &change.amounts);
  change.above = fails(comparison, metric, &change.amounts);
  if (metric)
    tally_row(&list->tally, figure, &change, was_compared);
  if (is_unchanged(&change) || !is_shown(comparison, figure, &change))
    return;
  list->uncheckable_past_limit += !metric && change.amounts.growth == PAST_LIMIT;
  comparison->unstable_rows += is_unstable(&change.amounts);
  list->changes = make_room(list->changes, list->count, sizeof *list->changes);
  list->changes[list->count++] = change;
}

static void compare_heaps(struct comparison *comparison) {
  for (size_t r = 0; comparison->runs[r]; r++)
    if (!heap_of(comparison->runs[r]).followed)
      return;
  comparison->has_heap = true;
  for (size_t i = 0; i < HEAP_FIGURE_COUNT; i++) {
    int64_t before = (int64_t)heap_of(comparison->runs[0]).bytes[i];
    struct amounts *amounts = &comparison->heap[i];
    *amounts = (struct amounts){.before = before,
                                .after = (int64_t)heap_of(new_run_of(comparison)).bytes[i],
                                .range = {before, before}};
    for (size_t r = 1; r < comparison->old_count; r++)
      widen_range(&amounts->range, (int64_t)heap_of(comparison->runs[r]).bytes[i]);
    amounts->has_doubled = has_doubled(&comparison->limit, amounts);
    if (is_unstable(amounts))
      comparison->unstable_rows += shows_heap(comparison);
    else
      amounts->growth = judge(&comparison->limit, amounts->before, amounts->after);
  }
}

void compare_runs(struct comparison *comparison, const struct filter *filter) {
  comparison->list_count = list_figures(comparison->lists);
  struct baseline baseline;
  struct matching matching;
  gather_baseline(&baseline, comparison);
  match_runs(&matching, comparison->runs[0], baseline.rows, new_run_of(comparison), false);
  for (size_t i = 0; i < comparison->list_count; i++) {
    struct change_list *list = &comparison->lists[i];
    struct sources sources = {
        .filter = filter, .baseline = &baseline, .matching = &matching, .list_index = i};
    for (size_t r = 0; list->figure.kind == &scopes_kind && comparison->runs[r]; r++)
      sources.has_sleepers |= has_sleepers(&comparison->runs[r]->scopes);
    if (list->figure.kind == &loops_kind)
      sum_loops_by_function(&sources, &list->figure, &baseline.arena);
    const struct pair_list *pairs = &matching.lists[list->figure.kind_index];
    for (size_t p = 0; p < pairs->count; p++)
      take_pair(comparison, pairs->pairs[p], &sources);
    judge_total(&list->tally, &comparison->limit);
    rank_changes(list, comparison->sorts_by_growth);
  }
  compare_heaps(comparison);
  matching_free(&matching);
  arena_free(&baseline.arena);
}

void comparison_free(struct comparison *comparison) {
  for (size_t i = 0; i < comparison->list_count; i++)
    free(comparison->lists[i].changes);
}
