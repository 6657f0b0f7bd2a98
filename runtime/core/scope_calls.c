/* Opening and closing scopes. At each of those, what the metric has risen since the
   last goes to the flat figure of the innermost scope. So flat figures add up
   exactly, and are in the file even for scopes that never close. */
#include "common/record.h"
#include "core/feature.h"
#include "core/hot.h"
#include "core/process.h"
#include "core/scopes.h"
#include "core/system.h"
#include "core/tree.h"

#include <errno.h>

/* `index` is a constant in the plugin's hooks, which leaves one branch of this. */
HOT uint64_t read_metric(const struct tree *tree, uint32_t index) {
  if (index == METRIC_TIME)
    return clock_read(&tree->metric->clock);
  if (index == METRIC_MEMORY)
    return tree->thread->allocated;
  int saved_errno = errno;
  uint64_t reading = tree->metric->read(tree->metric->data);
  errno = saved_errno;
  return reading;
}

COLD void catch_up_with_reset(struct tree *tree, uint64_t reading) {
  uint64_t at_reset = tree->metric->reading_at_reset;
  tree_restart(tree, at_reset && at_reset < reading ? at_reset : reading);
}

HOT uint64_t advance(struct tree *tree, uint32_t index) {
  uint64_t reading = read_metric(tree, index);
  if (RARELY(LOAD(tree->head->resets) != LOAD(process->store.header->resets)))
    catch_up_with_reset(tree, reading);
  struct activation *top = tree->top;
  uint64_t last = LOAD(tree->head->last_reading);
  if (RARELY(reading < last) && top != tree->stack.bytes)
    reading = last;
  STORE(tree->head->last_reading, reading);
  add(&top->node->flat, reading - last);
  if (RARELY(top->stand_in))
    add(&top->stand_in->folded_flat, reading - last);
  return reading;
}

static void call_hook(struct tree *tree, const struct activation *closed, uint64_t reading) {
  uint64_t difference = reading - closed->first_reading;
  tree->top->nested += difference;
  int saved_errno = errno;
  if (tree->metric->hook)
    tree->metric->hook(process->scopes->names_by_number[closed->node->scope], difference,
                       difference - closed->nested, tree->metric->data);
  errno = saved_errno;
}

HOT void close_top(struct tree *tree, uint32_t index, uint64_t reading) {
  struct activation *top = tree->top--;
  if (top->outermost) {
    add(&top->node->accumulated, 2 * reading - 1);
    ((struct tree_node **)tree->open_nodes.bytes)[LOAD(top->node->scope)] = NULL;
  }
  if (index >= FIRST_USER_METRIC)
    call_hook(tree, top, reading);
}

/* The lowest activation that a longjmp must have left, if a scope is now opening at
   `place`. Inlined scopes share a frame, but each opens from an address of its own. */
HOT struct activation *lowest_abandoned(const struct tree *tree, const struct stack_place *place) {
  struct activation *lowest = NULL;
  for (struct activation *open = tree->top;
       open->place.height <= place->height && open->serial > tree->thread->serial_at_switch; open--)
    if (open->place.height < place->height || open->place.return_address != place->return_address ||
        open->place.opened_from == place->opened_from)
      lowest = open;
  return lowest;
}

COLD void close_abandoned(struct tree *tree, const struct activation *lowest, uint64_t reading) {
  if (!is_on_signal_stack())
    while (tree->top >= lowest)
      close_top(tree, tree->metric->index, reading);
}

/* A scope that is already open goes on in the node that it has, which folds recursion. */
HOT uint64_t push(struct tree *tree, uint32_t scope, const struct stack_place *place,
                  uint64_t reading) {
  if (RARELY((char *)(tree->top + 2) > (char *)tree->stack.bytes + tree->stack.size ||
             scope >= tree->open_nodes.size / sizeof(struct tree_node *)) &&
      !tree_make_room(tree, scope))
    return 0;
  struct activation *caller = tree->top;
  struct tree_node **open_node = (struct tree_node **)tree->open_nodes.bytes + scope;
  struct tree_node *node = *open_node;
  bool outermost = !node;
  if (outermost) {
    node = *tree_lookup(tree, (uint32_t)caller->node->number, scope);
    if (RARELY(!node) && !(node = tree_add_node(tree, (uint32_t)caller->node->number, scope)))
      return 0;
    *open_node = node;
    add(&node->accumulated, 1 - 2 * reading);
  }
  add(&node->calls, 1);
  struct activation *opened = caller + 1;
  opened->node = node;
  opened->stand_in = NULL;
  if (RARELY(node->parent == TREE_UNPLACED))
    opened->stand_in = caller->stand_in ? caller->stand_in : caller->node;
  opened->serial = ++tree->thread->serial;
  opened->place = *place;
  opened->outermost = outermost;
  atomic_signal_fence(memory_order_seq_cst);
  tree->top = opened;
  return opened->serial;
}

