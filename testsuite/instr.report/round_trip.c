/* Rows that went through JSON reports add up to what they would have directly. The rows are
   made from the table of kinds, so a new kind is tested too. */
#include "base/cli.h"
#include "load/load.h"
#include "shared/render/report.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SEEDS = 200, MOST_PARTS = 3, MOST_ROWS = 12 };

static uint64_t state;

static size_t below(size_t limit) {
  state = state * 6364136223846793005U + 1442695040888963407U;
  return (state >> 33) % limit;
}

#define ONE_OF(array) (array)[below(sizeof(array) / sizeof *(array))]

/* Few values, so that many rows merge. The numbers add up without rounding. */
static const char *const texts[] = {"", "a", "\"\\\n\xc3\xa9"};
static const uint64_t counts[] = {0, 1, 2, INT64_MAX};
static const long double numbers[] = {0, -3, 0.25, 1e9, INFINITY, -INFINITY, NAN};

static void fill_field(const struct field *field, void *row) {
  struct member member = field->member;
  size_t choices = 0;
  while (field->choices && field->choices[choices])
    choices++;
  if (choices)
    VALUE(unsigned, row, member) = (unsigned)below(choices);
  else if (member.type == TYPE_TEXT)
    VALUE(const char *, row, member) = ONE_OF(texts);
  else if (member.type == TYPE_COUNT)
    VALUE(uint64_t, row, member) = ONE_OF(counts);
  else if (member.type == TYPE_SIGNED)
    VALUE(int64_t, row, member) = (int64_t)ONE_OF(counts) - 2;
  else if (member.type == TYPE_NUMBER)
    VALUE(long double, row, member) = ONE_OF(numbers);
  else if (member.type == TYPE_FLAG)
    VALUE(bool, row, member) = below(2);
  else if (member.type == TYPE_HISTOGRAM)
    (&VALUE(uint64_t, row, member))[below(HISTOGRAM_BUCKETS)] = ONE_OF(counts);
}

/* A figure and its overhead together fit in a count. */
#define LIMIT_AMOUNTS(row)                                                                         \
  ((row)->flat %= 5, (row)->overhead %= 5, (row)->accumulated %= 5,                                \
   (row)->accumulated_overhead %= 5)

/* What is true of the rows of every real run. */
static void make_consistent(const struct row_kind *kind, void *row) {
  if (kind == &functions_kind) {
    struct function_row *function = row;
    function->name = function->symbol;
    function->one_definition = *function->symbol == 'a';
  } else if (kind == &edges_kind) {
    struct edge_row *edge = row;
    edge->exact |= !edge->calls;
    /* Those of a counted function would have to fit its calls. */
    edge->callee.name = edge->callee.symbol = "uncounted";
    edge->caller.name = edge->caller.symbol;
    edge->caller = has_caller(edge) ? edge->caller : UNKNOWN_CALLER;
  } else if (kind == &statistics_kind && ((struct statistic_row *)row)->kind != STATISTIC_SET) {
    ((struct statistic_row *)row)->set_at = 0;
  } else if (kind == &scopes_kind) {
    struct scope_row *scope = row;
    LIMIT_AMOUNTS(scope);
    scope->overhead_left %= 5;
    if (!*scope->clock)
      scope->overhead = scope->accumulated_overhead = 0;
  } else if (kind == &processes_kind) {
    struct process_row *process = row;
    process->pid = state >> 1;
    settle_state(process);
    process->heap_total *= process->heap_followed;
    process->heap_peak *= process->heap_followed;
  }
}

static void add_rows(struct snapshot *snapshot) {
  for (size_t k = 0; k < ROW_KIND_COUNT; k++) {
    const struct row_kind *kind = row_kinds[k];
    for (size_t i = kind == &paths_kind ? 0 : below(MOST_ROWS); i > 0; i--) {
      void *row = allocate(1, kind->row_size);
      FOR_EACH_FIELD (field, kind)
        fill_field(field, row);
      make_consistent(kind, row);
      void *added = kind->check && kind->check(row) ? NULL : snapshot_add(snapshot, kind, row);
      if (kind == &scopes_kind) {
        struct path_row path = {.scope = added};
        FOR_EACH_FIELD (field, &paths_kind)
          fill_field(field, &path);
        LIMIT_AMOUNTS(&path);
        path.parent = snapshot_add(snapshot, &paths_kind, &path);
        ((struct scope_row *)row)->symbol = "callee";
        path.scope = snapshot_add(snapshot, kind, row);
        snapshot_add(snapshot, &paths_kind, &path);
      }
      free(row);
    }
  }
}

static bool is_same_field(const struct field *field, const void *left, const void *right) {
  if (field_text(field, left))
    return strcmp(field_text(field, left), field_text(field, right)) == 0;
  if (field->member.type == TYPE_HISTOGRAM)
    return memcmp(field_histogram(field, left), field_histogram(field, right),
                  HISTOGRAM_BUCKETS * sizeof(uint64_t)) == 0;
  long double a = field_number(field, left);
  long double b = field_number(field, right);
  return a == b || (isnan(a) && isnan(b));
}

static size_t compare(const struct snapshot *direct, const struct snapshot *loaded, int seed) {
  size_t compared = 0;
  for (size_t k = 0; k < ROW_KIND_COUNT; k++) {
    const struct table *left = rows_of(direct, row_kinds[k]);
    const struct table *right = rows_of(loaded, row_kinds[k]);
    if (left->count != right->count)
      die("seed %d: %zu %s became %zu", seed, left->count, row_kinds[k]->list, right->count);
    for (size_t i = 0; i < left->count; i++, compared++)
      FOR_EACH_FIELD (field, row_kinds[k]) {
        if (!is_same_field(field, left->rows[i], right->rows[i]))
          die("seed %d: %s[%zu].%s differs", seed, row_kinds[k]->list, i, field->key);
      }
  }
  for (size_t i = 0; i < direct->paths.count; i++) {
    const struct path_row *a = direct->paths.rows[i];
    const struct path_row *b = loaded->paths.rows[i];
    assert(a->scope->index == b->scope->index && a->depth == b->depth);
    assert(!a->parent || a->parent->index == b->parent->index);
  }
  return compared;
}

int main(void) {
  size_t compared = 0;
  for (int seed = 0; seed < SEEDS; seed++) {
    struct snapshot direct = {0};
    struct snapshot loaded = {0};
    state = (uint64_t)seed;
    for (int parts = 1 + seed % MOST_PARTS; parts > 0; parts--) {
      struct snapshot part = {0};
      uint64_t start = state;
      add_rows(&direct);
      state = start;
      add_rows(&part);
      snapshot_finish(&part);
      struct output output;
      report_json(output_open(&output, "part.json"), &part);
      output_close(&output);
      snapshot_free(&part);
      char *fault = load_run_quietly(&loaded, "part.json");
      if (fault)
        die("seed %d: %s", seed, fault);
    }
    snapshot_finish(&direct);
    snapshot_finish(&loaded);
    compared += compare(&direct, &loaded, seed);
    snapshot_free(&direct);
    snapshot_free(&loaded);
  }
  printf("%zu rows\n", compared);
  return 0;
}
