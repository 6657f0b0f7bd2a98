#include "selection.h"

#include "cli.h"
#include "report/text_parts.h"

#include <stdlib.h>
#include <string.h>

bool takes_everything(const struct selection *selection) {
  return filter_is_empty(&selection->filter) && !selection->grouping && !selection->metric &&
         !selection->never_called && !selection->most_rows;
}

static bool takes(const struct selection *selection, enum measure measure, const void *row,
                  size_t rank) {
  struct facts facts = facts_of(measure, row);
  if (selection->most_rows && rank >= selection->most_rows)
    return false;
  if (selection->never_called && (measure != MEASURE_FUNCTIONS || facts.calls))
    return false;
  if (selection->metric && measure == MEASURE_SCOPES &&
      strcmp(selection->metric, facts.family) != 0)
    return false;
  return filter_admits(&selection->filter, &facts);
}

/* The snapshot merges rows with one symbol and place, so that is all a group needs. */
static void rename_for_group(enum grouping grouping, const char **name, const char **symbol,
                             const char **file, uint64_t *line) {
  if (grouping == GROUP_BY_FILE && **file) {
    *name = *file;
    *file = "";
    *line = 0;
  }
  if (grouping)
    *symbol = *name;
}

static void add_function(struct snapshot *into, struct function_row row, enum grouping grouping) {
  rename_for_group(grouping, &row.name, &row.symbol, &row.file, &row.line);
  row.one_definition &= !grouping;
  snapshot_add_function(into, &row);
}

static void add_loop(struct snapshot *into, struct loop_row row, enum grouping grouping) {
  rename_for_group(grouping, &row.function, &row.symbol, &row.file, &row.line);
  if (grouping == GROUP_BY_FILE)
    row.ordinal = 0;
  snapshot_add_loop(into, &row);
}

static void add_row(struct snapshot *into, enum measure measure, const void *row,
                    enum grouping grouping) {
  if (measure == MEASURE_FUNCTIONS)
    add_function(into, *(const struct function_row *)row, grouping);
  else if (measure == MEASURE_COUNTERS)
    snapshot_add_counter(into, row);
  else if (measure == MEASURE_STATISTICS)
    snapshot_add_statistic(into, row);
  else if (measure == MEASURE_EVENTS)
    snapshot_add_event(into, row);
  else
    add_loop(into, *(const struct loop_row *)row, grouping);
}

/* The scopes and paths of `from`, by their indexes, and what becomes of them. */
struct tree_copy {
  struct snapshot *into;
  const struct snapshot *from;
  enum grouping grouping;
  struct scope_copy {
    bool taken;
    bool in_tree;
    struct scope_row *row;
  } * scopes;
  struct path_copy {
    bool taken;
    struct path_row *row; /* where its children go */
  } * paths;
};

static void choose_scopes_and_paths(struct tree_copy *copy, const struct selection *selection) {
  void *const *scopes = copy->from->scopes.rows;
  for (size_t i = 0, rank = 0; i < copy->from->scopes.count; i++) {
    rank = i && is_same_metric(scopes[i - 1], scopes[i]) ? rank + 1 : 0;
    copy->scopes[i].taken = takes(selection, MEASURE_SCOPES, scopes[i], rank);
  }
  for (size_t i = copy->from->paths.count; i-- > 0;) {
    const struct path_row *path = copy->from->paths.rows[i];
    copy->paths[i].taken |= copy->scopes[path->scope->index].taken;
    copy->scopes[path->scope->index].in_tree |= copy->paths[i].taken;
    if (selection->with_callers && path->parent)
      copy->paths[path->parent->index].taken |= copy->paths[i].taken;
  }
}

static void copy_scope(struct tree_copy *copy, struct scope_row row) {
  struct scope_copy *scope = &copy->scopes[row.index];
  if (!scope->taken && !scope->in_tree)
    return;
  rename_for_group(copy->grouping, &row.name, &row.symbol, &row.file, &row.line);
  /* The members of a group may call each other, so only the paths can add this up. */
  if (copy->grouping && scope->in_tree)
    row.accumulated = 0;
  scope->row = snapshot_add_scope(copy->into, &row);
}

static bool is_on_path(const struct path_row *path, const struct scope_row *scope) {
  while (path && path->scope != scope)
    path = path->parent;
  return path != NULL;
}

static void copy_path(struct tree_copy *copy, struct path_row row) {
  struct path_copy *path = &copy->paths[row.index];
  struct path_row *parent = row.parent ? copy->paths[row.parent->index].row : NULL;
  struct scope_row *scope = copy->scopes[row.scope->index].row;
  path->row = parent;
  if (!path->taken)
    return;
  if (copy->grouping && !is_on_path(parent, scope))
    scope->accumulated = add_counts(scope->accumulated, row.accumulated);
  if (parent && parent->scope == scope) {
    parent->calls = add_counts(parent->calls, row.calls);
    parent->flat = add_counts(parent->flat, row.flat);
    return;
  }
  row.scope = scope;
  row.parent = parent;
  path->row = snapshot_add_path(copy->into, &row);
}

static void select_tree(struct snapshot *into, const struct snapshot *from,
                        const struct selection *selection) {
  struct tree_copy copy = {into, from, selection->grouping,
                           allocate(from->scopes.count, sizeof *copy.scopes),
                           allocate(from->paths.count, sizeof *copy.paths)};
  choose_scopes_and_paths(&copy, selection);
  for (size_t i = 0; i < from->scopes.count; i++)
    copy_scope(&copy, *(const struct scope_row *)from->scopes.rows[i]);
  for (size_t i = 0; i < from->paths.count; i++)
    copy_path(&copy, *(const struct path_row *)from->paths.rows[i]);
  /* Calls that found the tree full are on no path, but a member's total has them. */
  for (size_t i = 0; copy.grouping && i < from->scopes.count; i++) {
    const struct scope_row *member = from->scopes.rows[i];
    struct scope_row *group = copy.scopes[i].row;
    if (group && group->accumulated < member->accumulated)
      group->accumulated = member->accumulated;
  }
  free(copy.scopes);
  free(copy.paths);
}

void select_rows(struct snapshot *into, const struct snapshot *from,
                 const struct selection *selection) {
  for (size_t i = 0; i < from->processes.count; i++)
    snapshot_add_process(into, from->processes.rows[i]);
  for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
    const struct table *table = rows_of(from, measure);
    for (size_t i = 0; measure != MEASURE_SCOPES && i < table->count; i++)
      if (takes(selection, measure, table->rows[i], i))
        add_row(into, measure, table->rows[i], selection->grouping);
  }
  for (size_t i = 0; (into->events.count || !from->events.count) && i < from->event_files.count;
       i++)
    snapshot_add_event_file(into, from->event_files.rows[i]);
  select_tree(into, from, selection);
}
