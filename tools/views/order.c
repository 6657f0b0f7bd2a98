#include "order.h"

#include "cli.h"

#include <stdlib.h>
#include <string.h>

static double mean_of(const struct facts *row) {
  return (double)row->accumulated / (double)(row->calls ? row->calls : 1);
}

int compare_facts(const struct facts *left, const struct facts *right, enum sort_key key) {
  switch (key) {
  case SORT_CALLS:
    return COMPARE_NUMBERS(right->calls, left->calls);
  case SORT_FLAT:
    return COMPARE_NUMBERS(right->amount, left->amount);
  case SORT_ACCUMULATED:
    return COMPARE_NUMBERS(right->accumulated, left->accumulated);
  case SORT_MEAN:
    return COMPARE_NUMBERS(mean_of(right), mean_of(left));
  case SORT_NAME:
    return strcmp(left->name, right->name);
  case SORT_FILE: {
    int order = strcmp(left->file, right->file);
    return order ? order : COMPARE_NUMBERS(left->line, right->line);
  }
  default:
    return 0;
  }
}

struct placed_row {
  void *row;
  size_t position;
};

struct sorting {
  enum measure measure;
  enum sort_key key;
};

static int placed_order(const void *left, const void *right, void *context) {
  const struct sorting *sorting = context;
  const struct placed_row *first = left;
  const struct placed_row *second = right;
  struct facts a = facts_of(sorting->measure, first->row);
  struct facts b = facts_of(sorting->measure, second->row);
  int order = 0;
  if (sorting->measure == MEASURE_FUNCTIONS)
    order = COMPARE_NUMBERS(!a.calls, !b.calls);
  if (sorting->measure == MEASURE_SCOPES && !(order = strcmp(a.family, b.family)))
    order = strcmp(a.unit, b.unit);
  order = order ? order : compare_facts(&a, &b, sorting->key);
  return order ? order : COMPARE_NUMBERS(first->position, second->position);
}

void sort_snapshot(struct snapshot *snapshot, enum sort_key key) {
  for (enum measure measure = 0; key && measure < MEASURE_COUNT; measure++) {
    const struct table *table = rows_of(snapshot, measure);
    struct placed_row *placed = allocate(table->count, sizeof *placed);
    for (size_t i = 0; i < table->count; i++)
      placed[i] = (struct placed_row){table->rows[i], i};
    qsort_r(placed, table->count, sizeof *placed, placed_order, &(struct sorting){measure, key});
    for (size_t i = 0; i < table->count; i++)
      table->rows[i] = placed[i].row;
    free(placed);
  }
  for (size_t i = 0; i < snapshot->scopes.count; i++)
    ((struct scope_row *)snapshot->scopes.rows[i])->index = i;
}
