/* Judges a trial: what it found, and whether its call is settled or must be tried again. */
#include "sweep.h"

#include "base/keyed.h"

#include <stdlib.h>

enum { MOST_TRIES = 8, STEADY_TRIES_ALONE = 2 };

/* The failed call that has the planned stack, or else any. */
static const struct note *find_failed(const struct trace *trace, const struct attempt *attempt,
                                      bool *is_planned) {
  const struct note *failed = NULL;
  *is_planned = false;
  for (size_t i = 0; i < trace->note_count && !*is_planned; i++)
    if (trace->notes[i].kind == NOTE_HIT) {
      failed = &trace->notes[i];
      *is_planned = attempt && failed->stack && failed->stack->identity == attempt->stack;
    }
  return failed;
}

/* Zero if that cannot be told. */
static uint64_t hang_of(const struct trace *trace) {
  const struct note *failed = find_failed(trace, NULL, &(bool){false});
  const struct note *thread = likeliest_thread(trace);
  return failed && thread ? way_of_hanging(thread, named_stack(failed->stack)) : 0;
}

bool is_known_hang(const struct sweep *sweep, const struct trial *trial) {
  return keyed_find(&sweep->hangs, hang_of(&trial->trace));
}

static void learn_hang(struct sweep *sweep, const struct trial *trial) {
  uint64_t hang = hang_of(&trial->trace);
  if (hang)
    keyed_add(&sweep->hangs, hang, &sweep->arena);
}

/* As by SIGKILL or SIGALRM. The whole command's own end is its outcome. */
static bool is_unfinished(const struct trial *trial, const struct attempt *attempt,
                          const struct traced_process *failed) {
  enum process_end usual = attempt->process->end;
  return (failed->pid != trial->leader || attempt->is_alone) &&
         (usual == END_EXIT || usual == END_EXEC) &&
         (failed->end == END_UNKNOWN || (failed->end == END_SIGNAL && failed->signal != SIGPIPE &&
                                         !is_crash_signal(failed->signal)));
}

/* A signal that ends a part is not one that ends the command, even where the part runs alone. */
static struct faults faults_of(const struct sweep *sweep, const struct trial *trial,
                               const struct attempt *attempt, const struct failed_call *call) {
  if (!attempt->is_alone)
    return find_faults(&trial->trace, trial->outcome, &sweep->clean_faults, call);
  struct outcome outcome = trial->outcome;
  outcome.kind = outcome.kind == OUTCOME_SIGNAL ? OUTCOME_EXIT : outcome.kind;
  return find_faults(&trial->trace, outcome, &member_of(sweep, attempt)->part->faults, call);
}

static enum harm worst_harm(struct faults faults) {
  enum harm worst = NO_HARM;
  for (const struct fault *fault = faults.items; fault < faults.items + faults.count; fault++) {
    bool leaks = is_leak(fault->note) || (fault->note && fault->note->kind == NOTE_LEFT_OPEN);
    enum harm harm = leaks ? LEAKED : fault->difference ? WENT_WRONG : CRASHED;
    worst = harm > worst ? harm : worst;
  }
  return worst;
}

static void record_faults(struct sweep *sweep, const struct result *result, struct faults faults) {
  for (size_t i = 0; i < faults.count; i++)
    add_to_group(sweep, &sweep->results.sightings, result, &faults.items[i]);
  /* A call counts once, for the worst of its runs. */
  struct results *results = &sweep->results;
  int64_t *counts[] = {[NO_HARM] = &(int64_t){0},
                       [LEAKED] = &results->leaky_runs,
                       [WENT_WRONG] = &results->wrong_runs,
                       [CRASHED] = &results->crashes};
  enum harm *harm = &sweep->plan[result->run].harm;
  --*counts[*harm];
  enum harm worst = worst_harm(faults);
  *harm = worst > *harm ? worst : *harm;
  ++*counts[*harm];
  if (result->trial->outcome.kind == OUTCOME_TIMEOUT)
    learn_hang(sweep, result->trial);
}

static const char *why_not_reached(const struct trace *trace, const struct attempt *attempt) {
  if (trace->losses)
    return explain_losses(trace->losses);
  for (size_t i = 0; i < trace->count; i++)
    if (trace->processes[i]->program_size == attempt->process->program_size)
      return "no run made the planned call; the command varies, or an earlier run left files "
             "behind, which --reset=COMMAND can remove";
  return "no run started the planned process; the command varies, or an earlier run left files "
         "behind, which --reset=COMMAND can remove";
}

/* Processes that are alike take their turns in the order in which they start. If they start
   together, that order varies, though their input or their environment may differ. Returns the one
   that took the planned process's turn, if the clean runs could tell the two apart. */
