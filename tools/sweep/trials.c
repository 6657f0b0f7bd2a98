/* Fails each call of the plan, until a trial gives a verdict on it or the tries run out. */
#include "sweep.h"

#include "base/keyed.h"
#include "base/progress.h"
#include "shared/base/assertion.h"

#include <stdlib.h>
#include <unistd.h>

/* If no trial can reach its call, the sweep must not take several times as long to say so. */
enum { MOST_TRIES = 8, SPARE_TRIES = 100 };

/* Without --timeout, a trial hangs if it takes this much longer than a clean run. */
static const double least_timeout = 5;
static const double timeout_factor = 20;
/* After one hang, a trial that is this much longer is looked at, in case it is the same. */
static const double least_first_look = 0.1;
static const double first_look_factor = 4;
static const double long_sweep = 60;
/* Off a terminal, the lines of progress come ever more slowly. */
static const double first_progress = 2;
static const double slowest_progress = 30;

struct schedule {
  struct sweep *sweep;
  size_t *runs; /* the position in the plan of each trial's call */
  size_t spare_tries;
  bool waits_in_full; /* since that has proved to be needed */
  double started;
};

void start_run(struct sweep *sweep, struct trial *trial, const struct trial_settings *settings) {
  if (sweep->reset) {
    ASSERT(sweep->jobs == 1);
    trial_run(trial,
              &(struct trial_settings){WORDS("sh", "-c", sweep->reset), .library = NO_LIBRARY});
    if (!outcome_is_ok(trial->outcome)) {
      trial_show_output(trial);
      die("the --reset command failed, with '%s'", name_outcome(trial->outcome).text);
    }
  }
  trial_start(trial, settings);
}

static void start(struct schedule *schedule, struct trial *trial, size_t run) {
  struct sweep *sweep = schedule->sweep;
  struct attempt *attempt = &sweep->plan[run];
  attempt->tries++;
  attempt->waits_in_full |= schedule->waits_in_full;
  schedule->runs[trial - sweep->trials] = run;
  struct arena scratch = {0};
  struct trial_settings settings = settings_for(sweep, attempt, &scratch);
  start_run(sweep, trial, &settings);
  arena_free(&scratch);
}

/* Verdicts */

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
  if (!hang || !keyed_add(&sweep->hangs, hang, &sweep->arena))
    return;
  sweep->experiment.settings.first_look =
      least_first_look + first_look_factor * sweep->clean->seconds * (double)sweep->jobs;
}

/* As by SIGKILL or SIGALRM. The command's own end is its outcome. */
static bool is_unfinished(const struct trial *trial, const struct attempt *attempt,
                          const struct traced_process *failed) {
  enum process_end usual = attempt->process->end;
  return failed->pid != trial->leader && (usual == END_EXIT || usual == END_EXEC) &&
         (failed->end == END_UNKNOWN || (failed->end == END_SIGNAL && failed->signal != SIGPIPE &&
                                         !is_crash_signal(failed->signal)));
}

static void record_faults(struct sweep *sweep, const struct result *result, struct faults faults) {
  bool crashed = false;
  for (size_t i = 0; i < faults.count; i++) {
    add_to_group(sweep, &sweep->groups, result, &faults.items[i]);
    crashed |= !is_leak(faults.items[i].note);
  }
  sweep->crashes += crashed;
  sweep->leaky_runs += !crashed;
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
      attempt->process->order_of_twins == STARTS_UNTOLD)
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
};

/* Records what the trial showed. */
static struct judgement judge(struct sweep *sweep, const struct trial *trial, size_t run) {
  const struct trace *trace = &trial->trace;
  const struct attempt *attempt = &sweep->plan[run];
  struct judgement verdict = {0};
  struct result result = {trial, run, find_failed(trace, attempt, &verdict.was_reached)};
  const struct traced_process *failed = result.failed ? result.failed->process : NULL;
  verdict.usurper = failed ? find_usurper(sweep, attempt, failed) : NULL;
  verdict.was_reached &= failed && !verdict.usurper;
  struct failed_call call = {result.failed, attempt->process, !attempt->is_by_stack};
  struct faults faults =
      find_faults(trace, trial->outcome, &sweep->baseline, verdict.was_reached ? &call : NULL);
  if (!faults.count && verdict.was_reached && is_unfinished(trial, attempt, failed))
    faults_add(&faults, "unfinished", NULL);
  find_unseen_programs(sweep, trace);
  if (!sweep->heap && failed && *result.failed->caller)
    warn(sweep, "gate-calls cannot see calls from code built without it, nor calls through a "
                "pointer other than to libc's allocators; --heap sees every allocation");
  if (!verdict.was_reached)
    verdict.missing = why_not_reached(trace, attempt);
  else if (attempt->twins)
    verdict.missing = missing_of_joint_trial(sweep, &result, faults.count);
  else if (!faults.count && trial->killed > sweep->clean->killed && !attempt->waits_in_full &&
           sweep->clean->killed)
    verdict.missing = "a run was cut short while processes that it had started were still running";
  else if (!faults.count)
    verdict.missing = missing_evidence(sweep, &result);
  if (faults.count && (failed || trace->losses)) {
    /* A bug is real even if it was not the planned call that led to it. */
    result.run = verdict.was_reached ? run : extend_plan(sweep, *attempt);
    record_faults(sweep, &result, faults);
  }
  /* With nothing failed, it was a clean run. */
  for (size_t i = 0; !failed && !trace->losses && i < faults.count; i++)
    add_to_group(sweep, &sweep->clean_groups, &(struct result){.trial = trial}, &faults.items[i]);
  if (!faults.count && !verdict.missing && !attempt->twins)
    add_to_group(sweep, &sweep->groups, &result, NULL);
  free(faults.items);
  return verdict;
}

