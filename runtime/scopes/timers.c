/* The usual timed call, and what it costs.

   These hooks change no figure until they know that nothing is unusual, and leave the rest to
   hooks.c. Most of that needs no test here: a thread has no `quick_tree` after a reset, during a
   fork, with a clock other than the cycle counter, or below a scope that found the tree full. */
#include "os/system.h"
#include "scopes/scopes.h"
#include "scopes/tree.h"

/* Kept apart and reached by tail calls, so that none has to save a register. */
#define STEP __attribute__((noipa)) static /* NOLINT: only GCC knows it */

HOT bool claim_tree(struct tree *tree) {
  if (RARELY(!tree) || RARELY(tree->busy))
    return false;
  store_stack_pointer(&tree->busy);
  atomic_signal_fence(memory_order_seq_cst);
  return true;
}

HOT void release_tree(struct tree *tree) {
  atomic_signal_fence(memory_order_seq_cst);
  tree->busy = 0;
}

struct reading {
  uint64_t time;
  uint64_t overhead;
};

HOT struct reading advance(struct tree *tree, struct tree_node *node, uint64_t cost) {
  struct tree_payload *head = tree->head;
  uint64_t time = cycle_count();
  uint64_t rise;
  if (RARELY(__builtin_sub_overflow(time, OWN(head->last_reading), &rise))) {
    __asm__ volatile(""); /* or GCC would use conditional moves, at every call */
    time -= rise;
    rise = 0;
  }
  return (struct reading){time, tree_charge(head, node, time, rise, cost)};
}

/* The activation above the top has its place already, so nobody need keep the frame in a register.
 */
STEP uint64_t hand_over(struct abi_scope *site, struct tree *tree) {
  struct stack_place place = tree->top[1].place;
  release_tree(tree);
  return time_open(site, (const void *)(place.height + tree->thread->stack_bias), place.opened_from,
                   time_calibrate);
}

/* The activation above the top has its serial and its place already. */
HOT uint64_t push(struct tree *tree, struct activation *top, struct tree_node *node,
                  bool outermost) {
  top[1].node = node;
  top[1].depth = outermost ? OUTERMOST : INNER;
  struct reading reading = advance(tree, top->node, tree->opening_cost);
  add(&node->calls, 1);
  if (outermost)
    node_open(node, reading.time, reading.overhead);
  else
    node_reenter(node, top->node);
  uint64_t serial = top[1].serial;
  atomic_signal_fence(memory_order_seq_cst);
  tree->top = top + 1;
  release_tree(tree);
  return serial;
}

/* Only re-entry can show that an earlier scope in this same frame was left. */
STEP uint64_t enter_again(struct abi_scope *site, struct tree *tree, struct tree_node *node) {
  struct activation *top = tree->top;
  for (const struct activation *open = top; open->place.height <= top[1].place.height; open--)
    if (open->place.opened_from == top[1].place.opened_from)
      return hand_over(site, tree);
  return push(tree, top, node, false);
}

STEP uint64_t enter_after_search(struct abi_scope *site, struct tree *tree, uint64_t key) {
  struct activation *top = tree->top;
  struct tree_node *node = *tree_lookup(tree, key);
  if (RARELY(!node))
    return hand_over(site, tree);
  return push(tree, top, *tree_latest(tree, node->scope) = node, true);
}

/* A scope is most often called from where it last was, and otherwise found in the first slot tried.
 */
STEP uint64_t enter(struct abi_scope *site, const void *frame) {
  struct thread_table *table = known_or_blank_table();
  struct tree *tree = LOAD(scopes_in(table)->quick_tree);
  if (!claim_tree(tree))
    return time_open(site, frame, CALLED_FROM, time_calibrate);
  struct thread *thread = (struct thread *)table->state.of[THREADS_FEATURE];
  struct activation *top = tree->top;
  top[1].serial = ++thread->serial;
  top[1].place.opened_from = CALLED_FROM;
  uintptr_t return_address = top[1].place.return_address = return_address_of(frame);
  uintptr_t height = top[1].place.height = (uintptr_t)frame - thread->stack_bias;
  if (RARELY(top == tree->last) || RARELY(--tree->calls_to_calibration < 0))
    return hand_over(site, tree);
  /* The top's own opening has dealt with those below it. */
  if (top->place.height <= height &&
      (RARELY(top->place.height != height) || RARELY(top->place.return_address != return_address)))
    return hand_over(site, tree);
  /* Another thread may put the scope to sleep at any moment, so its number is read just once. No
     node has the number of a sleeping scope. */
  uint64_t scope = __atomic_load_n(&site->number, __ATOMIC_RELAXED);
  if (RARELY(scope >= tree->scope_limit))
    return hand_over(site, tree);
  struct tree_node **latest = tree_latest(tree, scope);
  struct tree_node *node = *latest;
  if (RARELY(node_is_open(node)))
    return enter_again(site, tree, node);
  if (node->parent != (uint32_t)top->node->number) {
    uint64_t key = path_key(top->node->number, scope);
    node = *tree_slot(tree, hash_of_key(key));
    if (RARELY(!node) || RARELY(node_key(node) != key))
      return enter_after_search(site, tree, key);
    *latest = node;
  }
  return push(tree, top, node, true);
}

