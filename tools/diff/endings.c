/* Tells the processes that were cut short from those that left on purpose. A run that was cut short
   has fewer calls, which would look like an improvement. */
#include "changes.h"

#include "shared/base/hash.h"

#include <string.h>

/* The latest end so far of a program on a host. */
struct lifetime {
  const struct process_row *first;
  uint64_t end;
};

static int program_order(const void *left, const void *right) {
  const struct process_row *a = ((const struct lifetime *)left)->first;
  const struct process_row *b = ((const struct lifetime *)right)->first;
  int order = strcmp(a->program, b->program);
  return order ? order : strcmp(a->host, b->host);
}

/* Runs of earlier releases do not say. There a child is known by having started while another
   process of its program ran. This must get all the processes, in the order of their starts. */
static bool is_child(struct table *lifetimes, struct arena *arena,
                     const struct process_row *process) {
  if (process->origin != STARTED_SOMEHOW)
    return process->origin == STARTED_BY_FORK;
  struct lifetime own = {process, 0};
  uint64_t hash = hash_string(0, process->program);
  struct lifetime *known = table_find(lifetimes, hash, &own, program_order);
  known = known ? known : table_add(lifetimes, arena, hash, &own, sizeof own);
  bool has_parent = process->started < known->end;
  uint64_t end = process->started + process->elapsed;
  known->end = end > known->end ? end : known->end;
  return has_parent;
}

static int ending_order(const void *left, const void *right) {
  const struct process_row *a = left;
  const struct process_row *b = right;
  int order = COMPARE_NUMBERS(a->ending, b->ending);
  return order ? order : COMPARE_NUMBERS(a->exit_status, b->exit_status);
}

static uint64_t hash_of_ending(const struct process_row *process) {
  return process->exit_status * (ENDED_BY_SIGNAL + 1) + process->ending;
}

/* A library that is built without instr may have called exec or _exit in a child whose end is not
   seen, or the child may have crashed. _exit(1) may be the program's way to end, or come from a
   handler of crashes. Either is taken to be ordinary if it happens in the old run too. */
static bool is_ordinary(const struct process_row *process, bool is_child,
                        const struct table *usual) {
  enum { FIRST_STATUS_OF_SIGNAL = 129 };
  if (!process->complete || process->ending == ENDED_BY_SIGNAL)
    return false;
  bool is_usual = !usual || process->origin == STARTED_SOMEHOW ||
                  table_find(usual, hash_of_ending(process), process, ending_order);
  if (process->ending == END_UNSEEN)
    return is_child && is_usual && process->state != STATE_RUNNING;
  return is_child || !process->exit_status ||
         (is_usual && process->exit_status < FIRST_STATUS_OF_SIGNAL);
}

/* `usual` gets the endings of the old runs, and is only read for the new one. */
static void count_run(struct endings *endings, const struct table *processes, struct table *usual,
                      bool is_new, struct arena *arena) {
  struct table lifetimes = {0};
  for (size_t i = 0; i < processes->count; i++) {
    const struct process_row *process = processes->rows[i];
    bool has_parent = is_child(&lifetimes, arena, process);
    if (process->complete && process->finished)
      continue;
    if (!is_ordinary(process, has_parent, is_new ? usual : NULL)) {
      endings->cut_short++;
      continue;
    }
    ++*(process->ending == END_UNSEEN ? &endings->unseen_children
        : process->exit_status        ? &endings->left_with_failure
                                      : &endings->left_on_purpose);
    if (!is_new && !table_find(usual, hash_of_ending(process), process, ending_order))
      table_add(usual, arena, hash_of_ending(process), process, sizeof *process);
  }
}

struct endings count_endings(const struct comparison *comparison, size_t *cut_short) {
  struct arena scratch = {0};
  struct table usual = {0};
  struct endings endings = {0};
  for (size_t r = 0; comparison->runs[r]; r++) {
    size_t in_earlier_runs = endings.cut_short;
    count_run(&endings, &comparison->runs[r]->processes, &usual, r == comparison->old_count,
              &scratch);
    cut_short[r] = endings.cut_short - in_earlier_runs;
  }
  arena_free(&scratch);
  return endings;
}
