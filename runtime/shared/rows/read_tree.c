/* One thread's call tree for one metric. A scope's totals are those of its nodes.

   The cost of measuring is taken out here, node by node, and never more than a node has. So
   whatever adds rows up later stays consistent, and is never negative. */
#include "shared/rows/reading.h"

struct amount {
  uint64_t raw;
  uint64_t estimate; /* of its overhead, in OVERHEAD_PARTS */
  uint64_t overhead; /* what is taken out */
};

struct read_node {
  const struct tree_node *node; /* NULL if its chunk never reached the file */
  bool used;
  struct amount flat;
  struct amount folded;
  struct amount subtree; /* the flat amounts of the node and all below it */
  uint64_t unscaled_subtree;
  struct amount accumulated;
  struct scope_row *scope;
  struct path_row *path;
};

struct stored_tree {
  const struct tree_payload *head;
  bool is_old;
  const struct numbered_name *metric;
  struct read_node *nodes; /* by number */
  size_t node_limit;
};

static size_t head_size(const struct stored_tree *tree) {
  return tree->is_old ? offsetof(struct tree_payload, overhead) : sizeof(struct tree_payload);
}

static size_t node_size(const struct stored_tree *tree) {
  return tree->is_old ? offsetof(struct tree_node, overhead) : sizeof(struct tree_node);
}

static size_t nodes_in(const struct stored_tree *tree, const struct chunk *chunk) {
  return (chunk->payload_size - head_size(tree)) / node_size(tree);
}

static struct read_node *parent_of(const struct stored_tree *tree, const struct read_node *read) {
  uint32_t number = read->node->parent;
  return number < (size_t)(read - tree->nodes) && tree->nodes[number].node ? &tree->nodes[number]
                                                                           : NULL;
}

static struct amount amount_of(uint64_t raw, uint64_t estimate) {
  uint64_t overhead = estimate / OVERHEAD_PARTS;
  raw = add_counts(0, raw);
  return (struct amount){raw, estimate, overhead < raw ? overhead : raw};
}

static uint64_t scaled(const struct stored_tree *tree, uint64_t figure) {
  uint64_t scale = tree->is_old ? 0 : tree->head->scale;
  return scale ? (uint64_t)((unsigned __int128)figure * scale >> 32) : figure;
}

static uint64_t net(struct amount amount) { return at_least_zero(amount.raw, amount.overhead); }

static void add_amount(struct amount *sum, struct amount more) {
  sum->raw = add_counts(sum->raw, more.raw);
  sum->estimate = add_counts(sum->estimate, more.estimate);
  sum->overhead = add_counts(sum->overhead, more.overhead);
}

/* Returns the flat amounts of the calls that found the tree full. */
static struct amount read_flat_amounts(struct stored_tree *tree) {
  struct amount unplaced = {0};
  for (struct read_node *read = tree->nodes; read < tree->nodes + tree->node_limit; read++) {
    if (!read->node || !read->node->scope)
      continue;
    read->flat = amount_of(scaled(tree, read->node->flat),
                           tree->is_old ? 0 : scaled(tree, read->node->overhead));
    if (read->node->parent == TREE_UNPLACED)
      add_amount(&unplaced, read->flat);
  }
  return unplaced;
}

static struct amount share_of(struct amount whole, uint64_t raw) {
  raw = add_counts(0, raw);
  double share = raw < whole.raw ? (double)raw / (double)whole.raw : raw > 0;
  uint64_t overhead = (uint64_t)(share * (double)whole.overhead);
  return (struct amount){raw, (uint64_t)(share * (double)whole.estimate),
                         overhead < raw ? overhead : raw};
}

/* A node accumulates its subtree, and also the scopes above it that were entered again. Adding
   those two up keeps rounding from showing. */
static void read_accumulated_amount(const struct stored_tree *tree, struct read_node *read) {
  const struct tree_node *node = read->node;
  uint64_t raw = accumulated_so_far(node->accumulated, tree->head->last_reading);
  uint64_t estimate =
      tree->is_old ? 0 : overhead_so_far(node->accumulated_overhead, tree->head->overhead);
  read->accumulated = amount_of(scaled(tree, at_least_zero(raw, read->unscaled_subtree)),
                                at_least_zero(scaled(tree, estimate), read->subtree.estimate));
  add_amount(&read->accumulated, read->subtree);
}

