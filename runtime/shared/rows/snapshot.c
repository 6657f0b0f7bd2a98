#include "shared/rows/snapshot.h"

#include "abi/record.h"
#include "shared/base/assertion.h"
#include "shared/base/hash.h"

#include <string.h>

struct lookup {
  const struct row_kind *kind;
  const void *row;
};

/* The members of an identity are texts, counts and links. */
static int differs_from_lookup(const void *row, const void *any_lookup) {
  const struct lookup *lookup = any_lookup;
  for (const struct member *member = lookup->kind->identity; member->type; member++) {
    ASSERT(member->type == TYPE_TEXT || member->type == TYPE_COUNT || member->type == TYPE_LINK);
    if (member->type == TYPE_TEXT
            ? strcmp(text_in(row, *member), text_in(lookup->row, *member)) != 0
            : count_in(row, *member) != count_in(lookup->row, *member))
      return true;
  }
  return false;
}

static uint64_t identity_hash(const struct row_kind *kind, const void *row) {
  uint64_t hash = 0;
  for (const struct member *member = kind->identity; member->type; member++)
    hash = member->type == TYPE_TEXT
               ? hash_string(hash, text_in(row, *member))
               : hash_bytes(hash, &VALUE(char, row, *member), sizeof(uint64_t));
  return hash;
}

static void merge_count(uint64_t *into, uint64_t value, enum merge how) {
  if (how == MERGE_SUM)
    *into = add_counts(*into, value);
  else if (how == MERGE_MAX ? value > *into : value < *into)
    *into = value;
}

static void merge_number(long double *into, long double value, enum merge how) {
  if (how == MERGE_SUM)
    *into += value;
  else if (__builtin_isnan(*into) || (how == MERGE_MAX ? value > *into : value < *into))
    *into = value;
}

static void merge_field(void *into, const void *row, struct member member, enum merge how) {
  if (member.type == TYPE_FLAG) {
    if (VALUE(bool, row, member) == (how == MERGE_MAX))
      VALUE(bool, into, member) = how == MERGE_MAX;
  } else if (member.type == TYPE_NUMBER) {
    merge_number(&VALUE(long double, into, member), VALUE(long double, row, member), how);
  } else {
    ASSERT(member.type == TYPE_COUNT || member.type == TYPE_HISTOGRAM);
    for (size_t i = 0; i < (member.type == TYPE_COUNT ? 1 : HISTOGRAM_BUCKETS); i++)
      merge_count(&VALUE(uint64_t, into, member) + i, (&VALUE(uint64_t, row, member))[i], how);
  }
}

static void merge_row(const struct row_kind *kind, void *into, const void *row) {
  FOR_EACH_FIELD (field, kind)
    if (field->merge != MERGE_KEEP)
      merge_field(into, row, field->member, field->merge);
  if (kind->merge)
    kind->merge(into, row);
}

void *snapshot_borrow(struct snapshot *snapshot, const struct row_kind *kind, const void *row) {
  ASSERT(!snapshot->is_finished);
  struct table *table = rows_of(snapshot, kind);
  bool merges = kind->identity[0].type;
  uint64_t hash = merges ? identity_hash(kind, row) : hash_string(table->count, "");
  void *own =
      merges ? table_find(table, hash, &(struct lookup){kind, row}, differs_from_lookup) : NULL;
  if (!own)
    return table_add(table, &snapshot->arena, hash, row, kind->row_size);
  merge_row(kind, own, row);
  return own;
}

void *snapshot_add(struct snapshot *snapshot, const struct row_kind *kind, const void *row) {
  size_t count = rows_of(snapshot, kind)->count;
  void *own = snapshot_borrow(snapshot, kind, row);
  if (rows_of(snapshot, kind)->count > count)
    FOR_EACH_FIELD (field, kind)
      if (field->member.type == TYPE_TEXT) {
        const char *copy = arena_string(&snapshot->arena, text_in(row, field->member));
        VALUE(const char *, own, field->member) = copy ? copy : "";
      }
  return own;
}

void *find_row(const struct snapshot *snapshot, const struct row_kind *kind, const void *row) {
  return table_find(rows_of(snapshot, kind), identity_hash(kind, row), &(struct lookup){kind, row},
                    differs_from_lookup);
}

const struct function_row *find_function(const struct snapshot *snapshot,
                                         const struct edge_end *end) {
  return find_row(
      snapshot, &functions_kind,
      &(struct function_row){.symbol = end->symbol, .file = end->file, .line = end->line});
}

/* An inline function may be spelled out in several files. Which copy runs
   depends on inlining, so only their sum means anything. */
void merge_one_definitions(struct snapshot *snapshot) {
  struct table *functions = &snapshot->functions;
  bool any = false;
  for (size_t i = 0; i < functions->count; i++)
    any |= ((struct function_row *)functions->rows[i])->one_definition;
  if (!any)
    return;
  snapshot->arena.failed |= !sort_by_members(functions, functions_kind.identity, NULL);
  size_t kept = 0;
  struct function_row *first_copy = NULL;
  for (size_t i = 0; i < functions->count; i++) {
    struct function_row *row = functions->rows[i];
    if (row->one_definition && first_copy && strcmp(first_copy->symbol, row->symbol) == 0) {
      merge_row(&functions_kind, first_copy, row);
    } else {
      functions->rows[kept++] = row;
      first_copy = row->one_definition ? row : first_copy;
    }
  }
  functions->count = kept;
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
  for (size_t i = 0; i < paths->count; i++) {
    struct path_row *path = paths->rows[i];
    path->depth = path->parent ? path->parent->depth + 1 : 0;
  }
  sort_rows(paths->rows, paths->count, path_depth_order);
  for (size_t first = 0, end = 0; first < paths->count;) {
    while (end < paths->count && path_depth_order(paths->rows[first], paths->rows[end]) == 0)
      end++;
    sort_rows(paths->rows + first, end - first, path_sibling_order);
    for (; first < end; first++)
      ((struct path_row *)paths->rows[first])->index = first;
  }
}

void snapshot_sort(struct snapshot *snapshot) {
  for (size_t i = 0; i < ROW_KIND_COUNT; i++) {
    struct table *table = rows_of(snapshot, row_kinds[i]);
    if (table != &snapshot->paths)
      snapshot->arena.failed |= !sort_by_members(table, row_kinds[i]->rank, row_kinds[i]->identity);
  }
  for (size_t i = 0; i < snapshot->scopes.count; i++)
    ((struct scope_row *)snapshot->scopes.rows[i])->index = i;
  order_paths(&snapshot->paths);
  snapshot->is_finished = true;
}

void snapshot_free(struct snapshot *snapshot) {
  arena_free(&snapshot->arena);
  *snapshot = (struct snapshot){0};
}

const struct row_kind *kind_of_record(char record) {
  /* Most records are of these two kinds, which need no search. */
  if (record == RECORD_FUNCTION || record == RECORD_EDGE)
    return NULL;
  for (size_t i = 0; record && i < ROW_KIND_COUNT; i++)
    if (row_kinds[i]->slots.record == record)
      return row_kinds[i];
  return NULL;
}
