#include "facts.h"

#include "base/cli.h"
#include "shared/base/assertion.h"
#include "shared/render/text.h"

#include <stdlib.h>
#include <string.h>

struct facts facts_of(const struct row_kind *kind, const void *row) {
  ASSERT(kind->amount.type == TYPE_COUNT || kind->amount.type == TYPE_SIGNED);
  struct facts facts = {.name = text_in(row, kind->name),
                        .symbol = text_in(row, kind->symbol.type ? kind->symbol : kind->name),
                        .family = text_in(row, kind->family),
                        .unit = text_in(row, kind->unit),
                        .file = text_in(row, kind->file),
                        .line = count_in(row, kind->line),
                        .calls = count_in(row, kind->calls),
                        .accumulated = count_in(row, kind->accumulated),
                        .amount = VALUE(int64_t, row, kind->amount),
                        .exact = is_exact(kind, row)};
  if (!kind->accumulated.type && kind->amount.type == TYPE_COUNT)
    facts.accumulated = (uint64_t)facts.amount;
  return facts;
}

const char *key_of(const struct row_kind *kind, struct member member) {
  FOR_EACH_FIELD (field, kind)
    if (is_member(field, member))
      return field->key;
  return NULL;
}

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
  const struct row_kind *kind;
  enum sort_key key;
};

static int placed_order(const void *left, const void *right, void *context) {
  const struct sorting *sorting = context;
  const struct placed_row *first = left;
  const struct placed_row *second = right;
  struct facts a = facts_of(sorting->kind, first->row);
  struct facts b = facts_of(sorting->kind, second->row);
  int order = 0;
  if (sorting->kind == &functions_kind)
    order = COMPARE_NUMBERS(!a.calls, !b.calls);
  if (sorting->kind == &scopes_kind && !is_same_metric(first->row, second->row))
    order = COMPARE_NUMBERS(first->position, second->position);
  order = order ? order : compare_facts(&a, &b, sorting->key);
  return order ? order : COMPARE_NUMBERS(first->position, second->position);
}

void sort_table(struct table *table, const struct row_kind *kind, enum sort_key key) {
  struct placed_row *placed = allocate(table->count, sizeof *placed);
  for (size_t i = 0; i < table->count; i++)
    placed[i] = (struct placed_row){table->rows[i], i};
  qsort_r(placed, table->count, sizeof *placed, placed_order, &(struct sorting){kind, key});
  for (size_t i = 0; i < table->count; i++)
    table->rows[i] = placed[i].row;
  free(placed);
}

void sort_snapshot(struct snapshot *snapshot, enum sort_key key) {
  for (size_t k = 0; key && k < ROW_KIND_COUNT; k++)
    if (has_facts(row_kinds[k]))
      sort_table(rows_of(snapshot, row_kinds[k]), row_kinds[k], key);
  for (size_t i = 0; i < snapshot->scopes.count; i++)
    ((struct scope_row *)snapshot->scopes.rows[i])->index = i;
}