static const struct traced_process *find_usurper(const struct sweep *sweep,
                                                 const struct attempt *attempt,
                                                 const struct traced_process *failed) {
  if (failed->birth == attempt->process->birth || !attempt->process->twins || attempt->twins ||
      attempt->is_alone || attempt->process->order_of_twins == STARTS_UNTOLD)
    return NULL;
  const struct traced_process *usurper = NULL;
  const struct trace *clean = &sweep->clean->trace;
  for (size_t i = 0; i < clean->count; i++)
    if (clean->processes[i]->birth == failed->birth && clean->processes[i]->selector &&
        strcmp(clean->processes[i]->program, attempt->process->program) == 0)
      usurper = clean->processes[i];
  const struct trace *again = &sweep->again->trace;
  for (size_t i = 0; usurper && i < again->count; i++)
    if (again->processes[i]->birth == attempt->process->birth)
      return usurper;
  return NULL;
}

struct judgement {
  const char *missing; /* why the trial does not settle its call, or NULL if it does */
  bool was_reached;
  const struct traced_process *usurper;
  bool needs_control; /* and then another try */
  bool is_hopeless;   /* another try would be no better */
};

/* Adds what is wrong with the things that a run left. A recheck's program has done the same alone,
 * and was judged then. */
static enum finality judge_remains(struct sweep *sweep, const struct result *result,
                                   struct faults *faults, struct arena *arena) {
  const struct attempt *attempt = &sweep->plan[result->run];
  if (attempt->is_recheck || trial_losses(result->trial))
    return IS_FINAL;
  bool has_crashed = worst_harm(*faults) == CRASHED;
  if (!has_crashed)
    find_descriptor_leaks(attempt->run, &result->trial->trace, faults);
  enum finality of_output = has_crashed ? IS_FINAL : judge_silence(sweep, result, faults, arena);
  enum finality of_check =
      sweep->check.command ? judge_with_check(sweep, result, faults, arena) : IS_FINAL;
  return of_check > of_output ? of_check : of_output;
}

/* For a trial that has reached its call; or NULL. */
static const char *why_unsettled(struct sweep *sweep, const struct result *result, bool has_faults,
                                 enum finality finality) {
  const struct attempt *attempt = &sweep->plan[result->run];
  if (attempt->twins)
    return missing_of_joint_trial(sweep, result, has_faults);
  if (has_faults)
    return NULL;
  if (result->trial->killed > sweep->clean->killed && !attempt->waits_in_full &&
      !attempt->is_alone && sweep->clean->killed)
    return "a run was cut short while processes that it had started were still running";
  if (finality == CANNOT_TELL)
    return "a file that a run wrote could not be read as its process ended; that needs a free "
           "descriptor, and the right to read it";
  return missing_evidence(sweep, result);
}

/* Records what the trial showed. */
static struct judgement judge(struct sweep *sweep, const struct trial *trial, size_t run) {
  const struct trace *trace = &trial->trace;
  const struct attempt *attempt = &sweep->plan[run];
  struct judgement verdict = {0};
  struct result result = {trial, run, find_failed(trace, attempt, &verdict.was_reached)};
  const struct traced_process *failed = result.failed ? result.failed->process : NULL;
  verdict.usurper = failed ? find_usurper(sweep, attempt, failed) : NULL;
  verdict.was_reached &= failed && !verdict.usurper;
  struct failed_call call = {
      result.failed, attempt->process,
      !attempt->is_by_stack &&
          (!attempt->is_alone || member_of(sweep, attempt)->is_numbered_alike)};
  /* A call that only took the planned one's number may be the test framework's. */
  bool is_foreign =
      failed && !verdict.was_reached && !has_frame_within(&sweep->within, result.failed->stack);
  const char *unknown_failure = failed ? missing_failure(sweep, result.failed) : NULL;
  if (unknown_failure)
    return (struct judgement){unknown_failure, .is_hopeless = true};
  struct faults faults = is_foreign
                             ? (struct faults){0}
                             : faults_of(sweep, trial, attempt, verdict.was_reached ? &call : NULL);
  if (!faults.count && verdict.was_reached && is_unfinished(trial, attempt, failed))
    faults_add(&faults, "unfinished", NULL);
  struct arena scratch = {0};
  enum finality finality =
      verdict.was_reached ? judge_remains(sweep, &result, &faults, &scratch) : IS_FINAL;
  verdict.needs_control = finality == NEEDS_CONTROL;
  find_unseen_programs(sweep, trace);
  if (uses_gates(sweep) && failed && *result.failed->caller)
    warn(sweep, "gate-calls cannot see calls from code built without it, nor calls through a "
                "pointer other than to libc's allocators; --heap sees every allocation");
  verdict.missing = verdict.was_reached ? why_unsettled(sweep, &result, faults.count, finality)
                                        : why_not_reached(trace, attempt);
  if (faults.count && (failed || trace->losses)) {
    /* A bug is real even if it was not the planned call that led to it. */
    result.run = verdict.was_reached ? run : extend_plan(sweep, *attempt);
    record_faults(sweep, &result, faults);
  }
  /* With nothing failed, it was a clean run. */
  for (size_t i = 0; !failed && !trace->losses && i < faults.count; i++)
    add_to_group(sweep, &sweep->results.clean_groups, &(struct result){.trial = trial},
                 &faults.items[i]);
  if (!faults.count && !verdict.missing && !verdict.needs_control && !attempt->twins &&
      !attempt->is_recheck)
    add_to_group(sweep, &sweep->results.sightings, &result, NULL);
  free(faults.items);
  arena_free(&scratch);
  return verdict;
}

