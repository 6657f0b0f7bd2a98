/* Opening and closing scopes. At each of those, what the metric has risen since the
   last goes to the flat figure of the innermost scope. So flat figures add up
   exactly, and are in the file even for scopes that never close. timers.c has a
   shorter way for the usual timed call. */
#include "os/before_libc.h"
#include "os/executable.h"
#include "os/hot.h"
#include "process/module.h"
#include "scopes/scopes.h"
#include "os/system.h"
#include "scopes/tree.h"

#include <errno.h>

/* `index` is a constant in the plugin's hooks, which leaves one branch of this. */
HOT uint64_t read_metric(const struct tree *tree, uint32_t index) {
  if (index == METRIC_TIME)
    return clock_read(&tree->clock);
  if (index == METRIC_MEMORY)
    return scopes_of(tree->thread)->allocated;
  int saved_errno = errno;
  uint64_t reading = tree->metric->read(tree->metric->data);
  errno = saved_errno;
  return reading;
}

COLD void catch_up_with_reset(struct tree *tree, uint64_t reading) {
  uint64_t at_reset = tree->metric->reading_at_reset;
  tree_restart(tree, at_reset && at_reset < reading ? at_reset : reading);
}

HOT void charge(struct tree *tree, uint64_t reading, uint64_t cost) {
  struct activation *top = tree->top;
  uint64_t rise = reading - LOAD(tree->head->last_reading);
  tree_charge(tree->head, top->node, reading, rise, cost);
  if (RARELY(top->node->parent == TREE_UNPLACED) && top->folds_into)
    add(&top->folds_into->folded_flat, rise);
}

/* `cost` is the overhead since the last reading. */
HOT uint64_t advance_at(struct tree *tree, uint32_t index, uint64_t cost) {
  uint64_t reading = read_metric(tree, index);
  if (RARELY(LOAD(tree->head->resets) != LOAD(store->header->resets)))
    catch_up_with_reset(tree, reading);
  uint64_t last = LOAD(tree->head->last_reading);
  if (RARELY(reading < last) && tree->top != tree->stack.bytes)
    reading = last;
  charge(tree, reading, cost);
  return reading;
}

HOT uint64_t advance(struct tree *tree, uint32_t index) {
  return advance_at(tree, index, tree->closing_cost);
}

/* All the time that this takes is overhead. */
COLD uint64_t calibrate(struct tree *tree, uint64_t before, calibration *measure) {
  measure(tree);
  sleep_review(tree);
  uint64_t now = clock_read(&tree->clock);
  now = now > before ? now : before;
  uint64_t cost = (now - before) * OVERHEAD_PARTS;
  charge(tree, now, cost);
  return now;
}

static void call_hook(struct tree *tree, const struct activation *closed, uint64_t reading) {
  uint64_t difference = reading - closed->first_reading;
  tree->top->nested += difference;
  int saved_errno = errno;
  if (tree->metric->hook)
    tree->metric->hook(scopes->names_by_number[closed->node->scope], difference,
                       difference - closed->nested, tree->metric->data);
  errno = saved_errno;
}

HOT void close_top(struct tree *tree, uint32_t index, uint64_t reading) {
  struct activation *top = tree->top--;
  if (top->depth != INNER)
    node_close(top->node, reading, LOAD(tree->head->overhead));
  if (RARELY(top->serial <= tree->first_unplaced))
    tree->first_unplaced = 0;
  if (index >= FIRST_USER_METRIC)
    call_hook(tree, top, reading);
}

/* The lowest activation that a longjmp must have left, if a scope is now opening at
   `place`. */
HOT struct activation *lowest_abandoned(const struct tree *tree, const struct stack_place *place) {
  struct activation *lowest = NULL;
  for (struct activation *open = tree->top;
       open->place.height <= place->height && open->serial > tree->thread->serial_at_switch; open--)
    if (is_abandoned(&open->place, place))
      lowest = open;
  return lowest;
}