STEP void leave_otherwise(struct tree *tree, const struct activation *closed,
                          struct reading reading) {
  if (closed->depth == OUTERMOST_OF_NAP) {
    node_close(closed->node, reading.time, reading.overhead);
    end_nap(closed->napping_site);
  }
  release_tree(tree);
}

STEP void leave(uint64_t serial) {
  struct tree *tree = LOAD(scopes_in(known_or_blank_table())->quick_tree);
  if (claim_tree(tree)) {
    struct activation *top = tree->top;
    if (!RARELY(top->serial != serial)) {
      struct tree_node *node = top->node;
      struct reading reading = advance(tree, node, tree->closing_cost);
      tree->top = top - 1;
      if (RARELY(top->depth != OUTERMOST)) {
        leave_otherwise(tree, top, reading);
        return;
      }
      node_close(node, reading.time, reading.overhead);
      release_tree(tree);
      return;
    }
    release_tree(tree);
  }
  time_close(serial);
}

EXPORTED uint64_t ABI_TIME_ENTER(struct abi_scope *site, const void *frame)
    __attribute__((alias("enter")));
EXPORTED void ABI_TIME_LEAVE(uint64_t serial) __attribute__((alias("leave")));

/* The cost varies with the processor's speed and with what shares its core, so it is measured
   again and again: on an empty scope, in a tree that has room for only that. */
enum { BATCHES = 5, BATCH_SIZE = 16, CALLS_BETWEEN_CALIBRATIONS = 16384 };

_Static_assert(OVERHEAD_PARTS % (2 * BATCH_SIZE) == 0, "costs are even");

struct batch {
  uint64_t outside;
  uint64_t inside;
};

/* Leaves the batches in the order of their times. */
static void run_batches(struct batch *batches, struct tree *tree, struct tree_node *node) {
  struct abi_scope site = {.number = node->scope};
  leave(enter(&site, __builtin_dwarf_cfa()));
  for (int done = 0; done < BATCHES; done++) {
    STORE(tree->root.flat, 0);
    STORE(node->flat, 0);
    for (int i = 0; i < BATCH_SIZE; i++)
      leave(enter(&site, __builtin_dwarf_cfa()));
    struct batch batch = {tree->root.flat, node->flat};
    int i = done;
    for (; i && batches[i - 1].outside + batches[i - 1].inside > batch.outside + batch.inside; i--)
      batches[i] = batches[i - 1];
    batches[i] = batch;
  }
}

__attribute__((cold)) void time_calibrate(struct tree *tree) {
  struct tree_payload head = {.resets = store->header->resets, .overhead = 1};
  struct tree_node node = {.scope = 1, .number = 1};
  struct tree_node *latest[] = {NULL, &node};
  struct activation stack[3];
  struct tree trial = {.top = stack,
                       .head = &head,
                       .clock = tree->clock,
                       .calls_to_calibration = INT64_MAX,
                       .last = stack + 1,
                       .scope_limit = 2,
                       .metric = tree->metric,
                       .thread = tree->thread,
                       .stack.bytes = stack,
                       .latest.bytes = latest};
  stack[0] = (struct activation){.node = &trial.root, .place.height = UINTPTR_MAX};
  struct batch batches[BATCHES];
  uint64_t signals = signals_block();
  scopes_of(tree->thread)->trees[METRIC_TIME] = &trial;
  STORE(scopes_of(tree->thread)->quick_tree, NULL);
  run_batches(batches, &trial, &node);
  STORE(scopes_of(tree->thread)->quick_tree, NULL);
  scopes_of(tree->thread)->trees[METRIC_TIME] = tree;
  signals_restore(signals);
  tree->opening_cost = batches[BATCHES / 2].outside * OVERHEAD_PARTS / BATCH_SIZE;
  tree->closing_cost = batches[BATCHES / 2].inside * OVERHEAD_PARTS / BATCH_SIZE;
  tree->calls_to_calibration = CALLS_BETWEEN_CALIBRATIONS;
}
