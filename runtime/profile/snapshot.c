#include "profile/snapshot.h"

#include "common/hash.h"

#include <string.h>

uint64_t add_counts(uint64_t left, uint64_t right) {
  uint64_t sum;
  return __builtin_add_overflow(left, right, &sum) || sum > INT64_MAX ? INT64_MAX : sum;
}

static void add_to(uint64_t *total, uint64_t more) { *total = add_counts(*total, more); }

static void raise_to(uint64_t *most, uint64_t value) { *most = value > *most ? value : *most; }

struct row_type {
  size_t size;
  size_t string_count;
  row_order *key_order;
};

/* Returns the row that `row` should merge into. If there is none yet, it adds a
   copy, puts that in *added, and returns NULL. */
static void *find_or_add(struct snapshot *snapshot, struct table *table, struct row_type type,
                         uint64_t hash, const void *row, void **added) {
  void *found = type.key_order ? table_find(table, hash, row, type.key_order) : NULL;
  const char **strings = found ? NULL : table_add(table, &snapshot->arena, hash, row, type.size);
  for (size_t i = 0; strings && i < type.string_count; i++)
    strings[i] = ARENA_JOIN(&snapshot->arena, strings[i]);
  if (added)
    *added = (void *)strings;
  return found;
}

#define FIND_OR_ADD(table, strings, order, hash, added)                                            \
  find_or_add(snapshot, &snapshot->table, (struct row_type){sizeof *row, strings, order}, hash,    \
              row, added)

static int place_order(const char *file, uint64_t line, const char *other_file,
                       uint64_t other_line) {
  int order = strcmp(file, other_file);
  return order ? order : COMPARE_NUMBERS(line, other_line);
}

static uint64_t place_hash(const char *symbol, const char *file, uint64_t line) {
  return hash_string(hash_string(line, symbol), file);
}

static int process_order(const void *left, const void *right) {
  const struct process_row *a = left;
  const struct process_row *b = right;
  int order = COMPARE_NUMBERS(a->started, b->started);
  order = order ? order : place_order(a->host, a->pid, b->host, b->pid);
  return order ? order : strcmp(a->program, b->program);
}

void snapshot_add_process(struct snapshot *snapshot, const struct process_row *row) {
  FIND_OR_ADD(processes, 2, NULL, hash_string(snapshot->processes.count, ""), NULL);
}

static int function_key_order(const void *left, const void *right) {
  const struct function_row *a = left;
  const struct function_row *b = right;
  int order = strcmp(a->symbol, b->symbol);
  return order ? order : place_order(a->file, a->line, b->file, b->line);
}

static int function_rank_order(const void *left, const void *right) {
  const struct function_row *a = left;
  const struct function_row *b = right;
  int order = COMPARE_NUMBERS(b->calls, a->calls);
  order = order ? order : strcmp(a->name, b->name);
  return order ? order : function_key_order(a, b);
}

static void merge_function(struct function_row *into, const struct function_row *row) {
  add_to(&into->calls, row->calls);
  into->exact &= row->exact;
  into->one_definition |= row->one_definition;
}

void snapshot_add_function(struct snapshot *snapshot, const struct function_row *row) {
  uint64_t hash = place_hash(row->symbol, row->file, row->line);
  struct function_row *into = FIND_OR_ADD(functions, 3, function_key_order, hash, NULL);
  if (into)
    merge_function(into, row);
}

/* An inline function may be spelled out in several files. Which copy runs
   depends on inlining, so only their sum means anything. */
static void merge_one_definitions(struct table *functions) {
  sort_rows(functions->rows, functions->count, function_key_order);
  size_t kept = 0;
  for (size_t i = 0; i < functions->count; i++) {
    struct function_row *row = functions->rows[i];
    struct function_row *previous = kept ? functions->rows[kept - 1] : NULL;
    if (previous && previous->one_definition && row->one_definition &&
        strcmp(previous->symbol, row->symbol) == 0)
      merge_function(previous, row);
    else
      functions->rows[kept++] = row;
  }
  functions->count = kept;
}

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

static int statistic_order(const void *left, const void *right) {
  const struct statistic_row *a = left;
  const struct statistic_row *b = right;
  int order = strcmp(a->group, b->group);
  order = order ? order : strcmp(a->name, b->name);
  return order ? order : strcmp(a->description, b->description);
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

static void sort_table(struct table *table, row_order *order) {
  sort_rows(table->rows, table->count, order);
}

void snapshot_finish(struct snapshot *snapshot) {
  merge_one_definitions(&snapshot->functions);
  sort_table(&snapshot->processes, process_order);
  sort_table(&snapshot->functions, function_rank_order);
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

void snapshot_free(struct snapshot *snapshot) {
  arena_free(&snapshot->arena);
  *snapshot = (struct snapshot){0};
}
