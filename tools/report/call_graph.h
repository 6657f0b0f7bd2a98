/* One graph from the counts, the edges, each metric's call tree and the loops.

   Its readers take a function's inclusive cost to be that of the calls to it. So each call is on
   one arc, and the arcs into a function add up to its accumulated figure in each metric that it
   has a scope for. Calls and iterations are not known by subtree: there they add up to its own. */
#ifndef INSTR_TOOLS_REPORT_CALL_GRAPH_H
#define INSTR_TOOLS_REPORT_CALL_GRAPH_H

#include "shared/rows/snapshot.h"

/* The metrics follow in the snapshot's order, and then iterations, if there are loops. */
enum { EVENT_CALLS, EVENT_FIRST_METRIC };

struct node {
  const char *name;
  const char *symbol;
  const char *file;
  uint64_t line;
  bool one_definition;
  bool has_edges;
  struct node_cost {
    uint64_t own;
    uint64_t accumulated;
    uint64_t scope_calls;
    uint64_t in_tree; /* of `accumulated` */
    bool has_scope;
    bool are_callers_checked; /* for the next field */
    bool has_caller_with_no_scope;
  } * costs; /* by event */
  struct loop_cost {
    uint64_t line;
    uint64_t iterations;
    struct loop_cost *next;
  } * loops;
  struct arc *incoming;
  struct arc *outgoing;
  struct arc *from_unknown;
  size_t index;
};

/* One with no calls does not exist. */
struct arc {
  struct node *caller;
  struct node *callee;
  uint64_t calls;
  uint64_t *costs; /* by event */
  struct arc *next_incoming;
  struct arc *next_outgoing;
};

struct call_graph {
  struct arena arena;
  struct table nodes;
  struct table arcs;
  struct node *unknown_caller;
  size_t event_count;
  size_t metrics_end;
  bool repeats_calls; /* two metrics saw them from different scopes, and nothing links those */
  bool has_estimates; /* some metric's amount could have come by more than one arc */
};

/* `graph` starts zeroed, and points into the snapshot. Free its arena afterwards. */
void build_call_graph(struct call_graph *graph, const struct snapshot *snapshot);
bool makes_calls(const struct node *node);

/* Between call_graph.c and call_costs.c. */

/* The calls of one scope straight inside another, on all paths. */
struct nesting {
  size_t event;
  struct node *outer; /* the unknown caller, for a root */
  struct node *inner;
  uint64_t calls;
  uint64_t amount;
};

struct arc *arc_between(struct call_graph *graph, struct node *caller, struct node *callee);
/* Gives the arcs their costs. It reorders the nestings. */
void place_costs(struct call_graph *graph, struct table *nestings);

#endif