/* After a reset or a fork, nodes stay behind with nothing in them. */
static void read_amounts(struct stored_tree *tree) {
  struct amount unplaced = read_flat_amounts(tree);
  for (size_t number = tree->node_limit; number-- > 0;) {
    struct read_node *read = &tree->nodes[number];
    const struct tree_node *node = read->node;
    if (!node || !node->scope)
      continue;
    read->used |= node->calls || node->flat || node->accumulated;
    read->folded = share_of(unplaced, scaled(tree, node->folded_flat));
    read->unscaled_subtree += node->flat + node->folded_flat;
    add_amount(&read->subtree, read->flat);
    add_amount(&read->subtree, read->folded);
    read_accumulated_amount(tree, read);
    struct read_node *parent = parent_of(tree, read);
    if (read->used && parent) {
      parent->used = true;
      add_amount(&parent->subtree, read->subtree);
      parent->unscaled_subtree += read->unscaled_subtree;
    }
  }
}

static const char *name_of_clock(uint64_t clock) {
  return clock == TREE_WALL_CLOCK ? WALL_CLOCK : clock == TREE_CPU_CLOCK ? CPU_CLOCK : "";
}

static const char *clock_of(const struct stored_tree *tree) {
  if (tree->is_old)
    return span_is(span_of(tree->metric->strings[METRIC_NAME]), "time") ? WALL_CLOCK : "";
  return name_of_clock(tree->head->clock);
}

/* An old tree has only the cost of a call. About half falls inside the scope, and half in its
 * caller. */
static uint64_t rough_overhead(const struct stored_tree *tree, uint64_t calls) {
  return tree->is_old ? (uint64_t)((unsigned __int128)calls * tree->metric->detail / 2 & INT64_MAX)
                      : 0;
}

static void add_node(struct reading *reading, const struct stored_tree *tree,
                     struct read_node *read) {
  const struct tree_node *node = read->node;
  const struct numbered_name *name = find_name(reading, ENTRY_SCOPE, node->scope);
  if (!name)
    return;
  const struct read_node *parent = parent_of(tree, read);
  bool placed = node->parent == TREE_ROOT || (parent && parent->path);
  uint64_t calls = add_counts(0, node->calls);
  struct numbered_name *sleeper =
      reading->has_sleepers ? find_name(reading, ENTRY_SLEEPER, node->scope) : NULL;
  if (sleeper && *clock_of(tree))
    sleeper->timed_calls = add_counts(sleeper->timed_calls, calls);
  struct amount *whole = &read->accumulated;
  if (parent && whole->raw <= parent->accumulated.raw && net(*whole) > net(parent->accumulated))
    whole->overhead = whole->raw - net(parent->accumulated);
  read->scope = snapshot_add(reading->snapshot, &scopes_kind,
                             &(struct scope_row){
                                 .name = name->strings[SCOPE_NAME],
                                 .symbol = name->strings[SCOPE_SYMBOL],
                                 .file = name->strings[SCOPE_FILE],
                                 .metric = tree->metric->strings[METRIC_NAME],
                                 .unit = tree->metric->strings[METRIC_UNIT],
                                 .clock = clock_of(tree),
                                 .line = name->detail,
                                 .calls = calls,
                                 .accumulated = net(*whole),
                                 .flat = net(read->flat),
                                 .accumulated_overhead = whole->raw - net(*whole),
                                 .overhead = read->flat.overhead,
                                 .overhead_left = rough_overhead(tree, calls),
                                 .unplaced_calls = placed ? 0 : calls,
                             });
  if (parent && parent->scope)
    parent->scope->overhead_left =
        add_counts(parent->scope->overhead_left, rough_overhead(tree, calls));
  struct amount flat = read->flat;
  add_amount(&flat, read->folded);
  if (placed && read->scope)
    read->path =
        snapshot_add(reading->snapshot, &paths_kind,
                     &(struct path_row){
                         .scope = read->scope,
                         .parent = parent ? parent->path : NULL,
                         .calls = calls,
                         .accumulated = net(*whole),
                         .flat = net(flat),
                         .accumulated_overhead = whole->raw - net(*whole),
                         .overhead = flat.overhead,
                         .self_calls = tree->is_old ? 0 : add_counts(0, node->self_calls),
                         .indirect_calls = tree->is_old ? 0 : add_counts(0, node->indirect_calls),
                     });
}

