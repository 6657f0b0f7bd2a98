/* One thread's call tree for one metric. A scope's totals are those of its nodes. */
#include "profile/read_parts.h"

struct read_node {
  const struct tree_node *node; /* NULL if its chunk never reached the file */
  bool used;
  struct scope_row *scope;
  struct path_row *path;
};

struct tree {
  const struct tree_payload *head;
  const struct numbered_name *metric;
  struct read_node *nodes; /* by number */
  size_t node_limit;
};

static size_t nodes_in(const struct chunk *chunk) {
  return (chunk->payload_size - sizeof(struct tree_payload)) / sizeof(struct tree_node);
}

static void add_node(struct reading *reading, const struct tree *tree, struct read_node *read) {
  const struct tree_node *node = read->node;
  const struct numbered_name *name = find_name(reading, ENTRY_SCOPE, node->scope);
  if (!name)
    return;
  const struct read_node *parent =
      node->parent < (size_t)(read - tree->nodes) ? &tree->nodes[node->parent] : NULL;
  bool placed = node->parent == TREE_ROOT || (parent && parent->path);
  uint64_t calls = add_counts(0, node->calls);
  uint64_t flat = add_counts(0, node->flat);
  uint64_t word = node->accumulated;
  uint64_t accumulated = accumulated_so_far(word, tree->head->last_reading);
  /* Half of a measurement's cost falls inside the scope, and half in its caller. */
  uint64_t overhead = (uint64_t)((unsigned __int128)calls * tree->metric->detail / 2 & INT64_MAX);
  read->scope =
      snapshot_add_scope(reading->snapshot, &(struct scope_row){
                                                .name = name->strings[SCOPE_NAME],
                                                .symbol = name->strings[SCOPE_SYMBOL],
                                                .file = name->strings[SCOPE_FILE],
                                                .metric = tree->metric->strings[METRIC_NAME],
                                                .unit = tree->metric->strings[METRIC_UNIT],
                                                .line = name->detail,
                                                .calls = calls,
                                                .accumulated = accumulated,
                                                .flat = flat,
                                                .overhead = overhead,
                                                .unplaced_calls = placed ? 0 : calls,
                                            });
  if (parent && parent->scope)
    parent->scope->overhead = add_counts(parent->scope->overhead, overhead);
  if (placed && read->scope)
    read->path =
        snapshot_add_path(reading->snapshot, &(struct path_row){
                                                 .scope = read->scope,
                                                 .parent = parent ? parent->path : NULL,
                                                 .calls = calls,
                                                 .accumulated = accumulated,
                                                 .flat = add_counts(flat, node->folded_flat),
                                             });
}

/* After a reset or a fork, nodes stay behind with nothing in them. */
static void mark_used_nodes(struct tree *tree) {
  for (size_t number = tree->node_limit; number-- > 0;) {
    struct read_node *read = &tree->nodes[number];
    const struct tree_node *node = read->node;
    if (!node || !node->scope)
      continue;
    read->used |= node->calls || node->flat || node->accumulated;
    if (read->used && node->parent < number && tree->nodes[node->parent].node)
      tree->nodes[node->parent].used = true;
  }
}

const char *read_tree(struct reading *reading, const struct chunk *const *chunks, size_t count) {
  struct tree tree = {0};
  for (size_t i = 0; i < count; i++) {
    const struct tree_payload *payload = (const void *)(chunks[i] + 1);
    if (chunks[i]->kind != CHUNK_TREE || chunks[i]->payload_size < sizeof *payload ||
        payload->first_node > TREE_LARGEST_NODE_NUMBER)
      return "the file is corrupt: a call tree is damaged";
    if (payload->first_node == TREE_ROOT + 1)
      tree.head = payload;
    if (tree.node_limit < payload->first_node + nodes_in(chunks[i]))
      tree.node_limit = payload->first_node + nodes_in(chunks[i]);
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
    for (size_t j = 0; j < nodes_in(chunks[i]); j++)
      tree.nodes[payload->first_node + j].node = &payload->nodes[j];
  }
  mark_used_nodes(&tree);
  for (size_t number = 0; number < tree.node_limit; number++)
    if (tree.nodes[number].used)
      add_node(reading, &tree, &tree.nodes[number]);
  pages_free(tree.nodes, tree.node_limit * sizeof *tree.nodes);
  return NULL;
}
