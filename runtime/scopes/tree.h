/* One thread's call tree for one metric, and the scopes that it has open. The
   nodes are in the live data file. Only that thread changes any of it. */
#ifndef INSTR_SCOPES_TREE_H
#define INSTR_SCOPES_TREE_H

#include "os/clock.h"
#include "os/hot.h"
#include "store/buffer.h"
#include "shared/rows/format.h"

/* Past this many paths, new ones fold into their parents. */
enum { MOST_PATHS = 100000 };

/* Where an activation is on the stack, which shows when a longjmp has left it. */
struct stack_place {
  uintptr_t height; /* of its function's frame; UINTPTR_MAX if it may outlive that */
  uintptr_t return_address;
  uintptr_t opened_from; /* zero once it has been handed over to a tail call */
};

/* For an open scope that is no higher than one that is opening. Inlined scopes share a frame, but
   each opens from an address of its own. */
static inline bool is_abandoned(const struct stack_place *open, const struct stack_place *opening) {
  return open->height != opening->height || open->return_address != opening->return_address ||
         open->opened_from == opening->opened_from;
}

/* Of an activation, among those of its scope. */
enum depth { INNER, OUTERMOST, OUTERMOST_OF_NAP };

struct activation {
  struct tree_node *node;
  struct tree_node *folds_into; /* only for an unplaced node: one of its ancestors */
  uint64_t serial;
  struct stack_place place;
  uint64_t first_reading;         /* this and the next are kept only for hooks */
  uint64_t nested;                /* the differences of the activations closed directly inside it */
  uint8_t depth;                  /* an enum depth */
  struct abi_scope *napping_site; /* only for OUTERMOST_OF_NAP */
};

struct tree {
  struct activation *top; /* the first activation is not a scope, and never closes */
  struct tree_payload *head;
  uintptr_t busy;     /* the stack address of a hook that is running, or 0 */
  struct clock clock; /* the metric's */
  /* The overhead in the time up to an opening and up to a closing, in OVERHEAD_PARTS.
     Both are even. */
  uint64_t opening_cost;
  uint64_t closing_cost;
  int64_t calls_to_calibration;
  struct activation *last; /* that may be opened. The stack has room for one more. */
  size_t scope_limit;      /* of `latest` */
  uint64_t first_unplaced; /* the serial of the lowest open activation that is, or 0 */
  struct instr_metric *metric;
  struct thread *thread;
  struct buffer stack;
  struct buffer latest; /* for each scope number, the node that it last opened, or `no_node` */
  struct buffer lookup; /* nodes by parent and scope; its size is a power of two */
  size_t lookup_mask;
  size_t node_count;
  uint32_t number;
  struct chunk *chunks[16];
  size_t chunk_count;
  size_t nodes_in_last_chunk;
  struct tree_node root;
  struct tree_node no_node; /* closed, and no node's child */
};

static inline enum tree_clock kind_of_clock(const struct clock *clock) {
  return clock->per_thread ? TREE_CPU_CLOCK : TREE_WALL_CLOCK;
}

/* These return NULL when out of memory. Only time has a `clock`. */
struct tree *tree_create(uint32_t metric_number, const struct clock *clock);
/* The node for `scope` below `parent`. Once the tree is full, that may be the
   scope's one unplaced node. */
struct tree_node *tree_add_node(struct tree *tree, uint32_t parent, uint32_t scope);

static inline uint64_t path_key(uint64_t parent, uint64_t scope) { return scope << 32 | parent; }

/* The same, from a node's first two members. Both processors are little-endian. */
static inline uint64_t node_key(const struct tree_node *node) { return *(const uint64_t *)node; }

static inline size_t hash_of_key(uint64_t key) { return key * 0x9e3779b97f4a7c15 >> 42; }

static inline struct tree_node **tree_slot(const struct tree *tree, size_t index) {
  return (struct tree_node **)tree->lookup.bytes + (index & tree->lookup_mask);
}

/* The slot that has this node, or else the empty one that would. */
static inline struct tree_node **tree_lookup(const struct tree *tree, uint64_t key) {
  size_t index = hash_of_key(key);
  while (*tree_slot(tree, index) && node_key(*tree_slot(tree, index)) != key)
    index++;
  return tree_slot(tree, index);
}

static inline struct tree_node **tree_latest(const struct tree *tree, uint32_t scope) {
  return (struct tree_node **)tree->latest.bytes + scope;
}

static inline bool node_is_open(const struct tree_node *node) {
  return *(const uint8_t *)&node->accumulated & 1;
}

/* See accumulated_so_far. */
HOT void node_open(struct tree_node *node, uint64_t reading, uint64_t overhead) {
  subtract_in_place(&node->accumulated, 2 * reading - 1);
  subtract_in_place(&node->accumulated_overhead, overhead);
}

HOT void node_reenter(struct tree_node *node, const struct tree_node *caller) {
  if (node == caller)
    add(&node->self_calls, 1);
  else
    add(&node->indirect_calls, 1);
}

HOT void node_close(struct tree_node *node, uint64_t reading, uint64_t overhead) {
  add(&node->accumulated, 2 * reading - 1);
  add(&node->accumulated_overhead, overhead);
}

/* Gives a node what the metric has risen. Returns the head's overhead. */
HOT uint64_t tree_charge(struct tree_payload *head, struct tree_node *node, uint64_t reading,
                         uint64_t rise, uint64_t cost) {
  STORE(head->last_reading, reading);
  add(&node->flat, rise);
  add(&node->overhead, cost);
  uint64_t overhead = OWN(head->overhead) + cost;
  STORE(head->overhead, overhead);
  return overhead;
}

/* Any thread may call this. It returns the number of nodes. */
typedef void node_visitor(const struct tree_payload *head, const struct tree_node *node);
size_t tree_visit(const struct tree *tree, node_visitor *visit);

/* For one more activation, of this scope. */
bool tree_make_room(struct tree *tree, uint32_t scope);
/* Makes the open nodes those on the stack again, after a hook was left half way. */
void tree_repair(struct tree *tree);

/* Zeroes the figures. The open scopes start again at `reading`. */
void tree_restart(struct tree *tree, uint64_t reading);
/* Moves the tree to a forked child's file, and restarts it. */
void tree_start_child(struct tree *tree, uint64_t reading);

#endif