const char *read_tree(struct reading *reading, const struct chunk *const *chunks, size_t count) {
  struct stored_tree tree = {.is_old = chunks[0]->kind == CHUNK_OLD_TREE};
  for (size_t i = 0; i < count; i++) {
    const struct tree_payload *payload = (const void *)(chunks[i] + 1);
    if (chunks[i]->kind != chunks[0]->kind || chunks[i]->payload_size < head_size(&tree) ||
        payload->first_node > TREE_LARGEST_NODE_NUMBER)
      return "the file is corrupt: a call tree is damaged";
    if (payload->first_node == TREE_ROOT + 1)
      tree.head = payload;
    if (tree.node_limit < payload->first_node + nodes_in(&tree, chunks[i]))
      tree.node_limit = payload->first_node + nodes_in(&tree, chunks[i]);
  }
  /* A thread clears its tree only when it next runs a scope. */
  if (!reading->snapshot || !tree.head || tree.head->resets != reading->resets ||
      !(tree.metric = find_name(reading, ENTRY_METRIC, tree.head->metric)))
    return NULL;
  tree.nodes = pages_allocate(tree.node_limit * sizeof *tree.nodes);
  if (!tree.nodes)
    return OUT_OF_MEMORY;
  for (size_t i = 0; i < count; i++) {
    const struct tree_payload *payload = (const void *)(chunks[i] + 1);
    const char *first = (const char *)payload + head_size(&tree);
    for (size_t j = 0; j < nodes_in(&tree, chunks[i]); j++)
      tree.nodes[payload->first_node + j].node = (const void *)(first + j * node_size(&tree));
  }
  read_amounts(&tree);
  for (size_t number = 0; number < tree.node_limit; number++)
    if (tree.nodes[number].used)
      add_node(reading, &tree, &tree.nodes[number]);
  pages_free(tree.nodes, tree.node_limit * sizeof *tree.nodes);
  return NULL;
}

/* Each copy of an inline function has a timer of its own, and they are one scope. */
struct timer {
  struct edge_end place;
  uint64_t calls;
};

static uint64_t place_hash(const struct edge_end *place) {
  return hash_string(place->line, place->symbol);
}

void keep_timer(struct reading *reading, const struct record *record, uint64_t calls) {
  struct function_row function = function_of(record, 0);
  struct timer timer = {end_of_function(&function), calls};
  uint64_t hash = place_hash(&timer.place);
  struct timer *kept = table_find(&reading->timers, hash, &timer, edge_end_order);
  if (kept)
    kept->calls = add_counts(kept->calls, calls);
  else
    table_add(&reading->timers, &reading->scratch, hash, &timer, sizeof timer);
}

static void add_untimed_calls(struct reading *reading, const struct numbered_name *sleeper) {
  const struct numbered_name *name = find_name(reading, ENTRY_SCOPE, sleeper->number);
  if (!name)
    return;
  struct edge_end place = {name->strings[SCOPE_NAME], name->strings[SCOPE_SYMBOL],
                           name->strings[SCOPE_FILE], name->detail};
  const struct timer *timer =
      table_find(&reading->timers, place_hash(&place), &place, edge_end_order);
  uint64_t calls = timer ? at_least_zero(timer->calls, sleeper->timed_calls) : 0;
  if (calls)
    snapshot_add(reading->snapshot, &scopes_kind,
                 &(struct scope_row){.name = place.name,
                                     .symbol = place.symbol,
                                     .file = place.file,
                                     .metric = "time",
                                     .unit = "ns",
                                     .clock = name_of_clock(sleeper->detail),
                                     .line = place.line,
                                     .calls = calls,
                                     .untimed_calls = calls});
}

void read_sleepers(struct reading *reading) {
  for (size_t i = 0; i < reading->names.count; i++) {
    const struct numbered_name *name = reading->names.rows[i];
    if (name->kind == ENTRY_SLEEPER)
      add_untimed_calls(reading, name);
  }
}
