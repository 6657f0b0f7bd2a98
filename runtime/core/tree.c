#include "core/tree.h"

#include "core/message.h"
#include "core/process.h"
#include "core/system.h"

#include <string.h>

static struct tree_payload *payload_of(struct chunk *chunk) { return (void *)(chunk + 1); }

static size_t room_in(const struct chunk *chunk) {
  return (chunk->payload_size - sizeof(struct tree_payload)) / sizeof(struct tree_node);
}

static size_t nodes_in(const struct tree *tree, size_t chunk) {
  return chunk + 1 == tree->chunk_count ? tree->nodes_in_last_chunk : room_in(tree->chunks[chunk]);
}

static void publish(const struct tree *tree, struct chunk *chunk) {
  if (!tree->number)
    return;
  uint64_t signals = signals_block();
  chunk_publish(chunk);
  chunk_push(&process->tree_chunks, chunk);
  signals_restore(signals);
}

/* Each is twice the size of the last. */
static bool add_chunk(struct tree *tree, uint32_t metric_number) {
  size_t size = (process->store.page_size << tree->chunk_count) - sizeof(struct chunk);
  bool too_many = tree->node_count >= TREE_LARGEST_NODE_NUMBER;
  struct chunk *chunk = too_many ? NULL : chunk_create(CHUNK_TREE, tree->number, size);
  if (!chunk) {
    store_note_no_memory();
    return false;
  }
  payload_of(chunk)->first_node = (uint32_t)tree->node_count + 1;
  payload_of(chunk)->metric = metric_number;
  payload_of(chunk)->resets = process->store.header->resets;
  publish(tree, chunk);
  tree->chunks[tree->chunk_count++] = chunk;
  tree->nodes_in_last_chunk = 0;
  return true;
}

struct tree *tree_create(uint32_t metric_number, bool in_file) {
  struct tree *tree = pages_allocate(sizeof *tree);
  if (!tree || !buffer_reserve(&tree->stack, 1) || !buffer_reserve(&tree->lookup, 1))
    return NULL;
  tree->number = in_file ? ++process->modules.count : 0;
  if (!add_chunk(tree, metric_number))
    return NULL;
  tree->head = payload_of(tree->chunks[0]);
  tree->top = tree->stack.bytes;
  *tree->top = (struct activation){.node = &tree->root, .place.height = UINTPTR_MAX};
  return tree;
}

static bool grow_lookup(struct tree *tree) {
  if (!buffer_grow(&tree->lookup, 2 * tree->lookup.size))
    return false;
  memset(tree->lookup.bytes, 0, tree->lookup.size);
  for (size_t i = 0; i < tree->chunk_count; i++)
    for (size_t j = 0; j < nodes_in(tree, i); j++) {
      struct tree_node *node = &payload_of(tree->chunks[i])->nodes[j];
      *tree_lookup(tree, node->parent, node->scope) = node;
    }
  return true;
}

static struct tree_node *append_node(struct tree *tree, uint32_t parent, uint32_t scope) {
  bool crowded = 4 * (tree->node_count + 1) * sizeof(struct tree_node *) > tree->lookup.size;
  if ((crowded && !grow_lookup(tree)) ||
      (tree->nodes_in_last_chunk == room_in(tree->chunks[tree->chunk_count - 1]) &&
       !add_chunk(tree, 0)))
    return NULL;
  struct tree_node *node =
      &payload_of(tree->chunks[tree->chunk_count - 1])->nodes[tree->nodes_in_last_chunk++];
  node->number = ++tree->node_count;
  node->parent = parent;
  node->scope = scope;
  return *tree_lookup(tree, parent, scope) = node;
}

/* Signals are blocked while memory moves, since a handler might never come back. */
struct tree_node *tree_add_node(struct tree *tree, uint32_t parent, uint32_t scope) {
  if (tree->node_count >= MOST_PATHS) {
    parent = TREE_UNPLACED;
    if (*tree_lookup(tree, parent, scope))
      return *tree_lookup(tree, parent, scope);
  }
  uint64_t signals = signals_block();
  struct tree_node *node = append_node(tree, parent, scope);
  signals_restore(signals);
  return node;
}

bool tree_make_room(struct tree *tree, uint32_t scope) {
  uint64_t signals = signals_block();
  size_t used = (size_t)((char *)tree->top - (char *)tree->stack.bytes);
  bool has_room = buffer_reserve(&tree->stack, used + 2 * sizeof *tree->top) &&
                  buffer_reserve(&tree->open_nodes, (scope + 1) * sizeof(struct tree_node *));
  tree->top = (void *)((char *)tree->stack.bytes + used);
  signals_restore(signals);
  return has_room;
}

void tree_repair(struct tree *tree) {
  uint64_t signals = signals_block();
  uint64_t reading = tree->head->last_reading;
  struct tree_node **open_nodes = tree->open_nodes.bytes;
  for (size_t i = 0; i < tree->chunk_count; i++)
    for (size_t j = 0; j < nodes_in(tree, i); j++) {
      struct tree_node *node = &payload_of(tree->chunks[i])->nodes[j];
      if (node->accumulated & 1)
        node->accumulated += 2 * reading - 1;
      open_nodes[node->scope] = NULL;
    }
  for (struct activation *open = tree->top; open != tree->stack.bytes; open--)
    if (open->outermost) {
      open->node->accumulated += 1 - 2 * reading;
      open_nodes[open->node->scope] = open->node;
    }
  signals_restore(signals);
}

void tree_restart(struct tree *tree, uint64_t reading) {
  for (size_t i = 0; i < tree->chunk_count; i++)
    for (size_t j = 0; j < nodes_in(tree, i); j++) {
      struct tree_node *node = &payload_of(tree->chunks[i])->nodes[j];
      node->calls = node->accumulated = node->flat = node->folded_flat = 0;
    }
  tree->head->last_reading = reading;
  for (struct activation *open = tree->top; open != tree->stack.bytes; open--) {
    open->first_reading = reading;
    open->nested = 0;
    open->node->accumulated = 1 - 2 * reading;
  }
  tree->head->resets = process->store.header->resets;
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
  tree_restart(tree, reading);
  for (size_t i = 0; i < tree->chunk_count; i++)
    publish(tree, tree->chunks[i]);
}
