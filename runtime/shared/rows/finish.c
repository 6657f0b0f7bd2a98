/* What follows from all of a snapshot's rows together. */
#include "shared/base/hash.h"
#include "shared/rows/snapshot.h"

#include <string.h>

int edge_end_order(const void *left, const void *right) {
  const struct edge_end *a = left;
  const struct edge_end *b = right;
  int order = strcmp(a->symbol, b->symbol);
  order = order ? order : strcmp(a->file, b->file);
  return order ? order : COMPARE_NUMBERS(a->line, b->line);
}

static int symbol_order(const void *end, const void *symbol) {
  return strcmp(((const struct edge_end *)end)->symbol, symbol);
}

/* `kept` has the one place that is left for each function with one definition. */
static bool move_to_kept(const struct snapshot *snapshot, const struct table *kept,
                         struct edge_end *end) {
  const struct edge_end *place =
      table_find(kept, hash_string(0, end->symbol), end->symbol, symbol_order);
  const struct function_row *own = place ? find_function(snapshot, end) : NULL;
  if (!place || edge_end_order(place, end) == 0 || (own && !own->one_definition))
    return false;
  *end = *place;
  return true;
}

static void close_gaps(struct table *table) {
  size_t count = 0;
  for (size_t i = 0; i < table->count; i++)
    if (table->rows[i])
      table->rows[count++] = table->rows[i];
  table->count = count;
}

static void follow_merged_functions(struct snapshot *snapshot) {
  struct table kept = {0};
  for (size_t i = 0; i < snapshot->functions.count; i++) {
    const struct function_row *row = snapshot->functions.rows[i];
    struct edge_end place = end_of_function(row);
    if (row->one_definition)
      table_add(&kept, &snapshot->arena, hash_string(0, row->symbol), &place, sizeof place);
  }
  for (size_t i = 0, count = snapshot->edges.count; i < count; i++) {
    struct edge_row moved = *(struct edge_row *)snapshot->edges.rows[i];
    bool has_moved = move_to_kept(snapshot, &kept, &moved.callee);
    if (move_to_kept(snapshot, &kept, &moved.caller) || has_moved) {
      snapshot_add(snapshot, &edges_kind, &moved);
      snapshot->edges.rows[i] = NULL;
    }
  }
  close_gaps(&snapshot->edges);
}

/* Edges have more calls than their callee if GCC dropped some, or one had not yet arrived. */
static void settle_callee(struct snapshot *snapshot, struct edge_row *const *edges, size_t count) {
  const struct function_row *callee = find_function(snapshot, &edges[0]->callee);
  if (!callee)
    return;
  uint64_t calls = 0;
  for (size_t i = 0; i < count; i++)
    calls = add_counts(calls, edges[i]->calls);
  for (size_t i = 0; i < count; i++)
    edges[i]->exact &= callee->exact && calls <= callee->calls;
  if (calls < callee->calls)
    snapshot_add(
        snapshot, &edges_kind,
        &(struct edge_row){edges[0]->callee, UNKNOWN_CALLER, callee->calls - calls, callee->exact});
}

static void settle_edges(struct snapshot *snapshot) {
  struct table *edges = &snapshot->edges;
  follow_merged_functions(snapshot);
  /* A row starts with its callee. */
  sort_rows(edges->rows, edges->count, edge_end_order);
  for (size_t first = 0, end = 0, count = edges->count; first < count; first = end) {
    while (end < count && edge_end_order(edges->rows[first], edges->rows[end]) == 0)
      end++;
    settle_callee(snapshot, (struct edge_row *const *)edges->rows + first, end - first);
  }
  for (size_t i = 0; i < edges->count; i++)
    if (!((const struct edge_row *)edges->rows[i])->calls)
      edges->rows[i] = NULL;
  close_gaps(edges);
}

/* Only the timers' own cost is taken out of a time, and these can cost as much. */
static void note_other_measures(struct snapshot *snapshot) {
  struct scope_row *const *scopes = (struct scope_row *const *)snapshot->scopes.rows;
  unsigned others = snapshot->event_files.count ? ALSO_EVENTS : 0;
  for (size_t i = 0; i < snapshot->scopes.count; i++)
    others |= !*scopes[i]->clock && scopes[i]->calls ? ALSO_METRICS : 0;
  for (size_t i = 0; i < snapshot->loops.count; i++)
    others |= VALUE(uint64_t, snapshot->loops.rows[i], loops_kind.amount) ? ALSO_LOOPS : 0;
  for (size_t i = 0; i < snapshot->scopes.count; i++)
    scopes[i]->also_measured |= *scopes[i]->clock ? others : 0;
}

/* One file may have had no match for a pattern that another file has. */
static void drop_needless_near_names(struct snapshot *snapshot) {
  for (size_t i = 0; i < snapshot->near_names.count; i++) {
    const struct near_name_row *near = snapshot->near_names.rows[i];
    const struct pattern_row *pattern =
        find_row(snapshot, &patterns_kind,
                 &(struct pattern_row){.key = near->key, .pattern = near->pattern});
    if (pattern && pattern->matched)
      snapshot->near_names.rows[i] = NULL;
  }
  close_gaps(&snapshot->near_names);
}

void snapshot_finish(struct snapshot *snapshot) {
  drop_needless_near_names(snapshot);
  note_other_measures(snapshot);
  merge_one_definitions(snapshot);
  if (snapshot->edges.count)
    settle_edges(snapshot);
  snapshot_sort(snapshot);
}