/* Its call is tried again, unless the control is of no use. */
static struct judgement judge_control(struct sweep *sweep, const struct trial *trial, size_t run) {
  struct result result = {trial, run, find_failed(&trial->trace, NULL, &(bool){false})};
  const char *missing = sweep->check.command ? check_control(sweep, trial) : NULL;
  missing = missing || !sweep->plan[run].sightings ? missing : take_control(sweep, &result);
  return (struct judgement){missing, .was_reached = true, .is_hopeless = true};
}

/* Changes the attempt so that another try has the best chance. Returns false if it has none. */
static bool prepare_next_try(const struct sweep *sweep, const struct trial *trial,
                             struct attempt *attempt, struct judgement verdict) {
  enum process_end usual = attempt->process->end;
  if (attempt->twins || verdict.is_hopeless || attempt->tries >= MOST_TRIES ||
      trial->outcome.kind == OUTCOME_TIMEOUT ||
      (verdict.was_reached &&
       (attempt->tries > 2 || usual == END_UNKNOWN || usual == END_KILLED_BY_US)))
    return false;
  /* The last tries have the whole command, which may restore something that the part needs. */
  if (!verdict.was_reached &&
      attempt->tries >= (sweep->unlike_count ? MOST_TRIES - 1 : STEADY_TRIES_ALONE))
    attempt->is_alone = false;
  bool was_cut_short = trial->killed && sweep->clean->killed && !attempt->waits_in_full;
  attempt->waits_in_full |= was_cut_short;
  /* The two may have changed places for good, or only by chance. */
  if (verdict.usurper)
    attempt->selector = attempt->selector == verdict.usurper->selector ? attempt->process->selector
                                                                       : verdict.usurper->selector;
  if (verdict.was_reached || was_cut_short || verdict.usurper)
    return true;
  if (attempt->is_by_stack && attempt->thread) {
    attempt->thread = 0;
    return true;
  }
  /* This run made fewer calls with that stack, so the last one is sought ever further down. */
  if (attempt->is_by_stack && attempt->is_last && attempt->turn > 1 && sweep->unlike_count)
    attempt->turn -= 1 + ((attempt->turn - 2) >> (MOST_TRIES - 1 - attempt->tries));
  attempt->is_by_stack = true;
  return true;
}

void account_for(struct sweep *sweep, const struct attempt *attempt) {
  struct results *results = &sweep->results;
  results->failed += attempt->was_reached;
  if (attempt->missing)
    leave_untested(sweep, attempt->missing, attempt->process->command, 1);
  for (int kind = 0; !attempt->missing && kind < COVERAGE_KINDS; kind++)
    cover(results, kind, attempt->place->keys[depth_of_coverage(kind)]);
}

bool conclude_trial(struct sweep *sweep, const struct trial *trial, size_t run,
                    size_t *spare_tries) {
  bool is_control = sweep->plan[run].is_control;
  struct judgement verdict = (is_control ? judge_control : judge)(sweep, trial, run);
  struct attempt *attempt = &sweep->plan[run];
  attempt->is_control = verdict.needs_control;
  if (is_control ? !verdict.missing : verdict.needs_control) {
    attempt->controls += is_control;
    attempt->tries--;
    return false;
  }
  attempt->was_usurped |= verdict.usurper != NULL;
  if (verdict.missing && *spare_tries && prepare_next_try(sweep, trial, attempt, verdict)) {
    --*spare_tries;
    return false;
  }
  attempt->is_done = true;
  attempt->was_reached = verdict.was_reached;
  attempt->missing = verdict.missing;
  if (attempt->is_recheck && verdict.missing)
    leave_untested(sweep, verdict.missing, attempt->process->command, 1);
  if (attempt->is_recheck)
    take_recheck(sweep, trial, attempt);
  if (attempt->twins || attempt->is_recheck)
    return true;
  if (attempt->is_alone && verdict.was_reached && !is_control)
    note_ending(sweep, trial, run);
  sweep->waits_in_full |= !verdict.missing && attempt->waits_in_full;
  sweep->results.runs++;
  sweep->results.runs_alone += attempt->is_alone;
  if (!needs_joint_trial(attempt))
    account_for(sweep, attempt);
  return true;
}
