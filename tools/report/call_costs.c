/* Puts what the call trees measured on the graph's arcs.

   A tree knows only the nearest scope outside a call. Where no edge says who made the call, that
   scope is taken to. Otherwise the amount goes back to it through the functions between, which
   have no scope, and is shared by calls wherever there is more than one way, as gprof does. */
#include "call_graph.h"

#include "base/cli.h"

#include <stdlib.h>

struct visit {
  size_t search;   /* the last that came here */
  size_t finished; /* its place in `order` */
  struct node *from;
  const struct arc *next;
  uint64_t amount; /* that still has to go back to its callers */
};

/* The functions that one scope can reach without opening another. */
struct routing {
  struct call_graph *graph;
  size_t event;
  struct node *outer;
  size_t search;
  struct visit *visits; /* by node */
  struct node **order;  /* callees before their callers, but for recursion */
  size_t count;
};

static bool has_scope(const struct node *node, size_t event) {
  return node->costs[event].has_scope;
}

/* Each caller of a function asks this, so the answer is kept. The calls that one metric claims
   come from its own scopes, and so cannot change the answer for that metric. */
static bool has_caller_with_no_scope(struct node *node, size_t event) {
  struct node_cost *cost = &node->costs[event];
  if (cost->are_callers_checked)
    return cost->has_caller_with_no_scope;
  cost->are_callers_checked = true;
  for (const struct arc *arc = node->incoming; arc; arc = arc->next_incoming)
    if (arc->calls && arc != node->from_unknown && !has_scope(arc->caller, event))
      cost->has_caller_with_no_scope = true;
  return cost->has_caller_with_no_scope;
}

static bool has_cost(const struct call_graph *graph, const struct arc *arc) {
  bool any = false;
  for (size_t event = 0; event < graph->event_count; event++)
    any |= arc->costs[event] > 0;
  return any;
}

/* Gives the outer scope its calls, as far as their caller is unknown. Returns its arc. */
static struct arc *claim_calls(struct call_graph *graph, const struct nesting *nesting) {
  struct arc *arc = arc_between(graph, nesting->outer, nesting->inner);
  struct arc *unknown = nesting->inner->from_unknown;
  uint64_t missing = at_least_zero(nesting->calls, arc->calls);
  uint64_t spare = at_least_zero(unknown->calls, has_cost(graph, unknown));
  missing = missing < spare ? missing : spare;
  unknown->calls -= missing;
  arc->calls += missing;
  return arc;
}

static void visit(struct routing *routing, struct node *node, struct node *from) {
  routing->visits[node->index] =
      (struct visit){.search = routing->search, .from = from, .next = node->outgoing};
}

/* A function with no count has no known calls, but it has run if it has made some. */
static bool leads_on(const struct routing *routing, const struct arc *arc) {
  bool is_only_way = arc == arc->callee->incoming && !arc->next_incoming;
  return (arc->calls || is_only_way) && !has_scope(arc->callee, routing->event) &&
         routing->visits[arc->callee->index].search != routing->search;
}

static void search_from(struct routing *routing, const struct nesting *nesting) {
  routing->event = nesting->event;
  routing->outer = nesting->outer;
  routing->search++;
  routing->count = 0;
  visit(routing, routing->outer, NULL);
  for (struct node *node = routing->outer; node;) {
    struct visit *here = &routing->visits[node->index];
    const struct arc *arc = here->next;
    if (!arc) {
      routing->order[here->finished = routing->count++] = node;
      node = here->from;
      continue;
    }
    here->next = arc->next_outgoing;
    if (leads_on(routing, arc)) {
      visit(routing, arc->callee, node);
      node = arc->callee;
    }
  }
}

/* The arcs that may carry an amount, from the likeliest. */
enum way { FROM_BETWEEN, FROM_NO_SCOPE, FROM_ANY };

static bool may_carry(const struct routing *routing, const struct arc *arc, enum way way) {
  const struct visit *caller = &routing->visits[arc->caller->index];
  if (!arc->calls || arc->caller == arc->callee)
    return false;
  if (way == FROM_ANY)
    return true;
  /* The unknown caller has the outer scope's amount already. */
  if (way == FROM_NO_SCOPE)
    return !has_scope(arc->caller, routing->event) &&
           (arc != arc->callee->from_unknown || arc->caller == routing->outer);
  if (caller->search != routing->search)
    return false;
  return has_scope(arc->callee, routing->event)
             ? !has_scope(arc->caller, routing->event)
             : caller->finished > routing->visits[arc->callee->index].finished;
}

static uint64_t part_of(uint64_t amount, unsigned __int128 part, unsigned __int128 whole) {
  /* The product must fit. */
  for (; whole > UINT64_MAX; whole /= 2)
    part /= 2;
  return (uint64_t)(amount * part / whole);
}

static void add_cost(struct arc *arc, size_t event, uint64_t amount) {
  arc->costs[event] = add_counts(arc->costs[event], amount);
}

