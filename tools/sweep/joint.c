/* Twins that differ only in what a pipe brings them are known by their turns. If they race, a trial
   may fail one of them twice and another never. A joint trial fails the call in all of them. */
#include "sweep.h"

#include "base/keyed.h"

static const char cannot_tell_apart[] =
    "processes with the same arguments and variables start in a varying order, and no "
    "run failed the call in all of them; give each a variable of its own, such as TEST=NAME, or "
    "have the command go on after a failure";

bool needs_joint_trial(const struct attempt *attempt) {
  return attempt->is_done && !attempt->is_alone &&
         (attempt->process->order_of_twins != STARTS_IN_TURN || attempt->was_usurped);
}

static int64_t turn_of(const struct attempt *attempt) {
  return attempt->thread ? attempt->turn_in_thread : attempt->turn;
}

static size_t count_twins_with_call(const struct attempt *attempt) {
  const struct trace *trace = &attempt->run->trace;
  size_t count = 0;
  for (const struct stack_tally *each = trace->tallies; each < trace->tallies + trace->tally_count;
       each++)
    count += each->stack->identity == attempt->stack && each->thread == attempt->thread &&
             each->count > turn_of(attempt) && each->process->twins &&
             strcmp(each->process->twins, attempt->process->twins) == 0;
  return count;
}

static size_t plan_joint_trial(struct sweep *sweep, struct attempt attempt) {
  attempt.selector = attempt.process->twins;
  attempt.twins = count_twins_with_call(&attempt);
  attempt.is_done = false;
  attempt.is_by_stack = true;
  attempt.waits_in_full = true;
  return extend_plan(sweep, attempt);
}

void plan_joint_trials(struct sweep *sweep) {
  struct table planned = {0};
  struct arena scratch = {0};
  for (size_t i = 0; i < sweep->planned; i++) {
    struct attempt attempt = sweep->plan[i];
    if (!needs_joint_trial(&attempt))
      continue;
    uint64_t call[] = {attempt.stack, attempt.thread, (uint64_t)turn_of(&attempt)};
    struct {
      uint64_t key;
      size_t position;
    } *joint =
        keyed_row(&planned, hash_string(hash_bytes(0, call, sizeof call), attempt.process->twins),
                  sizeof *joint, &scratch);
    if (!joint->position)
      joint->position = plan_joint_trial(sweep, attempt);
    sweep->plan[i].joint = joint->position;
  }
  arena_free(&scratch);
}

const char *missing_of_joint_trial(struct sweep *sweep, const struct result *result,
                                   bool has_faults) {
  const struct attempt *attempt = &sweep->plan[result->run];
  const struct trace *trace = &result->trial->trace;
  const char *missing = NULL;
  size_t failed = 0;
  for (const struct note *note = trace->notes; note < trace->notes + trace->note_count; note++) {
    if (note->kind != NOTE_HIT)
      continue;
    failed++;
    if (!missing && !has_faults)
      missing = missing_evidence(sweep, &(struct result){result->trial, result->run, note});
  }
  return failed < attempt->twins ? cannot_tell_apart : missing;
}

void take_joint_verdict(const struct sweep *sweep, struct attempt *attempt) {
  const struct attempt *joint = &sweep->plan[attempt->joint];
  bool is_untold = attempt->process->order_of_twins == STARTS_UNTOLD;
  if (attempt->was_reached ? is_untold && !attempt->missing : joint->was_reached) {
    attempt->was_reached = true;
    attempt->missing = joint->missing;
  }
}
