/* The runs with nothing failed. Everything that a trial shows is measured against them. */
#include "sweep.h"

#include "base/keyed.h"
#include "shared/base/assertion.h"

#include <stdlib.h>

enum { MOST_CLOSING_RUNS = 3 };

/* Totals */

/* A script may build its programs under another name each time. Two programs of one size are then
   added up together, which can only make them seem to vary. */
static uint64_t key_of(const struct traced_process *process, uint64_t stack) {
  return hash_bytes(stack, &process->program_size, sizeof process->program_size);
}

struct program_total *program_total(struct table *programs, const struct traced_process *process,
                                    struct arena *arena) {
  return keyed_row(programs, key_of(process, 0), sizeof(struct program_total), arena);
}

struct stack_total total_of_stack(const struct clean_run *run, const struct traced_process *process,
                                  uint64_t stack) {
  const struct stack_total *total = keyed_find(&run->stacks, key_of(process, stack));
  return total ? *total : (struct stack_total){0};
}

struct program_total total_of_program(const struct clean_run *run,
                                      const struct traced_process *process) {
  const struct program_total *total = keyed_find(&run->programs, key_of(process, 0));
  return total ? *total : (struct program_total){0};
}

/* SIGPIPE only says that a reader had finished, which may come before or after a write. */
void count_ends(struct table *programs, const struct trace *trace,
                const struct traced_process *except, struct arena *arena) {
  for (size_t i = 0; i < trace->count; i++) {
    const struct traced_process *process = trace->processes[i];
    if (process == except || !(process->flags & (PROCESS_UNDER_TEST | PROCESS_NUMBERS_HITS)))
      continue;
    struct program_total *total = program_total(programs, process, arena);
    total->unseen_ends += process->end == END_UNKNOWN || process->end == END_KILLED_BY_US;
    total->signalled += process->end == END_SIGNAL && process->signal != SIGPIPE;
  }
}

/* Failing a coverage runtime's allocations would test nothing of the program's, and could spoil the
   counts that the user has gathered. */
static bool is_foreign(struct within *within, struct raw_stack *stack) {
  return is_in_coverage_runtime(stack) || !has_frame_within(within, stack);
}

/* --within cannot tell whose such code is. */
static void warn_of_unnamed_code(struct sweep *sweep, const struct raw_stack *raw) {
  struct stack stack = own_frames(briefly_named_stack(raw));
  if (stack.count && !stack.frames->is_system && !*stack.frames->file &&
      !is_system_path(stack.frames->module) && !is_in_coverage_runtime(raw) &&
      keyed_find(&sweep->within.modules, (uintptr_t)stack.frames->module))
    warn(sweep, ARENA_JOIN(&sweep->arena, "some code in ", basename(stack.frames->module),
                           " has no debug information, so --within leaves it out"));
}

static void drop_foreign_hits(struct sweep *sweep, struct trace *trace) {
  struct within *within = &sweep->within;
  size_t kept = 0;
  within_learn(within, trace);
  for (const struct stack_tally *each = trace->tallies; each < trace->tallies + trace->tally_count;
       each++) {
    if (!is_foreign(within, each->stack)) {
      trace->tallies[kept++] = *each;
      continue;
    }
    trace->processes[each->process->index]->foreign_hits += each->thread ? 0 : each->count;
    if (!sweep->clean)
      warn_of_unnamed_code(sweep, each->stack);
  }
  if (kept == trace->tally_count)
    return;
  trace->tally_count = kept;
  kept = 0;
  for (size_t i = 0; i < trace->call_count; i++)
    if (!is_foreign(within, trace->calls[i].stack))
      trace->calls[kept++] = trace->calls[i];
  trace->call_count = kept;
}

