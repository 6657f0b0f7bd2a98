#include "scopes/tree.h"

#include "process/process.h"
#include "os/system.h"

#include <string.h>

static struct tree_payload *payload_of(struct chunk *chunk) { return (void *)(chunk + 1); }

static size_t room_in(const struct chunk *chunk) {
  return (chunk->payload_size - sizeof(struct tree_payload)) / sizeof(struct tree_node);
}

static size_t nodes_in(const struct tree *tree, size_t chunk) {
  return chunk + 1 == tree->chunk_count ? tree->nodes_in_last_chunk : room_in(tree->chunks[chunk]);
}

static void publish(struct chunk *chunk) {
  uint64_t signals = signals_block();
  chunk_publish(chunk);
  chunk_push(&store->other_chunks, chunk);
  signals_restore(signals);
}

/* Each is twice the size of the last. */
static bool add_chunk(struct tree *tree, uint32_t metric_number, const struct clock *clock) {
  size_t size = (page_size() << tree->chunk_count) - sizeof(struct chunk);
  bool too_many = tree->node_count >= TREE_LARGEST_NODE_NUMBER;
  struct chunk *chunk = too_many ? NULL : chunk_create(CHUNK_TREE, tree->number, size);
  if (!chunk) {
    store_note_no_memory();
    return false;
  }
  payload_of(chunk)->first_node = (uint32_t)tree->node_count + 1;
  payload_of(chunk)->metric = metric_number;
  payload_of(chunk)->resets = store->header->resets;
  if (clock) {
    tree->clock = *clock;
    payload_of(chunk)->clock = kind_of_clock(clock);
    payload_of(chunk)->scale = clock->scale;
  }
  publish(chunk);
  tree->chunks[tree->chunk_count] = chunk;
  __atomic_store_n(&tree->chunk_count, tree->chunk_count + 1, __ATOMIC_RELEASE);
  tree->nodes_in_last_chunk = 0;
  return true;
}

struct tree *tree_create(uint32_t metric_number, const struct clock *clock) {
  struct tree *tree = pages_allocate(sizeof *tree);
  if (!tree || !buffer_reserve(&tree->stack, 1) || !buffer_reserve(&tree->lookup, 1))
    return NULL;
  tree->number = ++store->last_number;
  if (!add_chunk(tree, metric_number, clock))
    return NULL;
  tree->head = payload_of(tree->chunks[0]);
  tree->head->overhead = 1;
  tree->no_node.parent = TREE_UNPLACED;
  tree->lookup_mask = tree->lookup.size / sizeof(struct tree_node *) - 1;
  tree->top = tree->last = tree->stack.bytes;
  *tree->top = (struct activation){.node = &tree->root, .place.height = UINTPTR_MAX};
  return tree;
}

static bool grow_lookup(struct tree *tree) {
  if (!buffer_grow(&tree->lookup, 2 * tree->lookup.size))
    return false;
  tree->lookup_mask = tree->lookup.size / sizeof(struct tree_node *) - 1;
  memset(tree->lookup.bytes, 0, tree->lookup.size);
  for (size_t i = 0; i < tree->chunk_count; i++)
    for (size_t j = 0; j < nodes_in(tree, i); j++) {
      struct tree_node *node = &payload_of(tree->chunks[i])->nodes[j];
      *tree_lookup(tree, node_key(node)) = node;
    }
  return true;
}

static struct tree_node *append_node(struct tree *tree, uint32_t parent, uint32_t scope) {
  bool crowded = 8 * (tree->node_count + 1) * sizeof(struct tree_node *) > tree->lookup.size;
  if ((crowded && !grow_lookup(tree)) ||
      (tree->nodes_in_last_chunk == room_in(tree->chunks[tree->chunk_count - 1]) &&
       !add_chunk(tree, 0, NULL)))
    return NULL;
  struct tree_node *node =
      &payload_of(tree->chunks[tree->chunk_count - 1])->nodes[tree->nodes_in_last_chunk++];
  node->number = ++tree->node_count;
  node->parent = parent;
  node->scope = scope;
  return *tree_lookup(tree, path_key(parent, scope)) = node;
}