COLD void close_abandoned(struct tree *tree, const struct activation *lowest, uint64_t reading) {
  if (!is_on_signal_stack())
    while (tree->top >= lowest)
      close_top(tree, tree->metric->index, reading);
}

/* A new path may start a new phase of the program, in which sleeping functions take longer. */
COLD struct tree_node *add_path(struct tree *tree, const struct tree_node *parent, uint32_t scope) {
  if (tree->metric->index == METRIC_TIME && parent->parent != TREE_UNPLACED)
    sleep_end_if_due();
  return tree_add_node(tree, (uint32_t)parent->number, scope);
}

/* A scope that is already open goes on in the node that it has, which folds recursion. */
HOT uint64_t push(struct tree *tree, uint32_t scope, const struct stack_place *place,
                  uint64_t reading) {
  if (RARELY(tree->top == tree->last || scope >= tree->scope_limit) && !tree_make_room(tree, scope))
    return 0;
  struct activation *caller = tree->top;
  struct tree_node *node = *tree_latest(tree, scope);
  bool outermost = !node_is_open(node);
  if (outermost) {
    if (node->parent != caller->node->number)
      node = *tree_lookup(tree, path_key(caller->node->number, scope));
    if (RARELY(!node) && !(node = add_path(tree, caller->node, scope)))
      return 0;
    *tree_latest(tree, scope) = node;
    node_open(node, reading, LOAD(tree->head->overhead));
  }
  add(&node->calls, 1);
  if (!outermost)
    node_reenter(node, caller->node);
  struct activation *opened = caller + 1;
  opened->node = node;
  opened->serial = ++tree->thread->serial;
  if (RARELY(node->parent == TREE_UNPLACED)) {
    opened->folds_into = caller->node->parent == TREE_UNPLACED ? caller->folds_into : caller->node;
    STORE(scopes_of(tree->thread)->quick_tree, NULL);
    tree->first_unplaced = tree->first_unplaced ? tree->first_unplaced : opened->serial;
  }
  opened->place = *place;
  opened->depth = outermost ? OUTERMOST : INNER;
  atomic_signal_fence(memory_order_seq_cst);
  tree->top = opened;
  return opened->serial;
}

/* A metric's own functions run inside a hook too, and not far below it. */
COLD bool take_over(struct tree *tree, uintptr_t address) {
  uintptr_t hook = tree->busy - tree->thread->stack_bias;
  uintptr_t height = address - tree->thread->stack_bias;
  bool in_callback = tree->metric->index >= FIRST_USER_METRIC && height < hook;
  if (in_callback || is_interrupting(hook, height))
    return false;
  tree_repair(tree);
  return true;
}

HOT bool start_work(struct tree *tree) {
  uintptr_t address = (uintptr_t)__builtin_dwarf_cfa();
  atomic_signal_fence(memory_order_seq_cst);
  if (RARELY(tree->busy) && !take_over(tree, address))
    return false;
  tree->busy = address;
  atomic_signal_fence(memory_order_seq_cst);
  return true;
}

/* Either this sees a reset, or that clears the pointer afterwards. */
COLD void allow_quick_calls(struct tree *tree) {
  scopes_of(tree->thread)->quick_tree = tree;
  if (tree->head->resets != store->header->resets)
    forbid_quick_calls(table_of(tree->thread));
}

HOT void end_work(struct tree *tree) {
  if (tree->clock.scale && !tree->first_unplaced && !LOAD(scopes_of(tree->thread)->quick_tree) &&
      !LOAD(process->alerts))
    allow_quick_calls(tree);
  atomic_signal_fence(memory_order_seq_cst);
  tree->busy = 0;
}

