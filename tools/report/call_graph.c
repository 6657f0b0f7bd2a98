#include "call_graph.h"

#include "base/cli.h"
#include "facts.h"
#include "shared/base/hash.h"
#include "shared/render/text.h"

#include <stdlib.h>
#include <string.h>

static int is_other_function(const void *row, const void *key) {
  const struct node *node = row;
  const struct node *wanted = key;
  return strcmp(node->symbol, wanted->symbol) != 0 ||
         (!node->one_definition &&
          (strcmp(node->file, wanted->file) != 0 || node->line != wanted->line));
}

static struct node *add_node(struct call_graph *graph, struct node node) {
  node.costs = arena_allocate(&graph->arena, graph->event_count * sizeof *node.costs);
  node.index = graph->nodes.count;
  return table_add(&graph->nodes, &graph->arena, hash_string(0, node.symbol), &node, sizeof node);
}

static struct node *node_at(struct call_graph *graph, const char *name, const char *symbol,
                            const char *file, uint64_t line) {
  struct node wanted = {.name = name, .symbol = symbol, .file = file, .line = line};
  struct node *node = table_find(&graph->nodes, hash_string(0, symbol), &wanted, is_other_function);
  return node ? node : add_node(graph, wanted);
}

static int is_other_arc(const void *row, const void *key) {
  const struct arc *a = row;
  const struct arc *b = key;
  return a->caller != b->caller || a->callee != b->callee;
}

static uint64_t hash_of_pair(const struct node *first, const struct node *second) {
  return hash_bytes(first->index, &second->index, sizeof second->index);
}

struct arc *arc_between(struct call_graph *graph, struct node *caller, struct node *callee) {
  struct arc wanted = {caller, callee, .next_incoming = callee->incoming,
                       .next_outgoing = caller->outgoing};
  uint64_t hash = hash_of_pair(caller, callee);
  struct arc *arc = table_find(&graph->arcs, hash, &wanted, is_other_arc);
  if (arc)
    return arc;
  wanted.costs = arena_allocate(&graph->arena, graph->event_count * sizeof *wanted.costs);
  arc = table_add(&graph->arcs, &graph->arena, hash, &wanted, sizeof wanted);
  return caller->outgoing = callee->incoming = arc;
}

static void add_functions(struct call_graph *graph, const struct table *functions) {
  for (size_t i = 0; i < functions->count; i++) {
    const struct function_row *row = functions->rows[i];
    struct node *node = add_node(graph, (struct node){row->name, row->symbol, row->file, row->line,
                                                      .one_definition = row->one_definition});
    node->costs[EVENT_CALLS].own = row->calls;
  }
}

static struct node *node_of_end(struct call_graph *graph, const struct edge_end *end) {
  return node_at(graph, end->name, end->symbol, end->file, end->line);
}

static void add_edges(struct call_graph *graph, const struct table *edges) {
  for (size_t i = 0; i < edges->count; i++) {
    const struct edge_row *row = edges->rows[i];
    struct node *caller =
        has_caller(row) ? node_of_end(graph, &row->caller) : graph->unknown_caller;
    struct arc *arc = arc_between(graph, caller, node_of_end(graph, &row->callee));
    arc->calls = add_counts(arc->calls, row->calls);
    arc->callee->has_edges = true;
  }
}

/* A loop has its own line, and not its function's. */
struct loop_search {
  const struct facts *loop;
  struct node **nearest;
};

static int consider_owner(const void *row, const void *key) {
  struct node *node = (struct node *)row;
  const struct facts *loop = ((const struct loop_search *)key)->loop;
  struct node **nearest = ((const struct loop_search *)key)->nearest;
  if (strcmp(node->symbol, loop->symbol) == 0 &&
      (node->one_definition || strcmp(node->file, loop->file) == 0) &&
      (!*nearest || loop->line - node->line < loop->line - (*nearest)->line))
    *nearest = node;
  return 1;
}

