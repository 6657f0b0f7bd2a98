/* The rows of processes and functions, which every program has. */
#include "common/hash.h"
#include "profile/snapshot_parts.h"

#include <string.h>

uint64_t add_counts(uint64_t left, uint64_t right) {
  uint64_t sum;
  return __builtin_add_overflow(left, right, &sum) || sum > INT64_MAX ? INT64_MAX : sum;
}

void *find_or_add_row(struct snapshot *snapshot, struct table *table, struct row_type type,
                      uint64_t hash, const void *row, void **added) {
  void *found = type.key_order ? table_find(table, hash, row, type.key_order) : NULL;
  const char **strings = found ? NULL : table_add(table, &snapshot->arena, hash, row, type.size);
  for (size_t i = 0; strings && i < type.string_count; i++)
    strings[i] = ARENA_JOIN(&snapshot->arena, strings[i]);
  if (added)
    *added = (void *)strings;
  return found;
}

int place_order(const char *file, uint64_t line, const char *other_file, uint64_t other_line) {
  int order = strcmp(file, other_file);
  return order ? order : COMPARE_NUMBERS(line, other_line);
}

uint64_t place_hash(const char *symbol, const char *file, uint64_t line) {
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
  bool any = false;
  for (size_t i = 0; i < functions->count; i++)
    any |= ((struct function_row *)functions->rows[i])->one_definition;
  if (any)
    sort_table(functions, function_key_order);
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

void snapshot_finish_counts(struct snapshot *snapshot) {
  merge_one_definitions(&snapshot->functions);
  sort_table(&snapshot->processes, process_order);
  sort_table(&snapshot->functions, function_rank_order);
}

void snapshot_free(struct snapshot *snapshot) {
  arena_free(&snapshot->arena);
  *snapshot = (struct snapshot){0};
}