/* Returns a serial, or 0 if it opened nothing. */
HOT uint64_t open_scope(struct tree *tree, uint32_t index, uint32_t scope, struct opening opening) {
  if (RARELY(!start_work(tree)))
    return 0;
  uint64_t reading = advance_at(tree, index, tree->opening_cost);
  if (index == METRIC_TIME && RARELY(--tree->calls_to_calibration < 0))
    reading = calibrate(tree, reading, opening.calibrate);
  struct stack_place place = {.height = UINTPTR_MAX};
  if (opening.frame) {
    place = (struct stack_place){(uintptr_t)opening.frame - tree->thread->stack_bias,
                                 return_address_of(opening.frame), opening.from};
    struct activation *lowest = lowest_abandoned(tree, &place);
    if (RARELY(lowest))
      close_abandoned(tree, lowest, reading);
  }
  uint64_t serial = push(tree, scope, &place, reading);
  if (index >= FIRST_USER_METRIC && serial) {
    tree->top->first_reading = reading;
    tree->top->nested = 0;
  }
  end_work(tree);
  return serial;
}

static void close_after(struct tree *tree, uint64_t serial, uint64_t reading) {
  while (tree->top->serial > serial)
    close_top(tree, tree->metric->index, reading);
}

COLD bool is_open(const struct tree *tree, uint64_t serial) {
  const struct activation *open = tree->top;
  while (open->serial > serial)
    open--;
  return open->serial == serial;
}

HOT void close_scope(struct thread *thread, uint32_t index, uint64_t serial) {
  struct tree *tree = serial && thread ? scopes_of(thread)->trees[index] : NULL;
  if (RARELY(!tree || !start_work(tree)))
    return;
  if (!RARELY(tree->top->serial != serial)) {
    uint64_t reading = advance(tree, index);
    if (RARELY(tree->top->depth == OUTERMOST_OF_NAP))
      end_nap(tree->top->napping_site);
    close_top(tree, index, reading);
  } else if (is_open(tree, serial)) {
    close_after(tree, serial - 1, advance(tree, index));
  }
  end_work(tree);
}

/* A tree that is taken over may have scopes that its thread never closed. */
COLD struct tree *start_tree(struct thread *thread, struct instr_metric *metric) {
  uint64_t signals = signals_block();
  uint32_t index = metric->index;
  struct tree *tree = scopes_of(thread)->trees[index];
  if (!tree &&
      (tree = kept_trees(thread)[index]
                  ? kept_trees(thread)[index]
                  : tree_create(index + 1, index == METRIC_TIME ? &metric->clock : NULL))) {
    tree->thread = thread;
    tree->metric = metric;
    if (tree->busy)
      tree_repair(tree);
    tree->busy = 0;
    while (tree->top != tree->stack.bytes)
      close_top(tree, METRIC_TIME, tree->head->last_reading);
    scopes_of(thread)->trees[index] = kept_trees(thread)[index] = tree;
  }
  signals_restore(signals);
  return tree;
}

COLD struct instr_metric *built_in_metric(uint32_t index) {
  runtime_start();
  if (scopes->metrics[index])
    return scopes->metrics[index];
  if (index == METRIC_MEMORY)
    heap_find();
  runtime_enter();
  if (!scopes->metrics[index]) {
    struct instr_metric *metric = permanent_allocate(sizeof *metric);
    bool is_time = index == METRIC_TIME;
    *metric = (struct instr_metric){.index = index, .name = is_time ? "time" : "memory"};
    ignore_program_calls();
    if (is_time)
      clock_start(&metric->clock);
    metric_add(metric, is_time ? "ns" : "bytes");
    notice_program_calls();
  }
  runtime_leave();
  return scopes->metrics[index];
}

EXPORTED struct instr_metric *instr_time_metric(void) { return built_in_metric(METRIC_TIME); }
EXPORTED struct instr_metric *instr_memory_metric(void) { return built_in_metric(METRIC_MEMORY); }

