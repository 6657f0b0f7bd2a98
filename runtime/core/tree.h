/* One thread's call tree for one metric, and the scopes that it has open. The
   nodes are in the live data file. Only that thread touches any of it. */
#ifndef INSTR_CORE_TREE_H
#define INSTR_CORE_TREE_H

#include "core/buffer.h"
#include "profile/format.h"

/* Past this many paths, new ones fold into their parents. */
enum { MOST_PATHS = 100000 };

/* Where an activation is on the stack, which shows when a longjmp has left it. */
struct stack_place {
  uintptr_t height; /* of its function's frame; UINTPTR_MAX if it may outlive that */
  uintptr_t return_address;
  uintptr_t opened_from;
};

struct activation {
  struct tree_node *node;
  struct tree_node *stand_in; /* the ancestor that an unplaced node folds into, or NULL */
  uint64_t serial;
  struct stack_place place;
  uint64_t first_reading; /* this and the next are kept only for hooks */
  uint64_t nested;        /* the differences of the activations closed directly inside it */
  bool outermost;         /* of those of its scope */
};

struct tree {
  struct activation *top; /* the first activation is not a scope, and never closes */
  struct tree_payload *head;
  volatile uintptr_t busy; /* the stack height of a hook that is running, or 0 */
  struct instr_metric *metric;
  struct thread *thread;
  struct buffer stack;
  struct buffer open_nodes; /* for each scope number, its node if it is open */
  struct buffer lookup;     /* nodes by parent and scope; its size is a power of two */
  size_t node_count;
  uint32_t number; /* zero for a tree that stays out of the file */
  struct chunk *chunks[16];
  size_t chunk_count;
  size_t nodes_in_last_chunk;
  struct tree_node root;
};

/* These return NULL when out of memory. */
struct tree *tree_create(uint32_t metric_number, bool in_file);
/* The node for `scope` below `parent`. Once the tree is full, that may be the
   scope's one unplaced node. */
struct tree_node *tree_add_node(struct tree *tree, uint32_t parent, uint32_t scope);

static inline struct tree_node **tree_lookup(const struct tree *tree, uint32_t parent,
                                             uint32_t scope) {
  struct tree_node **slots = tree->lookup.bytes;
  size_t mask = tree->lookup.size / sizeof *slots - 1;
  size_t i = ((uint64_t)parent << 20 ^ scope) * 0x9e3779b97f4a7c15 >> 40;
  for (struct tree_node *node; (node = slots[i & mask]); i++)
    if (node->parent == parent && atomic_load_explicit(&node->scope, memory_order_relaxed) == scope)
      break;
  return &slots[i & mask];
}

/* For one more activation, of this scope. */
bool tree_make_room(struct tree *tree, uint32_t scope);
/* Makes the open nodes those on the stack again, after a hook was left half way. */
void tree_repair(struct tree *tree);

/* Zeroes the figures. The open scopes start again at `reading`. */
void tree_restart(struct tree *tree, uint64_t reading);
/* Moves the tree to a forked child's file, and restarts it. */
void tree_start_child(struct tree *tree, uint64_t reading);

#endif