static void add_loops(struct call_graph *graph, const struct table *loops) {
  for (size_t i = 0; i < loops->count; i++) {
    struct facts loop = facts_of(&loops_kind, loops->rows[i]);
    struct node *node = NULL;
    table_find(&graph->nodes, hash_string(0, loop.symbol), &(struct loop_search){&loop, &node},
               consider_owner);
    node = node ? node : node_at(graph, loop.name, loop.symbol, loop.file, loop.line);
    struct loop_cost *cost = arena_allocate(&graph->arena, sizeof *cost);
    *cost = (struct loop_cost){strcmp(node->file, loop.file) == 0 ? loop.line : node->line,
                               (uint64_t)loop.amount, node->loops};
    node->loops = cost;
    uint64_t *own = &node->costs[graph->metrics_end].own;
    *own = add_counts(*own, cost->iterations);
  }
}

struct placed_scope {
  struct node *node;
  size_t event;
  bool is_folded; /* into its callers, as if it had no scope */
};

/* A function that slept through nearly all its calls would seem to cost less than its own callees.
   One whose outermost calls were timed has a sizeable figure, and so keeps it. */
static void choose_folded(struct placed_scope *placed, const struct snapshot *snapshot) {
  struct scope_row *const *scopes = (struct scope_row *const *)snapshot->scopes.rows;
  uint64_t total = 0;
  for (size_t i = 0; i < snapshot->scopes.count; i++) {
    if (!i || !is_same_metric(scopes[i - 1], scopes[i]))
      total = metric_total(&snapshot->scopes, scopes[i]).flat;
    placed[i].is_folded = scopes[i]->untimed_calls > measured_calls(scopes[i]) &&
                          !scopes[i]->unplaced_calls && scopes[i]->accumulated < total / 50;
  }
  for (size_t i = 0; i < snapshot->paths.count; i++) {
    const struct path_row *path = snapshot->paths.rows[i];
    placed[path->scope->index].is_folded &= path->parent != NULL;
  }
}

static struct placed_scope *add_scopes(struct call_graph *graph, const struct snapshot *snapshot) {
  const struct table *scopes = &snapshot->scopes;
  struct placed_scope *placed = arena_allocate(&graph->arena, scopes->count * sizeof *placed);
  choose_folded(placed, snapshot);
  for (size_t i = 0, event = EVENT_FIRST_METRIC; i < scopes->count; i++) {
    const struct scope_row *row = scopes->rows[i];
    event += i && !is_same_metric(scopes->rows[i - 1], row);
    placed[i].node = node_at(graph, row->name, row->symbol, row->file, row->line);
    placed[i].event = event;
    if (placed[i].is_folded)
      continue;
    struct node_cost *cost = &placed[i].node->costs[event];
    cost->own = add_counts(cost->own, row->flat);
    cost->accumulated = add_counts(cost->accumulated, row->accumulated);
    cost->scope_calls = add_counts(cost->scope_calls, row->calls);
    cost->has_scope = true;
  }
  return placed;
}

static int is_other_nesting(const void *row, const void *key) {
  const struct nesting *a = row;
  const struct nesting *b = key;
  return a->event != b->event || a->outer != b->outer || a->inner != b->inner;
}

static void add_nesting(struct call_graph *graph, struct table *nestings, struct nesting more) {
  uint64_t hash = hash_of_pair(more.outer, more.inner);
  struct nesting *known = table_find(nestings, hash, &more, is_other_nesting);
  if (known) {
    known->calls = add_counts(known->calls, more.calls);
    known->amount = add_counts(known->amount, more.amount);
  } else {
    table_add(nestings, &graph->arena, hash, &more, sizeof more);
  }
  uint64_t *in_tree = &more.inner->costs[more.event].in_tree;
  *in_tree = add_counts(*in_tree, more.amount);
}

/* Only a group, or the copies of an inline function, can be on one path twice. */
static bool reenters(const struct path_row *path, const struct placed_scope *scopes) {
  const struct node *node = scopes[path->scope->index].node;
  while ((path = path->parent) && scopes[path->scope->index].node != node)
    continue;
  return path != NULL;
}