/* A thread whose scopes all sleep gets no state, which keeps its setjmp calls cheap. */
COLD struct tree *prepare_site(struct abi_scope *site, uint32_t index) {
  if (is_before_libc())
    return NULL;
  runtime_start();
  if (hooks_are_off())
    return NULL;
  if (number_of_site(site) == ABI_SCOPE_UNBOUND)
    site_bind(site);
  struct thread *thread = number_of_site(site) == ABI_SCOPE_ASLEEP ? NULL : this_thread();
  if (!thread)
    return NULL;
  return scopes_of(thread)->trees[index] ? scopes_of(thread)->trees[index]
                                         : start_tree(thread, built_in_metric(index));
}

/* The site sleeps until the outermost call of the scope that has just opened returns. If a longjmp
   leaves that call instead, its library may be gone, so the site waits for sleep.c to wake it. */
COLD void start_nap(struct tree *tree, struct abi_scope *site) {
  if (!start_work(tree))
    return;
  struct activation *outermost = tree->top;
  while (outermost != tree->stack.bytes &&
         (outermost->node != tree->top->node || outermost->depth == INNER))
    outermost--;
  /* An inline function has a site in each library, and only the outermost call's stays loaded. */
  if (outermost != tree->stack.bytes &&
      (outermost == tree->top || is_lasting_constant(follow(&site->record)))) {
    outermost->napping_site = site;
    outermost->depth = OUTERMOST_OF_NAP;
  }
  __atomic_store_n(&site->number, ABI_SCOPE_ASLEEP, __ATOMIC_RELAXED);
  end_work(tree);
}

HOT uint64_t open_site(struct abi_scope *site, uint32_t index, struct opening opening) {
  struct thread *thread = known_thread();
  struct tree *tree = thread ? scopes_of(thread)->trees[index] : NULL;
  uint32_t scope = number_of_site(site);
  if (RARELY(!tree || scope == ABI_SCOPE_UNBOUND || LOAD(process->alerts))) {
    tree = prepare_site(site, index);
    scope = number_of_site(site);
  }
  if (!opening.frame)
    __builtin_unreachable();
  if (!tree || scope == ABI_SCOPE_ASLEEP)
    return 0;
  uint64_t serial = open_scope(tree, index, scope & ~(uint32_t)NAPS, opening);
  if (RARELY(scope & NAPS) && serial)
    start_nap(tree, site);
  return serial;
}

/* The root's serial is 0, and timers.c closes whatever has the one that it is given. */
enum { NO_SERIAL = 1 };

uint64_t time_open(struct abi_scope *site, const void *frame, uintptr_t from,
                   calibration *measure) {
  uint64_t serial = open_site(site, METRIC_TIME, (struct opening){frame, from, measure});
  return serial ? serial : NO_SERIAL;
}

void time_close(uint64_t serial) { close_scope(known_thread(), METRIC_TIME, serial); }

EXPORTED uint64_t ABI_MEMORY_ENTER(struct abi_scope *site, const void *frame) {
  return open_site(site, METRIC_MEMORY, (struct opening){frame, CALLED_FROM, NULL});
}

EXPORTED void ABI_MEMORY_LEAVE(uint64_t serial) {
  close_scope(known_thread(), METRIC_MEMORY, serial);
}

/* A loop of tail calls would pile up activations without end. One that re-entered its scope has no
   figure of its own, so it matters only while it is the innermost. */
HOT void drop_activation(struct tree *tree, struct activation *dropped) {
  struct activation *top = tree->top;
  /* A signal handler that jumps out from here must not find an activation twice. */
  tree->top = dropped - 1;
  atomic_signal_fence(memory_order_seq_cst);
  for (; dropped < top; dropped++)
    *dropped = dropped[1];
  atomic_signal_fence(memory_order_seq_cst);
  tree->top = top - 1;
}

HOT void hand_over(uint32_t index, uint64_t serial, const void *frame) {
  struct thread *thread = known_thread();
  struct tree *tree = serial && thread ? scopes_of(thread)->trees[index] : NULL;
  if (RARELY(!tree || !start_work(tree)))
    return;
  struct activation *open = tree->top;
  while (open->serial > serial)
    open--;
  if (open->serial == serial) {
    open->place = (struct stack_place){.height = thread_hand_over(thread, frame)};
    if (open[-1].place.height == open->place.height && open[-1].depth == INNER)
      drop_activation(tree, open - 1);
  }
  end_work(tree);
}

