#include "changes.h"

#include "order.h"

#include <math.h>
#include <stdlib.h>

static bool exceeds(const struct limit *limit, uint64_t old_calls, uint64_t new_calls) {
  if (!limit->text || new_calls <= old_calls || new_calls - old_calls < limit->least_growth)
    return false;
  /* One rounding, as for the limit, so growth of just that much does not exceed it. */
  return !old_calls || (long double)(new_calls - old_calls) * 100 / old_calls > limit->percent;
}

struct difference difference_of(const struct comparison *comparison, enum measure measure,
                                const struct change *change) {
  struct facts missing = {.exact = true};
  struct facts before = change->old_row ? facts_of(measure, change->old_row) : missing;
  struct facts after = change->new_row ? facts_of(measure, change->new_row) : missing;
  struct difference difference = {.facts = change->new_row ? after : before,
                                  .old_amount = before.amount,
                                  .new_amount = after.amount,
                                  .exact = before.exact && after.exact,
                                  .status = !change->old_row   ? "new"
                                            : !change->new_row ? "vanished"
                                                               : "changed"};
  /* A new function may be an old one renamed, so it counts only towards the total. */
  difference.above = measure == MEASURE_FUNCTIONS && difference.exact && change->old_row &&
                     exceeds(&comparison->limit, before.calls, after.calls);
  return difference;
}

static long double size_of(const struct difference *difference) {
  return fabsl((long double)difference->new_amount - difference->old_amount);
}

struct ranking {
  const struct comparison *comparison;
  enum measure measure;
};

static int change_order(const void *left, const void *right, void *context) {
  const struct ranking *ranking = context;
  struct difference a = difference_of(ranking->comparison, ranking->measure, left);
  struct difference b = difference_of(ranking->comparison, ranking->measure, right);
  int order = COMPARE_NUMBERS(b.above, a.above);
  order = order ? order : COMPARE_NUMBERS(size_of(&b), size_of(&a));
  order = order ? order : compare_facts(&a.facts, &b.facts, SORT_NAME);
  return order ? order : compare_facts(&a.facts, &b.facts, SORT_FILE);
}

static void count_function(struct comparison *comparison, const struct difference *difference,
                           bool unchanged) {
  comparison->unchanged_functions += unchanged;
  comparison->functions_above += difference->above;
  if (difference->exact) {
    comparison->old_calls = add_counts(comparison->old_calls, (uint64_t)difference->old_amount);
    comparison->new_calls = add_counts(comparison->new_calls, (uint64_t)difference->new_amount);
  }
}

/* The filter comes after the matching, or a function that moved out of it would vanish. */
static void keep_differences(struct comparison *comparison, struct change_list *list,
                             const struct filter *filter) {
  size_t kept = 0;
  for (size_t i = 0; i < list->count; i++) {
    struct change change = list->changes[i];
    struct difference difference = difference_of(comparison, list->measure, &change);
    if (!filter_admits(filter, &difference.facts))
      continue;
    bool unchanged =
        change.old_row && change.new_row && difference.old_amount == difference.new_amount;
    if (list->measure == MEASURE_FUNCTIONS)
      count_function(comparison, &difference, unchanged);
    if (!unchanged)
      list->changes[kept++] = change;
  }
  list->count = kept;
}

void compare_runs(struct comparison *comparison, const struct snapshot *old_run,
                  const struct snapshot *new_run, const struct filter *filter) {
  for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
    struct change_list *list = &comparison->lists[measure];
    *list = match_rows(old_run, new_run, measure);
    keep_differences(comparison, list, filter);
    qsort_r(list->changes, list->count, sizeof *list->changes, change_order,
            &(struct ranking){comparison, measure});
  }
  comparison->total_is_above =
      exceeds(&comparison->limit, comparison->old_calls, comparison->new_calls);
}

bool comparison_fails(const struct comparison *comparison) {
  return comparison->functions_above || comparison->total_is_above;
}

void comparison_free(struct comparison *comparison) {
  for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
    free(comparison->lists[measure].changes);
}