static void add_paths(struct call_graph *graph, struct table *nestings, const struct table *paths,
                      const struct placed_scope *scopes) {
  for (size_t i = 0; i < paths->count; i++) {
    const struct path_row *path = paths->rows[i];
    struct placed_scope inner = scopes[path->scope->index];
    const struct path_row *parent = path->parent;
    while (parent && scopes[parent->scope->index].is_folded)
      parent = parent->parent;
    struct node *outer = parent ? scopes[parent->scope->index].node : graph->unknown_caller;
    if (inner.is_folded) {
      outer->costs[inner.event].own = add_counts(outer->costs[inner.event].own, path->flat);
      continue;
    }
    uint64_t calls = at_least_zero(path->calls, add_counts(path->self_calls, path->indirect_calls));
    add_nesting(graph, nestings,
                (struct nesting){inner.event, outer, inner.node, calls,
                                 reenters(path, scopes) ? 0 : path->accumulated});
    if (path->self_calls)
      add_nesting(graph, nestings,
                  (struct nesting){inner.event, inner.node, inner.node, path->self_calls, 0});
  }
}

/* The calls that no edge has, and the amounts that no path has, as when the tree was full. */
static void add_remainders(struct call_graph *graph, struct table *nestings, struct node *node) {
  uint64_t calls = node->costs[EVENT_CALLS].own;
  for (size_t event = EVENT_FIRST_METRIC; event < graph->metrics_end; event++) {
    const struct node_cost *cost = &node->costs[event];
    calls = cost->scope_calls > calls ? cost->scope_calls : calls;
    if (cost->accumulated > cost->in_tree)
      add_nesting(graph, nestings,
                  (struct nesting){event, graph->unknown_caller, node, 0,
                                   cost->accumulated - cost->in_tree});
  }
  /* A filter may have left some edges out. */
  for (const struct arc *arc = node->incoming; arc; arc = arc->next_incoming)
    calls = at_least_zero(calls, arc->calls);
  node->from_unknown = arc_between(graph, graph->unknown_caller, node);
  node->from_unknown->calls = add_counts(node->from_unknown->calls, calls);
}

bool makes_calls(const struct node *node) {
  const struct arc *arc = node->outgoing;
  while (arc && !arc->calls)
    arc = arc->next_outgoing;
  return arc != NULL;
}

/* With no other arc to or from it, a function needs no caller for its figures to be right. */
static bool can_stand_alone(const struct call_graph *graph, const struct node *node) {
  bool alone = !makes_calls(node);
  for (const struct arc *arc = node->incoming; arc; arc = arc->next_incoming)
    alone &= !arc->calls || arc == node->from_unknown;
  for (size_t event = EVENT_FIRST_METRIC; event < graph->metrics_end; event++)
    alone &= node->costs[event].own == node->costs[event].accumulated;
  return alone && !node->has_edges;
}

void build_call_graph(struct call_graph *graph, const struct snapshot *snapshot) {
  const struct table *scopes = &snapshot->scopes;
  graph->metrics_end = EVENT_FIRST_METRIC;
  for (size_t i = 0; i < scopes->count; i++)
    graph->metrics_end += !i || !is_same_metric(scopes->rows[i - 1], scopes->rows[i]);
  graph->event_count = graph->metrics_end + (snapshot->loops.count > 0);
  /* No row has that line, so no scope is taken for it. */
  graph->unknown_caller = node_at(graph, "(unknown caller)", "", "", UINT64_MAX);
  add_functions(graph, &snapshot->functions);
  const struct placed_scope *placed = add_scopes(graph, snapshot);
  add_edges(graph, &snapshot->edges);
  add_loops(graph, &snapshot->loops);
  graph->unknown_caller->line = 0;
  struct table nestings = {0};
  add_paths(graph, &nestings, &snapshot->paths, placed);
  for (size_t i = 1; i < graph->nodes.count; i++)
    add_remainders(graph, &nestings, graph->nodes.rows[i]);
  place_costs(graph, &nestings);
  for (size_t i = 1; i < graph->nodes.count; i++) {
    struct node *node = graph->nodes.rows[i];
    if (can_stand_alone(graph, node))
      node->from_unknown->calls = 0;
  }
}
