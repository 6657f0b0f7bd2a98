#include "summary.h"

#include "shared/base/hash.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* One row of the summary. */
struct group {
  const struct name *event;
  const char **contexts; /* a value for each key, or NULL outside it */
  size_t context_count;
  uint64_t count;
  struct sum sum;
  struct value min, max;
};

struct summary {
  const struct reader *reader;
  const struct words *keys;
  struct arena arena;
  struct table groups;
  /* The keys' values, and their hash, as of this many context changes. */
  const char **contexts;
  uint64_t contexts_hash;
  uint64_t context_changes;
};

struct summary *summary_new(const struct reader *reader, const struct words *keys) {
  struct summary *summary = allocate(1, sizeof *summary);
  summary->reader = reader;
  summary->keys = keys;
  summary->contexts = allocate(keys->count, sizeof *summary->contexts);
  summary->context_changes = UINT64_MAX;
  return summary;
}

void summary_free(struct summary *summary) {
  if (!summary)
    return;
  arena_free(&summary->arena);
  free(summary->contexts);
  free(summary);
}

static const struct name *key_at(const struct summary *summary, size_t index) {
  return names_find(&summary->reader->keys, without_prefix(summary->keys->items[index]));
}

static void refresh_contexts(struct summary *summary) {
  summary->context_changes = summary->reader->context_changes;
  summary->contexts_hash = 0;
  for (size_t i = 0; i < summary->keys->count; i++) {
    const struct name *key = key_at(summary, i);
    summary->contexts[i] = key ? key->value : NULL;
    if (summary->contexts[i])
      summary->contexts_hash = hash_string(summary->contexts_hash, summary->contexts[i]);
  }
}

static int compare_contexts(const struct group *left, const struct group *right) {
  int order = 0;
  for (size_t i = 0; !order && i < left->context_count; i++) {
    const char *one = left->contexts[i];
    const char *other = right->contexts[i];
    order = one && other ? strcmp(one, other) : !one - !other;
  }
  return order;
}

static int compare_identity(const void *any_left, const void *any_right) {
  const struct group *left = any_left;
  const struct group *right = any_right;
  return left->event != right->event || compare_contexts(left, right);
}

static struct group *group_for(struct summary *summary, const struct name *event) {
  if (summary->context_changes != summary->reader->context_changes)
    refresh_contexts(summary);
  size_t count = summary->keys->count;
  struct group wanted = {.event = event, .contexts = summary->contexts, .context_count = count};
  uint64_t hash = hash_bytes(summary->contexts_hash, &event->index, sizeof event->index);
  struct group *group = table_find(&summary->groups, hash, &wanted, compare_identity);
  if (group)
    return group;
  wanted.contexts = arena_allocate(&summary->arena, (count + 1) * sizeof *wanted.contexts);
  for (size_t i = 0; i < count; i++)
    if (summary->contexts[i])
      wanted.contexts[i] = arena_string(&summary->arena, summary->contexts[i]);
  return table_add(&summary->groups, &summary->arena, hash, &wanted, sizeof wanted);
}

static bool has_order(struct value value) {
  return value.kind == VALUE_INTEGER || (value.kind == VALUE_REAL && !isnan(value.real));
}

static bool is_less(struct value left, struct value right) {
  if (left.kind == VALUE_INTEGER && right.kind == VALUE_INTEGER)
    return left.integer < right.integer;
  return as_long_double(left) < as_long_double(right);
}

void summary_add(struct summary *summary, const struct name *name, struct value value) {
  struct group *group = group_for(summary, name);
  group->count++;
  if (!is_number(value))
    return;
  sum_add(&group->sum, value);
  if (!has_order(group->min) || is_less(value, group->min))
    group->min = value;
  if (!has_order(group->max) || is_less(group->max, value))
    group->max = value;
}

/* By event, then largest sum first. */
static int compare_for_output(const void *any_left, const void *any_right) {
  const struct group *left = any_left;
  const struct group *right = any_right;
  if (left->event != right->event)
    return strcmp(left->event->text, right->event->text);
  struct value one = sum_total(&left->sum);
  struct value other = sum_total(&right->sum);
  int order = has_order(one) && has_order(other) ? is_less(one, other) - is_less(other, one)
                                                 : has_order(other) - has_order(one);
  return order ? order : compare_contexts(left, right);
}

static void warn_of_unused_keys(const struct summary *summary) {
  enum { MOST_KEYS_LISTED = 20 };
  const struct table *known = &summary->reader->keys.table;
  for (size_t i = 0; i < summary->keys->count; i++) {
    if (key_at(summary, i))
      continue;
    struct text text;
    FILE *list = text_open(&text);
    for (size_t j = 0; j < known->count && j < MOST_KEYS_LISTED; j++)
      fprintf(list, "%s%s", j ? ", " : "; there are: ", ((struct name *)known->rows[j])->text);
    fputs(known->count > MOST_KEYS_LISTED ? ", ..." : "", list);
    char *keys = text_close(&text);
    complain("no context has the key '%s'%s", summary->keys->items[i], keys);
    free(keys);
  }
}

void summary_write(struct summary *summary, struct rows *rows) {
  static const char *const fixed[] = {"event", "count", "sum", "min", "mean", "max", NULL};
  enum { FIGURES = 5 };
  warn_of_unused_keys(summary);
  if (!summary->groups.count)
    complain("there is no event to sum up; a context shows only with those that stat_ev gives");
  size_t key_count = summary->keys->count;
  size_t width = 1 + key_count + FIGURES;
  const char **headings = arena_allocate(&summary->arena, width * sizeof *headings);
  headings[0] = fixed[0];
  for (size_t i = 0; i < key_count; i++)
    headings[1 + i] = without_prefix(summary->keys->items[i]);
  make_distinct(headings + 1, key_count, fixed, &summary->arena);
  memcpy(headings + 1 + key_count, fixed + 1, FIGURES * sizeof *fixed);

  sort_rows(summary->groups.rows, summary->groups.count, compare_for_output);
  struct value *cells = arena_allocate(&summary->arena, width * sizeof *cells);
  rows_begin(rows, headings, width);
  for (size_t row = 0; row < summary->groups.count; row++) {
    const struct group *group = summary->groups.rows[row];
    cells[0] = text_value(group->event->text);
    for (size_t i = 0; i < key_count; i++)
      cells[1 + i] = text_value(group->contexts[i]);
    struct value figures[FIGURES] = {integer_value(group->count), sum_total(&group->sum),
                                     group->min, sum_mean(&group->sum), group->max};
    memcpy(cells + 1 + key_count, figures, sizeof figures);
    rows_add(rows, cells);
  }
  rows_end(rows);
}