static void add_up(struct sweep *sweep, struct clean_run *run) {
  struct trace *trace = &run->trace;
  drop_foreign_hits(sweep, trace);
  for (size_t i = 0; i < trace->count; i++) {
    run->hits += own_hits(trace->processes[i]);
    run->processes += own_hits(trace->processes[i]) > 0;
    program_total(&run->programs, trace->processes[i], &trace->arena)->hits +=
        trace->processes[i]->hit_limit - trace->processes[i]->first_hit;
  }
  for (const struct stack_tally *each = trace->tallies; each < trace->tallies + trace->tally_count;
       each++) {
    const struct traced_process *process = each->process;
    struct stack_total *total = keyed_row(&run->stacks, key_of(process, each->stack->identity),
                                          sizeof *total, &trace->arena);
    if (each->thread) {
      total->sharing += hash_bytes(each->thread, &each->count, sizeof each->count);
      continue;
    }
    total->count += each->count;
    total->most = each->count > total->most ? each->count : total->most;
    int64_t ends[] = {each->first_hit, each->last_hit};
    program_total(&run->programs, process, &trace->arena)->order +=
        hash_bytes(each->stack->identity, ends, sizeof ends);
  }
  count_ends(&run->programs, trace, NULL, &trace->arena);
}

/* Whether they made the same calls, in any order. */
static bool agree(const struct clean_run *a, const struct clean_run *b) {
  bool same = is_same_outcome(a->outcome, b->outcome) && a->hits == b->hits &&
              a->stacks.count == b->stacks.count;
  for (size_t i = 0; same && i < a->stacks.count; i++) {
    const struct stack_total *ours = a->stacks.rows[i];
    const struct stack_total *theirs = keyed_find(&b->stacks, ours->key);
    same = theirs && theirs->count == ours->count;
  }
  return same;
}

/* Runs */

void free_clean_run(struct clean_run *run) {
  forget_descriptors(run);
  trace_free(&run->trace);
  free(run);
}

struct clean_run *run_survey(struct sweep *sweep, const struct trial_settings *settings) {
  struct trial *trial = sweep->trials;
  start_run(sweep, trial, settings);
  struct trial *ended = trials_wait();
  ASSERT(ended == trial);
  note_written_files(sweep, trial);
  /* A rehearsal, or a part that runs alone, is no more to be trusted than a trial. */
  if (settings->origin || settings->survey.is_rehearsal)
    restore_files(sweep, &trial->trace);
  struct clean_run *run = allocate(1, sizeof *run);
  run->outcome = trial->outcome;
  run->seconds = trial->seconds;
  run->killed = trial->killed;
  run->has_spare_variable = settings->has_spare_variable;
  trial_copy_trace(trial, &run->trace);
  run->folder = arena_string(&run->trace.arena, trial->folder);
  run->trace.losses = trial->trace.losses;
  size_t size = trial->output.size;
  const char *output = arena_copy(&run->trace.arena, capture_text(&trial->output).begin, size);
  run->output = (struct span){output, output + size};
  add_up(sweep, run);
  learn_descriptors(run);
  return run;
}

static struct clean_run *run_once(struct sweep *sweep, bool has_spare_variable) {
  struct arena scratch = {0};
  struct trial_settings settings = settings_for(sweep, NULL, &scratch);
  settings.has_spare_variable = has_spare_variable;
  struct clean_run *run = run_survey(sweep, &settings);
  arena_free(&scratch);
  return run;
}

static const char state_advice[] =
    "if it leaves files that change its next run, remove them with --reset=COMMAND";

static void report_disagreement(struct sweep *sweep, const char *difference) {
  leave_untested(
      sweep,
      arena_format(&sweep->arena, "two clean runs disagree, %s; %s", difference, state_advice),
      sweep->experiment.settings.command, 0);
}

static void compare_outcomes(struct sweep *sweep, const struct clean_run *earlier,
                             const struct clean_run *later) {
  if (!is_same_outcome(earlier->outcome, later->outcome))
    report_disagreement(sweep, arena_format(&sweep->arena, "with '%s' and then '%s'",
                                            name_outcome(earlier->outcome).text,
                                            name_outcome(later->outcome).text));
}

/* A run whose journal was too small has lost its stacks, but the processes that it recorded have
   counted all their hits. If those are more than the next run's, their calls cannot be planned. */
static void compare_with_lost_run(struct sweep *sweep, const struct clean_run *lost,
                                  const struct clean_run *run) {
  compare_outcomes(sweep, lost, run);
  for (size_t i = 0; i < lost->trace.count; i++) {
    const struct traced_process *process = lost->trace.processes[i];
    if (total_of_program(lost, process).hits > total_of_program(run, process).hits)
      report_disagreement(
          sweep, arena_format(&sweep->arena, "as %s had more hits in the first", process->program));
  }
}

