/* Makes one baseline of the old runs, and finds the figures that differ among them. */
#include "changes.h"

struct unstable_row {
  const void *row;
  struct range range;
};

static struct unstable_row *find_unstable(const struct table *ranges, const void *row) {
  return table_find(ranges, hash_of_address(row), row, is_for_another_row);
}

void widen_range(struct range *range, int64_t amount) {
  range->least = amount < range->least ? amount : range->least;
  range->most = amount > range->most ? amount : range->most;
}

struct range range_in_baseline(const struct baseline *baseline, size_t list_index, const void *row,
                               int64_t amount) {
  const struct unstable_row *unstable = find_unstable(&baseline->ranges[list_index], row);
  return unstable ? unstable->range : (struct range){amount, amount};
}

/* The old row of each pair is the baseline's, and the new row is the repeat's. */
static void note_ranges(struct table *ranges, const struct figure *figure,
                        const struct pair_list *list, struct arena *arena) {
  for (const struct pair *pair = list->pairs; pair < list->pairs + list->count; pair++) {
    int64_t so_far = figure_in(figure, pair->old_row).amount;
    int64_t repeated = figure_in(figure, pair->new_row).amount;
    struct unstable_row first = {pair->old_row ? pair->old_row : pair->new_row, {so_far, so_far}};
    struct unstable_row *unstable = find_unstable(ranges, first.row);
    if (!unstable && repeated != so_far)
      unstable = table_add(ranges, arena, hash_of_address(first.row), &first, sizeof first);
    if (unstable)
      widen_range(&unstable->range, repeated);
  }
}

static void add_missing_rows(struct table *rows, const struct pair_list *list,
                             struct arena *arena) {
  if (list->count <= rows->count)
    return;
  *rows = (struct table){.rows = arena_allocate(arena, list->count * sizeof *rows->rows)};
  for (const struct pair *pair = list->pairs; pair < list->pairs + list->count; pair++)
    rows->rows[rows->count++] = (void *)(pair->old_row ? pair->old_row : pair->new_row);
}

void gather_baseline(struct baseline *baseline, const struct comparison *comparison) {
  *baseline = (struct baseline){0};
  for (size_t k = 0; k < ROW_KIND_COUNT; k++)
    baseline->rows[k] = *rows_of(comparison->runs[0], row_kinds[k]);
  for (size_t r = 1; r < comparison->old_count; r++) {
    struct matching matching;
    match_runs(&matching, comparison->runs[0], baseline->rows, comparison->runs[r], true);
    for (size_t i = 0; i < comparison->list_count; i++) {
      const struct figure *figure = &comparison->lists[i].figure;
      note_ranges(&baseline->ranges[i], figure, &matching.lists[figure->kind_index],
                  &baseline->arena);
    }
    for (size_t k = 0; k < ROW_KIND_COUNT; k++)
      add_missing_rows(&baseline->rows[k], &matching.lists[k], &baseline->arena);
    matching_free(&matching);
  }
}