EXPORTED void ABI_TIME_HAND_OVER(uint64_t serial, const void *frame) {
  hand_over(METRIC_TIME, serial, frame);
}

EXPORTED void ABI_MEMORY_HAND_OVER(uint64_t serial, const void *frame) {
  hand_over(METRIC_MEMORY, serial, frame);
}

static bool was_handed_over_below(const struct activation *open, uintptr_t height) {
  return !open->place.opened_from && open->place.height < height;
}

void scopes_end_tail_calls(struct thread *thread, uintptr_t height) {
  for (uint32_t index = 0; index < FIRST_USER_METRIC; index++) {
    struct tree *tree = scopes_of(thread)->trees[index];
    if (!tree || !was_handed_over_below(tree->top, height) || !start_work(tree))
      continue;
    uint64_t reading = advance(tree, index);
    while (was_handed_over_below(tree->top, height))
      close_top(tree, index, reading);
    end_work(tree);
  }
}

/* The tree is brought up to date at once, so a crash loses no bytes. */
static void add_bytes(struct thread *thread, uint64_t bytes) {
  struct tree *tree = scopes_of(thread)->trees[METRIC_MEMORY];
  bool may_update = tree && start_work(tree);
  if (may_update)
    advance(tree, METRIC_MEMORY);
  scopes_of(thread)->allocated += bytes;
  if (may_update) {
    advance(tree, METRIC_MEMORY);
    end_work(tree);
  }
}

EXPORTED void ABI_HEAP_ALLOCATED(size_t size, uint64_t live) {
  if (hooks_are_off())
    return;
  heap_add(size, live);
  struct thread *thread = thread_if_any();
  if (thread) {
    scopes_of(thread)->awaits_heap = false;
    add_bytes(thread, size);
  }
}

/* Where the heap is followed, that has counted this call already. */
EXPORTED void ABI_ALLOCATED(bool succeeded, size_t count, size_t size) {
  struct thread *thread = this_thread();
  if (!thread || hooks_are_off())
    return;
  if (succeeded && !scopes->heap)
    add_bytes(thread, count * size);
  else if (succeeded && scopes_of(thread)->awaits_heap)
    ABI_HEAP_GAP(HEAP_OTHER_NEW);
  scopes_of(thread)->awaits_heap = false;
}

uint64_t scope_open(struct instr_metric *metric, const char *name, struct opening opening) {
  struct thread *thread = this_thread();
  if (!thread || hooks_are_off())
    return 0;
  struct tree *tree = scopes_of(thread)->trees[metric->index];
  tree = tree ? tree : start_tree(thread, metric);
  return tree ? open_scope(tree, metric->index, scope_number(name, name, "", 0), opening) : 0;
}

void scope_close(const struct instr_metric *metric, uint64_t serial) {
  close_scope(this_thread(), metric->index, serial);
}

void scopes_unwind(struct thread *thread, uint64_t serial) {
  for (uint32_t index = 0;
       index < FIRST_USER_METRIC || (index < MOST_METRICS && scopes->metrics[index]); index++) {
    struct tree *tree = scopes_of(thread)->trees[index];
    if (tree && (tree->busy || tree->top->serial > serial) && start_work(tree)) {
      close_after(tree, serial, advance(tree, index));
      end_work(tree);
    }
  }
}

void scopes_update_below(uint32_t limit) {
  struct thread *thread = thread_if_any();
  for (uint32_t index = 0; thread && index < limit; index++) {
    struct tree *tree = scopes_of(thread)->trees[index];
    if (tree && tree->top != tree->stack.bytes && start_work(tree)) {
      advance(tree, index);
      end_work(tree);
    }
  }
}

uint64_t scopes_read_metric(const struct tree *tree) {
  return read_metric(tree, tree->metric->index);
}