/* Signals are blocked while memory moves, since a handler might never come back. */
struct tree_node *tree_add_node(struct tree *tree, uint32_t parent, uint32_t scope) {
  if (tree->node_count >= MOST_PATHS) {
    parent = TREE_UNPLACED;
    if (*tree_lookup(tree, path_key(parent, scope)))
      return *tree_lookup(tree, path_key(parent, scope));
  }
  uint64_t signals = signals_block();
  struct tree_node *node = append_node(tree, parent, scope);
  signals_restore(signals);
  return node;
}

bool tree_make_room(struct tree *tree, uint32_t scope) {
  uint64_t signals = signals_block();
  size_t used = (size_t)((char *)tree->top - (char *)tree->stack.bytes);
  bool has_room = buffer_reserve(&tree->stack, used + 3 * sizeof *tree->top) &&
                  buffer_reserve(&tree->latest, (scope + 1) * sizeof(struct tree_node *));
  tree->top = (void *)((char *)tree->stack.bytes + used);
  tree->last = (struct activation *)tree->stack.bytes + tree->stack.size / sizeof *tree->top - 2;
  for (; tree->scope_limit < tree->latest.size / sizeof(struct tree_node *); tree->scope_limit++)
    *tree_latest(tree, (uint32_t)tree->scope_limit) = &tree->no_node;
  signals_restore(signals);
  return has_room;
}

size_t tree_visit(const struct tree *tree, node_visitor *visit) {
  size_t count = 0;
  for (size_t i = 0; i < __atomic_load_n(&tree->chunk_count, __ATOMIC_ACQUIRE); i++) {
    const struct tree_node *nodes = payload_of(tree->chunks[i])->nodes;
    for (size_t j = 0; j < room_in(tree->chunks[i]) && nodes[j].scope; j++, count++)
      visit(tree->head, &nodes[j]);
  }
  return count;
}

void tree_repair(struct tree *tree) {
  uint64_t signals = signals_block();
  uint64_t reading = tree->head->last_reading;
  uint64_t overhead = tree->head->overhead;
  for (size_t i = 0; i < tree->chunk_count; i++)
    for (size_t j = 0; j < nodes_in(tree, i); j++) {
      struct tree_node *node = &payload_of(tree->chunks[i])->nodes[j];
      if (node->accumulated & 1)
        node->accumulated += 2 * reading - 1;
      if (node->accumulated_overhead & 1)
        node->accumulated_overhead += overhead;
    }
  for (struct activation *open = tree->top; open != tree->stack.bytes; open--)
    if (open->depth != INNER) {
      node_open(open->node, reading, overhead);
      *tree_latest(tree, open->node->scope) = open->node;
    }
  signals_restore(signals);
}

void tree_restart(struct tree *tree, uint64_t reading) {
  for (size_t i = 0; i < tree->chunk_count; i++)
    for (size_t j = 0; j < nodes_in(tree, i); j++) {
      struct tree_node *node = &payload_of(tree->chunks[i])->nodes[j];
      node->calls = node->accumulated = node->flat = node->folded_flat = 0;
      node->overhead = node->accumulated_overhead = node->self_calls = node->indirect_calls = 0;
    }
  tree->head->last_reading = reading;
  for (struct activation *open = tree->top; open != tree->stack.bytes; open--) {
    open->first_reading = reading;
    open->nested = 0;
    if (open->depth != INNER)
      node_open(open->node, reading, tree->head->overhead);
  }
  tree->head->resets = store->header->resets;
}

void tree_start_child(struct tree *tree, uint64_t reading) {
  for (size_t i = 0; i < tree->chunk_count; i++) {
    struct chunk *chunk = tree->chunks[i];
    struct chunk *fresh = required(chunk_create(CHUNK_TREE, chunk->module, chunk->payload_size));
    /* The parent may be adding nodes beyond these even now. */
    memcpy(fresh + 1, chunk + 1,
           sizeof(struct tree_payload) + nodes_in(tree, i) * sizeof(struct tree_node));
    chunk_replace(chunk, fresh);
  }
  tree->calls_to_calibration = 0;
  tree_restart(tree, reading);
  for (size_t i = 0; i < tree->chunk_count; i++)
    publish(tree->chunks[i]);
}
