#include "selection.h"

#include "base/cli.h"
#include "shared/render/text.h"
#include "templates.h"

#include <stdlib.h>
#include <string.h>

bool takes_everything(const struct selection *selection) {
  return filter_is_empty(&selection->filter) && !selection->grouping && !selection->metric &&
         !selection->never_called && !selection->most_rows;
}

static bool takes(const struct selection *selection, const struct row_kind *kind, const void *row,
                  size_t rank) {
  struct facts facts = facts_of(kind, row);
  if (selection->most_rows && rank >= selection->most_rows)
    return false;
  if (selection->never_called && (kind != &functions_kind || facts.calls))
    return false;
  if (selection->metric && kind == &scopes_kind && strcmp(selection->metric, facts.family) != 0)
    return false;
  return filter_admits(&selection->filter, &facts);
}

/* The snapshot merges rows with one symbol and place, so that is all a group needs. */
static void rename_for_group(const struct row_kind *kind, void *row, enum grouping grouping,
                             const struct templates *templates) {
  if (!grouping || !kind->file.type)
    return;
  if (grouping == GROUP_BY_FILE && *text_in(row, kind->file)) {
    VALUE(const char *, row, kind->name) = text_in(row, kind->file);
    VALUE(const char *, row, kind->file) = "";
    VALUE(uint64_t, row, kind->line) = 0;
  }
  if (grouping == GROUP_BY_FILE && kind->ordinal.type)
    VALUE(uint64_t, row, kind->ordinal) = 0;
  VALUE(const char *, row, kind->symbol) = template_symbol(
      templates, text_in(row, kind->name), text_in(row, kind->symbol), text_in(row, kind->file));
  if (kind == &functions_kind)
    ((struct function_row *)row)->one_definition = false;
}

/* An edge's own name and place are its callee's. */
static void rename_caller(struct edge_row *edge, enum grouping grouping,
                          const struct templates *templates) {
  struct edge_row reversed = {.callee = edge->caller};
  rename_for_group(&edges_kind, &reversed, grouping, templates);
  edge->caller = reversed.callee;
}

static void select_table(struct snapshot *into, const struct row_kind *kind,
                         const struct table *table, const struct selection *selection,
                         const struct templates *templates) {
  void *row = allocate(1, kind->row_size);
  for (size_t i = 0; i < table->count; i++) {
    if (has_facts(kind) && !takes(selection, kind, table->rows[i], i))
      continue;
    rename_for_group(kind, memcpy(row, table->rows[i], kind->row_size), selection->grouping,
                     templates);
    if (kind == &edges_kind)
      rename_caller(row, selection->grouping, templates);
    snapshot_add(into, kind, row);
  }
  free(row);
}

/* The scopes and paths of `from`, by their indexes, and what becomes of them. */
struct tree_copy {
  struct snapshot *into;
  const struct snapshot *from;
  enum grouping grouping;
  const struct templates *templates;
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
    copy->scopes[i].taken = takes(selection, &scopes_kind, scopes[i], rank);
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
  rename_for_group(&scopes_kind, &row, copy->grouping, copy->templates);
  /* The members of a group may call each other, so only the paths can add this up. */
  if (copy->grouping && scope->in_tree)
    row.accumulated = row.accumulated_overhead = 0;
  scope->row = snapshot_add(copy->into, &scopes_kind, &row);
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
  if (copy->grouping && !is_on_path(parent, scope)) {
    scope->accumulated = add_counts(scope->accumulated, row.accumulated);
    scope->accumulated_overhead = add_counts(scope->accumulated_overhead, row.accumulated_overhead);
  }
  if (parent && parent->scope == scope) {
    parent->calls = add_counts(parent->calls, row.calls);
    parent->self_calls =
        add_counts(parent->self_calls, at_least_zero(row.calls, row.indirect_calls));
    parent->indirect_calls = add_counts(parent->indirect_calls, row.indirect_calls);
    parent->flat = add_counts(parent->flat, row.flat);
    parent->overhead = add_counts(parent->overhead, row.overhead);
    return;
  }
  row.scope = scope;
  row.parent = parent;
  path->row = snapshot_add(copy->into, &paths_kind, &row);
}

static void select_tree(struct snapshot *into, const struct snapshot *from,
                        const struct selection *selection, const struct templates *templates) {
  struct tree_copy copy = {into,
                           from,
                           selection->grouping,
                           templates,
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
    if (group && group->accumulated < member->accumulated) {
      group->accumulated = member->accumulated;
      group->accumulated_overhead = member->accumulated_overhead;
    }
  }
  free(copy.scopes);
  free(copy.paths);
}

void select_rows(struct snapshot *into, const struct snapshot *from,
                 const struct selection *selection) {
  struct templates templates = {0};
  if (selection->grouping == GROUP_BY_TEMPLATE)
    find_templates(&templates, from);
  for (size_t i = 0; i < ROW_KIND_COUNT; i++) {
    const struct row_kind *kind = row_kinds[i];
    bool lost_its_events = kind == &event_files_kind && from->events.count && !into->events.count;
    if (kind != &scopes_kind && kind != &paths_kind && !lost_its_events)
      select_table(into, kind, rows_of(from, kind), selection, &templates);
  }
  select_tree(into, from, selection, &templates);
  arena_free(&templates.arena);
}