/* A metric's own functions run inside a hook too, and not far below it. */
COLD bool take_over(struct tree *tree, uintptr_t height) {
  bool in_callback = tree->metric->index >= FIRST_USER_METRIC && height < tree->busy;
  if (in_callback || is_interrupting(tree->busy, height))
    return false;
  tree_repair(tree);
  return true;
}

HOT bool start_work(struct tree *tree) {
  uintptr_t height = STACK_HEIGHT(tree->thread);
  if (RARELY(tree->busy) && !take_over(tree, height))
    return false;
  tree->busy = height;
  atomic_signal_fence(memory_order_seq_cst);
  return true;
}

HOT void end_work(struct tree *tree) {
  atomic_signal_fence(memory_order_seq_cst);
  tree->busy = 0;
}

/* `frame` is the opening function's, or NULL. Returns a serial, or 0 if it opened nothing. */
HOT uint64_t open_scope(struct tree *tree, uint32_t index, uint32_t scope, const void *frame) {
  if (RARELY(!start_work(tree)))
    return 0;
  uint64_t reading = advance(tree, index);
  struct stack_place place = {.height = UINTPTR_MAX};
  if (frame) {
    place = (struct stack_place){(uintptr_t)frame - tree->thread->stack_bias,
                                 return_address_of(frame), (uintptr_t)__builtin_return_address(0)};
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
  struct tree *tree = serial && thread ? thread->trees[index] : NULL;
  if (RARELY(!tree || !start_work(tree)))
    return;
  if (!RARELY(tree->top->serial != serial))
    close_top(tree, index, advance(tree, index));
  else if (is_open(tree, serial))
    close_after(tree, serial - 1, advance(tree, index));
  end_work(tree);
}

/* A tree that is taken over may have scopes that its thread never closed. */
COLD struct tree *start_tree(struct thread *thread, struct instr_metric *metric) {
  uint64_t signals = signals_block();
  uint32_t index = metric->index;
  struct tree *tree = thread->trees[index];
  if (!tree && (tree = thread->spare_trees[index] ? thread->spare_trees[index]
                                                  : tree_create(index + 1, true))) {
    tree->thread = thread;
    tree->metric = metric;
    tree->busy = 0;
    while (tree->top != tree->stack.bytes)
      close_top(tree, METRIC_TIME, tree->head->last_reading);
    thread->trees[index] = tree;
  }
  signals_restore(signals);
  return tree;
}

COLD struct tree *prepare_site(struct abi_scope *site, uint32_t index) {
  struct thread *thread = this_thread();
  if (!thread || program_calls_are_ignored())
    return NULL;
  struct instr_metric *metric = built_in_metric(index);
  if (!__atomic_load_n(&site->number, __ATOMIC_ACQUIRE)) {
    struct record record;
    const char *text = (const char *)&site->record + site->record;
    record_next(&(struct span){text, text + INT32_MAX}, &record);
    __atomic_store_n(&site->number,
                     scope_number(record.fields[RECORD_NAME], record.fields[RECORD_SYMBOL],
                                  record.fields[RECORD_FILE], record_number(&record, RECORD_LINE)),
                     __ATOMIC_RELEASE);
  }
  return thread->trees[index] ? thread->trees[index] : start_tree(thread, metric);
}

HOT uint64_t open_site(struct abi_scope *site, uint32_t index, const void *frame) {
  struct thread *thread = known_thread;
  struct tree *tree = thread ? thread->trees[index] : NULL;
  if (RARELY(!tree || !__atomic_load_n(&site->number, __ATOMIC_ACQUIRE) ||
             LOAD(process->modules.ignored_thread)) &&
      !(tree = prepare_site(site, index)))
    return 0;
  if (!frame)
    __builtin_unreachable();
  return open_scope(tree, index, site->number, frame);
}

EXPORTED uint64_t ABI_TIME_ENTER(struct abi_scope *site, const void *frame) {
  return open_site(site, METRIC_TIME, frame);
}

EXPORTED void ABI_TIME_LEAVE(uint64_t serial) { close_scope(known_thread, METRIC_TIME, serial); }

EXPORTED uint64_t ABI_MEMORY_ENTER(struct abi_scope *site, const void *frame) {
  return open_site(site, METRIC_MEMORY, frame);
}

EXPORTED void ABI_MEMORY_LEAVE(uint64_t serial) {
  close_scope(known_thread, METRIC_MEMORY, serial);
}

/* The tree is brought up to date at once, so a crash loses no bytes. */
EXPORTED void ABI_ALLOCATED(bool succeeded, size_t count, size_t size) {
  struct thread *thread = succeeded ? this_thread() : NULL;
  if (!thread || program_calls_are_ignored())
    return;
  struct tree *tree = thread->trees[METRIC_MEMORY];
  bool may_update = tree && start_work(tree);
  if (may_update)
    advance(tree, METRIC_MEMORY);
  thread->allocated += count * size;
  if (may_update) {
    advance(tree, METRIC_MEMORY);
    end_work(tree);
  }
}

EXPORTED uint64_t __instr_scope_open(struct instr_metric *metric, const char *name,
                                     const void *frame) {
  struct thread *thread = metric && name ? this_thread() : NULL;
  if (!thread || program_calls_are_ignored())
    return 0;
  struct tree *tree = thread->trees[metric->index];
  tree = tree ? tree : start_tree(thread, metric);
  return tree ? open_scope(tree, metric->index, scope_number(name, name, "", 0), frame) : 0;
}

EXPORTED void instr_scope_close(const struct instr_scope *scope) {
  if (scope->serial_)
    close_scope(this_thread(), scope->metric_->index, scope->serial_);
}

uint64_t measure_scope_cost(struct instr_metric *time) {
  enum { BATCHES = 8, BATCH_SIZE = 64 };
  struct thread thread = {0};
  struct tree *tree = thread.trees[METRIC_TIME] = tree_create(0, false);
  if (!tree)
    return 0;
  tree->metric = time;
  tree->thread = &thread;
  uint64_t least = UINT64_MAX;
  for (int batch = 0; batch < BATCHES; batch++) {
    uint64_t start = clock_read(&time->clock);
    for (int i = 0; i < BATCH_SIZE; i++)
      close_scope(&thread, METRIC_TIME, open_scope(tree, METRIC_TIME, 1, NULL));
    uint64_t taken = clock_read(&time->clock) - start;
    least = taken < least ? taken : least;
  }
  tree->thread = NULL;
  return least / BATCH_SIZE;
}

static void unwind(struct thread *thread, uint64_t serial) {
  for (uint32_t index = 0; index < MOST_METRICS; index++) {
    struct tree *tree = thread->trees[index];
    if (tree && (tree->busy || tree->top->serial > serial) && start_work(tree)) {
      close_after(tree, serial, advance(tree, index));
      end_work(tree);
    }
  }
}

static void update_metrics_below(uint32_t limit) {
  struct thread *thread = process->scopes ? this_thread() : NULL;
  for (uint32_t index = 0; thread && index < limit; index++) {
    struct tree *tree = thread->trees[index];
    if (tree && tree->top != tree->stack.bytes && start_work(tree)) {
      advance(tree, index);
      end_work(tree);
    }
  }
}

void scopes_update_this_thread(void) { update_metrics_below(MOST_METRICS); }

/* What a metric of the program's own reads may be gone by now. */
static void close_copy(void) { update_metrics_below(FIRST_USER_METRIC); }

void scopes_prepare_reset(void) {
  struct instr_metric *time = process->scopes ? process->scopes->metrics[METRIC_TIME] : NULL;
  if (time)
    time->reading_at_reset = clock_read(&time->clock);
}

/* The child's figures start at the fork. The scopes that are open stay open. */
static void start_child(void) {
  struct scopes *scopes = process->scopes;
  if (!scopes || scopes->pid == process->pid)
    return;
  scopes->pid = process->pid;
  struct thread *thread = thread_that_forked();
  for (uint32_t index = 0; thread && index < MOST_METRICS; index++) {
    struct tree *tree = thread->trees[index];
    thread->spare_trees[index] = NULL;
    if (tree)
      tree_start_child(tree, tree->top == tree->stack.bytes ? 0 : read_metric(tree, index));
  }
}

__attribute__((constructor(PRIORITY_FEATURE))) static void open_copy(void) {
  static struct feature feature = {
      .start_child = start_child, .close = close_copy, .unwind = unwind};
  feature_add(&feature);
}
