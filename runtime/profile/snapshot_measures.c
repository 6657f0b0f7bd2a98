/* The rows of counters, statistics, events, scopes and loops. */
#include "profile/format.h"
#include "profile/snapshot_parts.h"

#include <string.h>

static void raise_to(uint64_t *most, uint64_t value) { *most = value > *most ? value : *most; }

static int counter_order(const void *left, const void *right) {
  const struct counter_row *a = left;
  const struct counter_row *b = right;
  int order = strcmp(a->name, b->name);
  return order ? order : strcmp(a->spec, b->spec);
}

void snapshot_add_counter(struct snapshot *snapshot, const struct counter_row *row) {
  struct counter_row *into =
      FIND_OR_ADD(counters, 2, counter_order, hash_string(0, row->spec), NULL);
  if (into) {
    add_to(&into->hits, row->hits);
    add_to(&into->executed, row->executed);
    raise_to(&into->hit_limit, row->hit_limit);
  }
}

static int watched_order(const void *left, const void *right) {
  const struct watched_row *a = left;
  const struct watched_row *b = right;
  int order = COMPARE_NUMBERS(a->hit, b->hit);
  order = order ? order : strcmp(a->function, b->function);
  return order ? order : place_order(a->file, a->line, b->file, b->line);
}

void snapshot_add_watched(struct snapshot *snapshot, const struct watched_row *row) {
  struct watched_row *into =
      FIND_OR_ADD(watched, 3, watched_order, hash_string(row->hit, row->function), NULL);
  if (into)
    raise_to(&into->suspicion, row->suspicion);
}

const char *statistic_kind_name(enum statistic_kind kind) {
  return kind == STATISTIC_SUM ? "sum" : kind == STATISTIC_SET ? "set" : "max";
}

int statistic_order(const void *left, const void *right) {
  const char *const *a = left;
  const char *const *b = right;
  int order = 0;
  for (size_t i = 0; !order && i < STATISTIC_STRING_COUNT; i++)
    order = strcmp(a[i], b[i]);
  return order;
}

/* Where processes used one statistic in different ways, the later kind prevails. */
void snapshot_add_statistic(struct snapshot *snapshot, const struct statistic_row *row) {
  uint64_t hash = place_hash(row->name, row->group, 0);
  struct statistic_row *into = FIND_OR_ADD(statistics, 3, statistic_order, hash, NULL);
  if (!into)
    return;
  int order = COMPARE_NUMBERS(row->kind, into->kind);
  if (!order && row->kind == STATISTIC_SUM) {
    into->value = (int64_t)((uint64_t)into->value + (uint64_t)row->value);
    return;
  }
  order = order ? order : COMPARE_NUMBERS(row->set_at, into->set_at);
  if (order > 0 || (!order && row->value > into->value)) {
    into->kind = row->kind;
    into->value = row->value;
    into->set_at = row->set_at;
  }
}

