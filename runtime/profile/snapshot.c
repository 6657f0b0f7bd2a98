#include "profile/snapshot.h"

#include "common/hash.h"

#include <string.h>

uint64_t add_counts(uint64_t left, uint64_t right) {
  uint64_t sum;
  return __builtin_add_overflow(left, right, &sum) || sum > INT64_MAX ? INT64_MAX : sum;
}

static void keep(struct snapshot *snapshot, const char **text) {
  const char *copy = arena_string(&snapshot->arena, *text);
  *text = copy ? copy : "";
}

static int process_order(const void *left, const void *right) {
  const struct process_row *a = left;
  const struct process_row *b = right;
  int order = COMPARE_NUMBERS(a->started, b->started);
  order = order ? order : strcmp(a->host, b->host);
  order = order ? order : COMPARE_NUMBERS(a->pid, b->pid);
  return order ? order : strcmp(a->program, b->program);
}

void snapshot_add_process(struct snapshot *snapshot, const struct process_row *row) {
  struct table *table = &snapshot->processes;
  uint64_t hash = hash_bytes(0, &table->count, sizeof table->count);
  struct process_row *added = table_add(table, &snapshot->arena, hash, row, sizeof *row);
  if (added) {
    keep(snapshot, &added->program);
    keep(snapshot, &added->host);
  }
}

static int function_key_order(const void *left, const void *right) {
  const struct function_row *a = left;
  const struct function_row *b = right;
  int order = strcmp(a->symbol, b->symbol);
  order = order ? order : strcmp(a->file, b->file);
  return order ? order : COMPARE_NUMBERS(a->line, b->line);
}

static int function_rank_order(const void *left, const void *right) {
  const struct function_row *a = left;
  const struct function_row *b = right;
  int order = COMPARE_NUMBERS(b->calls, a->calls);
  order = order ? order : strcmp(a->name, b->name);
  return order ? order : function_key_order(a, b);
}

static void merge_function(struct function_row *into, const struct function_row *row) {
  into->calls = add_counts(into->calls, row->calls);
  into->exact &= row->exact;
  into->one_definition |= row->one_definition;
}

void snapshot_add_function(struct snapshot *snapshot, const struct function_row *row) {
  uint64_t hash = hash_string(hash_string(row->line, row->symbol), row->file);
  struct function_row *found = table_find(&snapshot->functions, hash, row, function_key_order);
  if (found) {
    merge_function(found, row);
  } else if ((found = table_add(&snapshot->functions, &snapshot->arena, hash, row, sizeof *row))) {
    keep(snapshot, &found->name);
    keep(snapshot, &found->symbol);
    keep(snapshot, &found->file);
  }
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
  uint64_t hash = hash_string(0, row->spec);
  struct counter_row *found = table_find(&snapshot->counters, hash, row, counter_order);
  if (found) {
    found->hits = add_counts(found->hits, row->hits);
    found->executed = add_counts(found->executed, row->executed);
    if (found->hit_limit < row->hit_limit)
      found->hit_limit = row->hit_limit;
  } else if ((found = table_add(&snapshot->counters, &snapshot->arena, hash, row, sizeof *row))) {
    keep(snapshot, &found->name);
    keep(snapshot, &found->spec);
  }
}

static int watched_order(const void *left, const void *right) {
  const struct watched_row *a = left;
  const struct watched_row *b = right;
  int order = COMPARE_NUMBERS(a->hit, b->hit);
  order = order ? order : strcmp(a->function, b->function);
  order = order ? order : strcmp(a->file, b->file);
  return order ? order : COMPARE_NUMBERS(a->line, b->line);
}

void snapshot_add_watched(struct snapshot *snapshot, const struct watched_row *row) {
  uint64_t hash = hash_string(row->hit, row->function);
  if (table_find(&snapshot->watched, hash, row, watched_order))
    return;
  struct watched_row *added =
      table_add(&snapshot->watched, &snapshot->arena, hash, row, sizeof *row);
  if (added) {
    keep(snapshot, &added->function);
    keep(snapshot, &added->caller);
    keep(snapshot, &added->file);
  }
}

void snapshot_finish(struct snapshot *snapshot) {
  merge_one_definitions(&snapshot->functions);
  sort_rows(snapshot->processes.rows, snapshot->processes.count, process_order);
  sort_rows(snapshot->functions.rows, snapshot->functions.count, function_rank_order);
  sort_rows(snapshot->counters.rows, snapshot->counters.count, counter_order);
  sort_rows(snapshot->watched.rows, snapshot->watched.count, watched_order);
}

void snapshot_free(struct snapshot *snapshot) {
  arena_free(&snapshot->arena);
  *snapshot = (struct snapshot){0};
}
