/* What a run says about each function. */
#include "suggestion.h"

#include "base/cli.h"
#include "shared/base/hash.h"

#include <stdlib.h>
#include <string.h>

static const double usual_timed_call_cost = 40;

static int first_string_differs(const void *left, const void *right) {
  return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void *row_named(struct table *table, const char *name, size_t size, struct arena *arena) {
  uint64_t hash = hash_string(0, name);
  void *row = table_find(table, hash, &name, first_string_differs);
  if (row || !size)
    return row;
  const char **blank = allocate(1, size);
  *blank = name;
  row = table_add(table, arena, hash, blank, size);
  free(blank);
  return row;
}

struct family *family_of(struct suggestion *suggestion, const char *name) {
  return row_named(&suggestion->families, name, sizeof(struct family), &suggestion->arena);
}

static struct candidate *candidate_of(struct suggestion *suggestion, const char *name,
                                      const char *symbol) {
  struct family *family = family_of(suggestion, name);
  struct candidate *candidate =
      row_named(&suggestion->candidates, family->is_symbol ? name : symbol, sizeof *candidate,
                &suggestion->arena);
  if (!candidate->name) {
    candidate->name = name;
    family->members++;
  }
  return candidate;
}

static void add_function(struct suggestion *suggestion, const struct function_row *row) {
  struct candidate *candidate = candidate_of(suggestion, row->name, row->symbol);
  if (row->calls >= candidate->calls)
    candidate->lines = row->lines;
  candidate->calls = add_counts(candidate->calls, row->calls);
}

static void add_functions(struct suggestion *suggestion, const struct table *functions) {
  struct function_row *const *rows = (struct function_row *const *)functions->rows;
  for (size_t i = 0; i < functions->count; i++)
    family_of(suggestion, rows[i]->name)->is_symbol |= strcmp(rows[i]->name, rows[i]->symbol) == 0;
  for (size_t i = 0; i < functions->count; i++)
    if (*rows[i]->name && *rows[i]->symbol)
      add_function(suggestion, rows[i]);
}

static bool is_time(const struct scope_row *scope) { return strcmp(scope->metric, "time") == 0; }

static double own_time(const struct scope_row *scope) {
  return (double)at_least_zero(scope->flat, scope->overhead_left);
}

/* For each scope, the time of its tiny callees, which will be its own once they are
   excluded. The caller frees the result. */
static double *absorbed_times(const struct snapshot *snapshot, double call_cost) {
  double *by_scope = allocate(snapshot->scopes.count, sizeof *by_scope);
  double *by_path = allocate(snapshot->paths.count, sizeof *by_path);
  for (size_t i = snapshot->paths.count; i-- > 0;) {
    const struct path_row *path = snapshot->paths.rows[i];
    const struct scope_row *scope = path->scope;
    by_scope[scope->index] += by_path[i];
    if (path->parent && scope->flat && own_time(scope) < call_cost * (double)measured_calls(scope))
      by_path[path->parent->index] +=
          by_path[i] + own_time(scope) * (double)path->flat / (double)scope->flat;
  }
  free(by_path);
  return by_scope;
}

static void measure_call_cost(struct suggestion *suggestion, const struct table *scopes) {
  double calls = 0;
  for (size_t i = 0; i < scopes->count; i++) {
    const struct scope_row *scope = scopes->rows[i];
    calls += is_time(scope) ? (double)measured_calls(scope) : 0;
    suggestion->timing_cost += is_time(scope) ? (double)all_overhead(scope) : 0;
  }
  /* The runtime's own figure leaves out the lost optimisations, so it only raises this. */
  double cost = calls > 0 ? suggestion->timing_cost / calls : 0;
  suggestion->timed_call_cost = cost > usual_timed_call_cost ? cost : usual_timed_call_cost;
}

static void add_times(struct suggestion *suggestion, const struct snapshot *snapshot) {
  double *absorbed = absorbed_times(snapshot, suggestion->timed_call_cost);
  for (size_t i = 0; i < snapshot->scopes.count; i++) {
    const struct scope_row *scope = snapshot->scopes.rows[i];
    if (!is_time(scope) || !*scope->file || !*scope->name || !*scope->symbol)
      continue;
    struct candidate *candidate = candidate_of(suggestion, scope->name, scope->symbol);
    candidate->is_measured = true;
    /* The calls that a function slept through are taken to be like the others. */
    double scale = measured_calls(scope) ? (double)scope->calls / (double)measured_calls(scope) : 1;
    candidate->time_taken += scale * (own_time(scope) + absorbed[i]);
    /* include= can leave a timed function without a count. */
    if (candidate->calls < scope->calls)
      candidate->calls = scope->calls;
  }
  free(absorbed);
}

void gather_candidates(struct suggestion *suggestion, const struct snapshot *snapshot) {
  add_functions(suggestion, &snapshot->functions);
  measure_call_cost(suggestion, &snapshot->scopes);
  add_times(suggestion, snapshot);
}
