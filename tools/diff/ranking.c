/* The order of the changes, and the tables into which they fall. */
#include "changes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Bytes cannot be ranked against nanoseconds, so each metric of the scopes has its own tables. */
static int table_order(const struct figure *figure, const struct change *a,
                       const struct change *b) {
  int order = figure->kind == &scopes_kind ? strcmp(a->facts.family, b->facts.family) : 0;
  return order ? order : COMPARE_NUMBERS(a->section, b->section);
}

size_t end_of_table(const struct change_list *list, size_t first) {
  size_t end = first;
  while (end < list->count &&
         !table_order(&list->figure, &list->changes[first], &list->changes[end]))
    end++;
  return end;
}

static long double magnitude(int64_t amount) { return fabsl((long double)amount); }

/* An unstable row has changed only by as much as it lies outside its range. */
static long double change_of(const struct amounts *amounts) {
  return (long double)amounts->after - nearest_old_amount(amounts);
}

static long double size_of(const struct change *change) {
  return fabsl(change_of(&change->amounts));
}

/* This ranks as new over old does, but also serves for an old figure that is zero or negative. */
static long double growth_of(const struct change *change) {
  return change_of(&change->amounts) / fmaxl(1, magnitude(nearest_old_amount(&change->amounts)));
}

struct ranking {
  const struct figure *figure;
  bool by_growth;
};

static int change_order(const void *left, const void *right, void *context) {
  const struct ranking *ranking = context;
  const struct change *a = left;
  const struct change *b = right;
  int order = table_order(ranking->figure, a, b);
  order = order ? order : COMPARE_NUMBERS(b->above, a->above);
  order = order ? order : COMPARE_NUMBERS(b->is_in_text, a->is_in_text);
  if (!order && ranking->by_growth)
    order = COMPARE_NUMBERS(growth_of(b), growth_of(a));
  order = order ? order : COMPARE_NUMBERS(size_of(b), size_of(a));
  order = order ? order : compare_facts(&a->facts, &b->facts, SORT_NAME);
  return order ? order : compare_facts(&a->facts, &b->facts, SORT_FILE);
}

static long double larger_amount(const struct change *change) {
  return fmaxl(magnitude(change->amounts.before), magnitude(change->amounts.after));
}

/* A row that goes from 1 to 50 has a higher ratio than a quadratic one, which grows fourfold when
   the input doubles. So a ratio counts only if the old figure has two digits, and if the row
   reaches the square root of the table's largest figure. Where that largest figure is quadratic,
   its root is about the size of the input. */
static void set_small_rows_apart(struct change *changes, size_t count) {
  enum { LEAST_OLD_AMOUNT = 10 };
  long double largest = 0;
  for (size_t i = 0; i < count; i++)
    largest = fmaxl(largest, larger_amount(&changes[i]));
  for (struct change *each = changes; each < changes + count; each++)
    if (each->section == SECTION_MAIN && (magnitude(each->amounts.before) < LEAST_OLD_AMOUNT ||
                                          larger_amount(each) < sqrtl(largest)))
      each->section = SECTION_TOO_SMALL;
}

static void sort_changes(struct change_list *list, bool by_growth) {
  if (list->count)
    qsort_r(list->changes, list->count, sizeof *list->changes, change_order,
            &(struct ranking){&list->figure, by_growth});
}

void rank_changes(struct change_list *list, bool by_growth) {
  for (struct change *each = list->changes; each < list->changes + list->count; each++)
    each->section = is_unstable(&each->amounts) ? SECTION_UNSTABLE : SECTION_MAIN;
  sort_changes(list, false);
  if (!by_growth)
    return;
  for (size_t first = 0, end; first < list->count; first = end) {
    end = end_of_table(list, first);
    set_small_rows_apart(list->changes + first, end - first);
  }
  sort_changes(list, true);
}