static struct clean_run *run_clean(struct sweep *sweep, bool has_spare_variable) {
  struct clean_run *first = run_once(sweep, has_spare_variable);
  struct clean_run *run = first;
  while (sweep->trials->will_fit_next_time) {
    if (run != first)
      free_clean_run(run);
    run = run_once(sweep, has_spare_variable);
  }
  if (run->trace.losses)
    leave_untested(sweep, explain_losses(run->trace.losses), sweep->experiment.settings.command, 0);
  else if (run != first && !sweep->reset && !sweep->clean)
    compare_with_lost_run(sweep, first, run);
  if (run != first)
    free_clean_run(first);
  return run;
}

/* What goes wrong here is no finding of any trial's. */
static struct clean_run *learn_run(struct sweep *sweep, bool has_spare_variable) {
  struct clean_run *run = run_clean(sweep, has_spare_variable);
  const struct trial *trial = sweep->trials;
  struct faults faults = find_faults(&trial->trace, trial->outcome, &sweep->clean_faults, NULL);
  for (size_t i = 0; i < faults.count; i++) {
    add_to_group(sweep, &sweep->results.clean_groups, &(struct result){.trial = trial},
                 &faults.items[i]);
    sweep->clean_run_leaks |= is_leak(faults.items[i].note);
  }
  free(faults.items);
  add_clean_faults(&sweep->clean_faults, &trial->trace);
  find_gaps_of_clean_run(sweep, trial);
  keep_files(sweep, &trial->trace);
  return sweep->clean = run;
}

static bool is_usable(const struct clean_run *run) {
  return run->outcome.kind == OUTCOME_EXIT && !run->trace.losses;
}

static void learn_difference(struct sweep *sweep, struct clean_run *other) {
  const struct clean_run *clean = sweep->clean;
  sweep->unlike[sweep->unlike_count++] = other;
  compare_outcomes(sweep, other, clean);
  if (other->processes > clean->processes)
    report_disagreement(sweep,
                        arena_format(&sweep->arena, "with hits in %zu processes and then in %zu",
                                     other->processes, clean->processes));
  else if (other->hits != clean->hits && sweep->unlike_count == 1)
    warn(sweep, arena_format(&sweep->arena,
                             "two clean runs had %lld and %lld hits, so another run may make calls "
                             "that neither did",
                             (long long)other->hits, (long long)clean->hits));
}

/* The second run had one variable more. If only that run differs, the command copies its
   environment, as interpreters do, and a replay must have as many variables as a trial. It takes a
   fourth run to tell that from a command that differs in every other run. */
static void learn_differences(struct sweep *sweep, struct clean_run *first,
                              struct clean_run *second) {
  struct clean_run *runs[MOST_CLEAN_RUNS] = {first, second, learn_run(sweep, false)};
  size_t count = 3;
  if (agree(first, runs[2]))
    runs[count++] = learn_run(sweep, false);
  if (!is_usable(sweep->clean))
    return;
  sweep->again = runs[count - 2];
  sweep->experiment.settings.counts_variables = !agree(second, sweep->clean);
  if (count == MOST_CLEAN_RUNS && agree(first, sweep->clean)) {
    compare_outcomes(sweep, second, sweep->clean);
    return;
  }
  for (size_t i = 0; i < count - 1; i++)
    if (!agree(runs[i], sweep->clean))
      learn_difference(sweep, runs[i]);
}

/* A limit that the plain run just keeps within may be too tight with our library loaded. */
static void compare_with_plain_run(struct sweep *sweep) {
  struct trial_settings settings = sweep->experiment.settings;
  settings.library = NO_LIBRARY;
  settings.linger = 0;
  start_run(sweep, sweep->trials, &settings);
  struct outcome plain = trials_wait()->outcome;
  if (outcome_is_ok(plain))
    leave_untested(sweep,
                   arena_format(&sweep->arena,
                                "the command ends with '%s' under the sweep, and 'ok' without it; "
                                "raise any limit on its memory or its files",
                                name_outcome(sweep->clean->outcome).text),
                   settings.command, 0);
}

