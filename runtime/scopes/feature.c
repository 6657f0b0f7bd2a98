/* What the scopes do as the process starts, forks, resets and ends. */
#include "process/module.h"
#include "scopes/scopes.h"
#include "scopes/tree.h"

static void update_thread(void) { scopes_update_below(MOST_METRICS); }

/* What a metric of the program's own reads may be gone by now. */
static void leave(void) { scopes_update_below(FIRST_USER_METRIC); }

static void reset(void) {
  heap_restart();
  struct instr_metric *time = scopes->metrics[METRIC_TIME];
  if (time && !time->clock.per_thread)
    time->reading_at_reset = clock_read(&time->clock);
}

static void after_reset(void) {
  tables_visit(forbid_quick_calls);
  sleep_end();
}

/* A hook may run in the child before that has a file of its own. */
static void before_fork(void) {
  if (table_if_any())
    forbid_quick_calls(table_if_any());
}

/* The child's figures start at the fork. The scopes that are open stay open. */
static void start_child(void) {
  heap_restart();
  struct thread *thread = thread_in(table_if_any());
  for (uint32_t index = 0; thread && index < MOST_METRICS; index++) {
    struct tree *tree = scopes_of(thread)->trees[index];
    kept_trees(thread)[index] = tree;
    if (!tree)
      continue;
    tree_start_child(tree, tree->top == tree->stack.bytes ? 0 : scopes_read_metric(tree));
    /* A signal handler has forked in the middle of a hook, which may yet finish. So start again
       after that, as for a reset. */
    if (tree->busy) {
      tree->metric->reading_at_reset = 0;
      tree->head->resets--;
    }
  }
}

FEATURE(SCOPES_FEATURE, scopes, .join = choice_read, .add_module = choice_apply,
        .finish = choice_check, .repair = sleep_repair, .leave = leave, .start_child = start_child,
        .reset = reset, .after_reset = after_reset, .before_fork = before_fork,
        .update_thread = update_thread, .unwind = scopes_unwind,
        .end_tail_calls = scopes_end_tail_calls);