static int first_string_order(const void *left, const void *right) {
  return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void snapshot_add_event(struct snapshot *snapshot, const struct event_row *row) {
  struct event_row *into =
      FIND_OR_ADD(events, 1, first_string_order, hash_string(0, row->name), NULL);
  if (into) {
    add_to(&into->count, row->count);
    into->sum += row->sum;
    if (row->min < into->min || __builtin_isnan(into->min))
      into->min = row->min;
    if (row->max > into->max || __builtin_isnan(into->max))
      into->max = row->max;
  }
}

static int event_file_order(const void *left, const void *right) {
  const struct event_file_row *a = left;
  const struct event_file_row *b = right;
  return place_order(a->path, a->inode, b->path, b->inode);
}

void snapshot_add_event_file(struct snapshot *snapshot, const struct event_file_row *row) {
  FIND_OR_ADD(event_files, 1, event_file_order, hash_string(row->inode, row->path), NULL);
}

static int scope_key_order(const void *left, const void *right) {
  const struct scope_row *a = left;
  const struct scope_row *b = right;
  int order = strcmp(a->metric, b->metric);
  order = order ? order : strcmp(a->unit, b->unit);
  order = order ? order : strcmp(a->symbol, b->symbol);
  return order ? order : place_order(a->file, a->line, b->file, b->line);
}

static int scope_rank_order(const void *left, const void *right) {
  const struct scope_row *a = left;
  const struct scope_row *b = right;
  int order = strcmp(a->metric, b->metric);
  order = order ? order : strcmp(a->unit, b->unit);
  order = order ? order : COMPARE_NUMBERS(b->flat, a->flat);
  return order ? order : scope_key_order(a, b);
}

struct scope_row *snapshot_add_scope(struct snapshot *snapshot, const struct scope_row *row) {
  void *added;
  uint64_t hash = place_hash(row->symbol, row->file, row->line);
  struct scope_row *into = FIND_OR_ADD(scopes, 5, scope_key_order, hash, &added);
  if (!into)
    return added;
  add_to(&into->calls, row->calls);
  add_to(&into->accumulated, row->accumulated);
  add_to(&into->flat, row->flat);
  add_to(&into->overhead, row->overhead);
  add_to(&into->unplaced_calls, row->unplaced_calls);
  return into;
}

static int path_key_order(const void *left, const void *right) {
  return memcmp(left, right, offsetof(struct path_row, calls));
}

struct path_row *snapshot_add_path(struct snapshot *snapshot, const struct path_row *row) {
  void *added;
  uint64_t hash = hash_bytes(0, row, offsetof(struct path_row, calls));
  struct path_row *into = FIND_OR_ADD(paths, 0, path_key_order, hash, &added);
  if (into) {
    add_to(&into->calls, row->calls);
    add_to(&into->accumulated, row->accumulated);
    add_to(&into->flat, row->flat);
  } else if ((into = added)) {
    into->depth = row->parent ? row->parent->depth + 1 : 0;
  }
  return into;
}

static int path_depth_order(const void *left, const void *right) {
  return COMPARE_NUMBERS(((const struct path_row *)left)->depth,
                         ((const struct path_row *)right)->depth);
}

static int path_sibling_order(const void *left, const void *right) {
  const struct path_row *a = left;
  const struct path_row *b = right;
  int order = a->parent ? COMPARE_NUMBERS(a->parent->index, b->parent->index) : 0;
  order = order ? order : COMPARE_NUMBERS(b->accumulated, a->accumulated);
  return order ? order : COMPARE_NUMBERS(a->scope->index, b->scope->index);
}

/* Level by level, since a level's order follows that of its parents. */
static void order_paths(struct table *paths) {
  sort_rows(paths->rows, paths->count, path_depth_order);
  for (size_t first = 0, end = 0; first < paths->count;) {
    while (end < paths->count && path_depth_order(paths->rows[first], paths->rows[end]) == 0)
      end++;
    sort_rows(paths->rows + first, end - first, path_sibling_order);
    for (; first < end; first++)
      ((struct path_row *)paths->rows[first])->index = first;
  }
}

static int loop_key_order(const void *left, const void *right) {
  const struct loop_row *a = left;
  const struct loop_row *b = right;
  int order = place_order(a->file, a->line, b->file, b->line);
  return order ? order : place_order(a->symbol, a->ordinal, b->symbol, b->ordinal);
}

static int loop_rank_order(const void *left, const void *right) {
  int order = COMPARE_NUMBERS(((const struct loop_row *)right)->iterations,
                              ((const struct loop_row *)left)->iterations);
  return order ? order : loop_key_order(left, right);
}

void snapshot_add_loop(struct snapshot *snapshot, const struct loop_row *row) {
  uint64_t hash = place_hash(row->symbol, row->file, row->line) + row->ordinal;
  struct loop_row *into = FIND_OR_ADD(loops, 3, loop_key_order, hash, NULL);
  if (!into)
    return;
  add_to(&into->entries, row->entries);
  add_to(&into->iterations, row->iterations);
  raise_to(&into->max, row->max);
  for (size_t i = 0; i < LOOP_BUCKETS; i++)
    add_to(&into->histogram[i], row->histogram[i]);
}

void snapshot_finish(struct snapshot *snapshot) {
  snapshot_finish_counts(snapshot);
  sort_table(&snapshot->counters, counter_order);
  sort_table(&snapshot->watched, watched_order);
  sort_table(&snapshot->statistics, statistic_order);
  sort_table(&snapshot->events, first_string_order);
  sort_table(&snapshot->event_files, event_file_order);
  sort_table(&snapshot->scopes, scope_rank_order);
  for (size_t i = 0; i < snapshot->scopes.count; i++)
    ((struct scope_row *)snapshot->scopes.rows[i])->index = i;
  order_paths(&snapshot->paths);
  sort_table(&snapshot->loops, loop_rank_order);
}