/* Returns how many arcs took a part. The parts add up exactly. */
static size_t share(struct routing *routing, const struct node *callee, uint64_t amount,
                    enum way way) {
  unsigned __int128 all_calls = 0;
  for (const struct arc *arc = callee->incoming; arc; arc = arc->next_incoming)
    all_calls += may_carry(routing, arc, way) ? arc->calls : 0;
  unsigned __int128 calls = 0;
  uint64_t given = 0;
  size_t count = 0;
  for (struct arc *arc = callee->incoming; all_calls && arc; arc = arc->next_incoming) {
    if (!may_carry(routing, arc, way))
      continue;
    uint64_t part = part_of(amount, calls += arc->calls, all_calls) - given;
    given += part;
    add_cost(arc, routing->event, part);
    uint64_t *waiting = &routing->visits[arc->caller->index].amount;
    *waiting = add_counts(*waiting, way == FROM_BETWEEN ? part : 0);
    count++;
  }
  return count;
}

/* Readers take "calls=0" for no call at all, so an amount needs one to be on. */
static void share_among_all(struct routing *routing, const struct node *callee, uint64_t amount) {
  if (amount && !share(routing, callee, amount, FROM_ANY)) {
    callee->from_unknown->calls = 1;
    add_cost(callee->from_unknown, routing->event, amount);
  }
}

/* The part of an amount that was not in the calls of this arc. */
static uint64_t beyond(const struct nesting *nesting, const struct arc *arc) {
  uint64_t calls = nesting->calls ? nesting->calls : 1;
  return nesting->amount - part_of(nesting->amount, arc->calls < calls ? arc->calls : calls, calls);
}

/* For when the graph has no way from one scope to the other. With no edges to keep to, it gets
   one, though another metric may have those calls on another arc. */
static void make_way(struct call_graph *graph, const struct nesting *nesting) {
  struct arc *arc = claim_calls(graph, nesting);
  if (nesting->inner->has_edges || !beyond(nesting, arc))
    return;
  graph->repeats_calls |= nesting->calls > 0;
  /* One that was open at a fork or a reset has none. */
  arc->calls = nesting->calls ? nesting->calls : 1;
}

static void place_nesting(struct routing *routing, const struct nesting *nesting) {
  struct call_graph *graph = routing->graph;
  const struct node *inner = nesting->inner;
  bool is_root = nesting->outer == graph->unknown_caller;
  struct arc *direct = arc_between(graph, nesting->outer, nesting->inner);
  uint64_t rest = is_root ? nesting->amount : beyond(nesting, direct);
  size_t ways = rest ? share(routing, inner, rest, FROM_BETWEEN) : 0;
  if (rest && !ways && !is_root) {
    make_way(graph, nesting);
    rest = beyond(nesting, direct);
  }
  add_cost(direct, routing->event, nesting->amount - rest);
  graph->has_estimates |= rest && (!is_root || ways != 1);
  if (!rest || ways || share(routing, inner, rest, FROM_NO_SCOPE))
    return;
  if (direct->calls)
    add_cost(direct, routing->event, rest);
  else
    share_among_all(routing, inner, rest);
}

static void pass_back(struct routing *routing) {
  for (size_t i = 0; i + 1 < routing->count; i++) {
    uint64_t amount = routing->visits[routing->order[i]->index].amount;
    if (amount && share(routing, routing->order[i], amount, FROM_BETWEEN) > 1)
      routing->graph->has_estimates = true;
  }
}

/* The metric with the most scopes knows the callers best, so it claims the calls first. */
static int nesting_order(const void *left, const void *right, const void *any_sizes) {
  const struct nesting *a = left;
  const struct nesting *b = right;
  const size_t *sizes = any_sizes;
  int order = COMPARE_NUMBERS(sizes[b->event], sizes[a->event]);
  order = order ? order : COMPARE_NUMBERS(a->event, b->event);
  order = order ? order : COMPARE_NUMBERS(a->outer->index, b->outer->index);
  return order ? order : COMPARE_NUMBERS(a->inner->index, b->inner->index);
}

static void order_nestings(const struct call_graph *graph, struct table *nestings) {
  size_t *sizes = allocate(graph->event_count, sizeof *sizes);
  for (size_t i = 0; i < nestings->count; i++)
    sizes[((const struct nesting *)nestings->rows[i])->event]++;
  sort_rows_with(nestings->rows, nestings->count, nesting_order, sizes);
  free(sizes);
}

void place_costs(struct call_graph *graph, struct table *nestings) {
  order_nestings(graph, nestings);
  for (size_t i = 0; i < nestings->count; i++) {
    const struct nesting *nesting = nestings->rows[i];
    if (nesting->outer != graph->unknown_caller &&
        !has_caller_with_no_scope(nesting->inner, nesting->event))
      claim_calls(graph, nesting);
  }
  struct routing routing = {.graph = graph,
                            .visits = allocate(graph->nodes.count, sizeof *routing.visits),
                            .order = allocate(graph->nodes.count, sizeof *routing.order)};
  for (size_t i = 0; i < nestings->count; i++) {
    const struct nesting *nesting = nestings->rows[i];
    if (i == 0 || nesting->outer != routing.outer || nesting->event != routing.event) {
      pass_back(&routing);
      search_from(&routing, nesting);
    }
    place_nesting(&routing, nesting);
  }
  pass_back(&routing);
  for (routing.event = 0; routing.event < graph->event_count; routing.event++) {
    bool is_count = routing.event == EVENT_CALLS || routing.event == graph->metrics_end;
    for (size_t i = 1; is_count && i < graph->nodes.count; i++) {
      const struct node *node = graph->nodes.rows[i];
      share_among_all(&routing, node, node->costs[routing.event].own);
    }
  }
  free(routing.visits);
  free(routing.order);
}