bool learn_clean_runs(struct sweep *sweep) {
  struct clean_run *first = learn_run(sweep, false);
  struct clean_run *second = is_usable(first) ? learn_run(sweep, true) : first;
  bool has_both = is_usable(second);
  if (has_both && agree(first, second)) {
    /* The plan is made from the second, since the first may have built the tests too. */
    sweep->again = first;
  } else if (has_both) {
    learn_differences(sweep, first, second);
  }
  struct outcome outcome = sweep->clean->outcome;
  if (sweep->clean->trace.losses || outcome_is_ok(outcome))
    return is_usable(sweep->clean);
  complain("with no hit skipped, the outcome is already '%s'%s", name_outcome(outcome).text,
           outcome.kind == OUTCOME_EXIT ? "" : "; mend that first");
  trial_show_output(sweep->trials);
  if (outcome.kind == OUTCOME_EXIT && sweep->clean->trace.count > 1)
    warn(sweep,
         arena_format(
             &sweep->arena,
             "with nothing failed, the command ends with '%s', so it may have left out some tests",
             name_outcome(outcome).text));
  if (outcome.kind == OUTCOME_EXIT && sweep->clean->hits)
    compare_with_plain_run(sweep);
  return is_usable(sweep->clean);
}

static bool has_stack(const struct clean_run *run, const struct stack_total *stack) {
  return keyed_find(&run->stacks, stack->key);
}

/* For a command whose clean runs differ: it has the stacks that they all had, and no new one. */
static bool is_within_variation(const struct sweep *sweep, const struct clean_run *run) {
  const struct clean_run *both[] = {sweep->clean, run};
  for (int is_new = 0; is_new < 2; is_new++)
    for (size_t i = 0; i < both[is_new]->stacks.count; i++) {
      const struct stack_total *stack = both[is_new]->stacks.rows[i];
      bool is_excused = has_stack(both[!is_new], stack);
      for (size_t j = 0; j < sweep->unlike_count; j++)
        is_excused |= has_stack(sweep->unlike[j], stack) == is_new;
      if (!is_excused)
        return false;
    }
  return is_same_outcome(run->outcome, sweep->clean->outcome);
}

/* Threads, and signals such as a pipeline's SIGPIPE, can change a run by chance. */
static bool may_differ_by_chance(const struct sweep *sweep, const struct clean_run *run) {
  bool races = sweep->unlike_count;
  const struct trace *traces[] = {&sweep->clean->trace, &run->trace};
  for (int which = 0; which < 2; which++)
    for (size_t i = 0; i < traces[which]->count; i++) {
      const struct traced_process *process = traces[which]->processes[i];
      races |= process->flags & PROCESS_THREADS_SHARE_HITS ||
               (process->end == END_SIGNAL && !is_crash_signal(process->signal));
    }
  return races && is_same_outcome(run->outcome, sweep->clean->outcome);
}

/* A trial can reach its call and still take a short cut afterwards, because of what an earlier one
   left behind. Nothing in that trial shows it, but a clean run that has changed does. */
void check_state(struct sweep *sweep) {
  struct clean_run *last = NULL;
  for (int i = 0; i < MOST_CLOSING_RUNS && (!last || may_differ_by_chance(sweep, last)); i++) {
    if (last)
      free_clean_run(last);
    last = run_clean(sweep, false);
    bool varies = sweep->unlike_count || may_differ_by_chance(sweep, last);
    if (last->trace.losses ||
        (varies ? is_within_variation(sweep, last) : agree(last, sweep->clean))) {
      free_clean_run(last);
      return;
    }
  }
  leave_untested(
      sweep,
      arena_format(&sweep->arena,
                   "after the trials, a clean run ends with '%s' and %lld hits, where at "
                   "first it had '%s' and %lld, so some trials may have missed their "
                   "paths; %s",
                   name_outcome(last->outcome).text, (long long)last->hits,
                   name_outcome(sweep->clean->outcome).text, (long long)sweep->clean->hits,
                   state_advice),
      sweep->experiment.settings.command, 0);
  free_clean_run(last);
}