/* Changes the attempt so that another try has the best chance. Returns false if it has none. */
static bool prepare_next_try(struct schedule *schedule, const struct trial *trial,
                             struct attempt *attempt, struct judgement verdict) {
  enum process_end usual = attempt->process->end;
  if (attempt->twins || attempt->tries == MOST_TRIES || !schedule->spare_tries ||
      trial->outcome.kind == OUTCOME_TIMEOUT ||
      (verdict.was_reached &&
       (attempt->tries > 2 || usual == END_UNKNOWN || usual == END_KILLED_BY_US)))
    return false;
  schedule->spare_tries--;
  bool was_cut_short = trial->killed && schedule->sweep->clean->killed && !attempt->waits_in_full;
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
  if (attempt->is_by_stack && attempt->is_last && attempt->turn > 1 &&
      schedule->sweep->unlike_count)
    attempt->turn -= 1 + ((attempt->turn - 2) >> (MOST_TRIES - 1 - attempt->tries));
  attempt->is_by_stack = true;
  return true;
}

static void account_for(struct sweep *sweep, const struct attempt *attempt) {
  if (attempt->missing)
    leave_untested(sweep, attempt->missing, attempt->process->command, 1);
  sweep->failed += attempt->was_reached;
}

/* Returns whether the trial's call is done with. */
static bool conclude(struct schedule *schedule, struct trial *trial) {
  struct sweep *sweep = schedule->sweep;
  size_t run = schedule->runs[trial - sweep->trials];
  if (trial->will_fit_next_time) {
    sweep->plan[run].tries--;
    return false;
  }
  struct judgement verdict = judge(sweep, trial, run);
  struct attempt *attempt = &sweep->plan[run];
  attempt->was_usurped |= verdict.usurper != NULL;
  if (verdict.missing && prepare_next_try(schedule, trial, attempt, verdict))
    return false;
  attempt->was_reached = verdict.was_reached;
  attempt->missing = verdict.missing;
  if (attempt->twins)
    return true;
  schedule->waits_in_full |= !verdict.missing && attempt->waits_in_full;
  sweep->tried++;
  if (!needs_joint_trial(attempt))
    account_for(sweep, attempt);
  return true;
}

/* The schedule */

static void show_progress(const struct sweep *sweep, double elapsed) {
  static double next_line;
  char *note = format_text("runs, %zu with findings", sweep->crashes + sweep->leaky_runs);
  progress_show(sweep->tried, sweep->planned, note);
  if (!isatty(STDERR_FILENO) && elapsed >= next_line + first_progress) {
    complain("%zu/%zu %s", sweep->tried, sweep->planned, note);
    next_line = elapsed + (elapsed < slowest_progress ? elapsed : slowest_progress);
  }
  free(note);
}

static void set_times(struct sweep *sweep) {
  double seconds = sweep->clean->seconds;
  double timeout = seconds * timeout_factor * (double)sweep->jobs;
  if (sweep->experiment.settings.timeout == 0)
    sweep->experiment.settings.timeout = timeout > least_timeout ? timeout : least_timeout;
  double expected = seconds * (double)sweep->planned / (double)sweep->jobs;
  if (expected > long_sweep)
    complain("%zu runs will take about %.0f minutes%s", sweep->planned, expected / 60 + 0.5,
             sweep->by_stack ? "" : "; --by-stack tries only the first and last hit of each stack");
}

/* Those of the plan from this position on. */
static void run_from(struct schedule *schedule, size_t next) {
  struct sweep *sweep = schedule->sweep;
  size_t end = sweep->plan_size;
  for (size_t i = 0; i < sweep->jobs && next < end; i++)
    start(schedule, &sweep->trials[i], next++);
  for (struct trial *trial; (trial = trials_wait());) {
    if (!conclude(schedule, trial))
      start(schedule, trial, schedule->runs[trial - sweep->trials]);
    else if (next < end)
      start(schedule, trial, next++);
    show_progress(sweep, seconds_now() - schedule->started);
  }
}

void run_trials(struct sweep *sweep) {
  struct schedule schedule = {sweep, allocate(sweep->jobs, sizeof *schedule.runs),
                              SPARE_TRIES + sweep->planned, .started = seconds_now()};
  set_times(sweep);
  show_progress(sweep, 0);
  run_from(&schedule, 0);
  ASSERT(sweep->tried == sweep->planned);
  size_t first_joint = sweep->plan_size;
  plan_joint_trials(sweep);
  run_from(&schedule, first_joint);
  for (struct attempt *each = sweep->plan; each < sweep->plan + sweep->planned; each++)
    if (each->joint) {
      take_joint_verdict(sweep, each);
      account_for(sweep, each);
    }
  sweep->experiment.settings.first_look = 0;
  progress_clear();
  free(schedule.runs);
}
