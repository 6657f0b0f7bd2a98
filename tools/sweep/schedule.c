/* Starts the trials in their order, within the limits on time and on runs. With -j, it keeps apart
   those that would use the same files. */
#include "sweep.h"

#include "base/keyed.h"
#include "base/progress.h"
#include "shared/base/assertion.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

/* If no trial can reach its call, the sweep must not take several times as long to say so. */
enum { SPARE_TRIES = 100 };
/* How far down the queue to look for a trial that can start now. */
enum { LOOKAHEAD = 256 };

/* Without --timeout, a trial hangs if it takes this much longer than a clean run. */
static const double least_timeout = 5;
static const double timeout_factor = 20;
/* After one hang, a trial that is this much longer is looked at, in case it is the same. */
static const double least_first_look = 0.1;
static const double first_look_factor = 4;
/* Up to this share of --max-time is kept for rehearsals and rechecks. */
static const double share_for_rechecks = 0.25;
static const double long_sweep = 60;
/* Off a terminal, the lines of progress come ever more slowly. */
static const double first_progress = 2;
static const double slowest_progress = 30;

/* What is kept for each of sweep->trials. */
struct job {
  size_t run; /* the position in the plan of its call */
  bool has_short_timeout;
  /* What the trials that have ended since it started had used. */
  struct table others_files;
  struct arena arena;
};

struct schedule {
  struct sweep *sweep;
  struct job *jobs;
  size_t *queue;
  size_t next, end;
  size_t spare_tries;
  double started;
  double deadline; /* by seconds_now */
  bool has_concluded_one;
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
  sweep->check.had_accepted = sweep->check.has_accepted;
  sweep->check.has_accepted = false;
  trial_start(trial, settings);
}

/* Clashes */

static struct table *files_of(struct sweep *sweep, const struct attempt *attempt) {
  return attempt->is_alone ? &member_of(sweep, attempt)->part->files_alone : &sweep->parts.files;
}

static bool must_wait(struct schedule *schedule, const struct attempt *attempt) {
  struct sweep *sweep = schedule->sweep;
  const struct table *ours = files_of(sweep, attempt);
  for (size_t i = 0; i < sweep->jobs; i++) {
    if (!trial_is_running(&sweep->trials[i]))
      continue;
    const struct attempt *other = &sweep->plan[schedule->jobs[i].run];
    /* A file that the whole command has just moved would look new to a part's guard. */
    if (other->is_alone != attempt->is_alone && sweep->parts.changed_files.count)
      return true;
    const struct table *theirs = files_of(sweep, other);
    const struct used_file *file = find_clash(ours, theirs);
    file = file ? file : find_clash(theirs, ours);
    if (file && !sweep->has_kept_apart)
      warn(sweep, arena_format(&sweep->arena,
                               "trials that write the same file, such as %s, did not run at the "
                               "same time",
                               describe_file(file->path)));
    sweep->has_kept_apart |= file != NULL;
    if (file)
      return true;
  }
  return false;
}

static void add_file(struct table *files, const struct used_file *file, struct arena *arena) {
  footprint_add(files, &(struct file_use){NULL, file->path, file->uses, .size = file->size}, arena);
}

/* An error path may write a file that no clean run does. If another trial wrote one of this trial's
   files while it ran, its verdict is void, and from now on the two are kept apart. */
static bool was_disturbed(struct schedule *schedule, const struct trial *trial) {
  struct sweep *sweep = schedule->sweep;
  struct job *job = &schedule->jobs[trial - sweep->trials];
  struct table ours = footprint_of(&trial->trace, &job->arena);
  const struct used_file *file = find_clash(&job->others_files, &ours);
  for (size_t i = 0; ours.count && i < sweep->jobs; i++) {
    if (!trial_is_running(&sweep->trials[i]))
      continue;
    trial_read_so_far(&sweep->trials[i]);
    struct table theirs = footprint_of(&sweep->trials[i].trace, &job->arena);
    file = file ? file : find_clash(&theirs, &ours);
    for (size_t j = 0; j < ours.count; j++)
      add_file(&schedule->jobs[i].others_files, ours.rows[j], &schedule->jobs[i].arena);
    if (find_clash(&ours, &theirs))
      add_file(files_of(sweep, &sweep->plan[job->run]), find_clash(&ours, &theirs), &sweep->arena);
  }
  if (file)
    add_file(files_of(sweep, &sweep->plan[job->run]), file, &sweep->arena);
  return file;
}

/* Starting */

/* A new site or short stack may use the time that is kept for rechecks. */
static bool has_time_for(const struct schedule *schedule, const struct attempt *attempt) {
  const struct sweep *sweep = schedule->sweep;
  bool is_urgent = attempt->is_recheck || attempt->twins || attempt->is_control ||
                   attempt->controls ||
                   !keyed_find(&sweep->results.coverage[SHORT_STACKS].keys,
                               attempt->place->keys[depth_of_coverage(SHORT_STACKS)]);
  double kept = fmin(share_for_rechecks * sweep->most_seconds,
                     (double)sweep->parts.ending_count * sweep->clean->seconds);
  return !schedule->has_concluded_one || seconds_now() + usual_seconds(sweep, attempt) <
                                             schedule->deadline - (is_urgent ? 0 : kept);
}

double timeout_for(const struct sweep *sweep, double usual) {
  double chosen = sweep->experiment.settings.timeout;
  return chosen > 0 ? chosen : fmax(least_timeout, timeout_factor * usual);
}

static void set_times(const struct schedule *schedule, struct job *job,
                      struct trial_settings *settings) {
  const struct sweep *sweep = schedule->sweep;
  double usual = usual_seconds(sweep, &sweep->plan[job->run]) * (double)sweep->jobs;
  double overdue = least_first_look + first_look_factor * usual;
  settings->timeout = timeout_for(sweep, usual);
  settings->first_look = sweep->hangs.count ? overdue : 0;
  double left = fmax(schedule->deadline - seconds_now(), overdue);
  job->has_short_timeout = left < settings->timeout;
  settings->timeout = fmin(left, settings->timeout);
}

static void start(struct schedule *schedule, struct trial *trial, size_t run) {
  struct sweep *sweep = schedule->sweep;
  struct job *job = &schedule->jobs[trial - sweep->trials];
  struct attempt *attempt = &sweep->plan[run];
  attempt->tries++;
  attempt->waits_in_full |= sweep->waits_in_full;
  arena_free(&job->arena);
  *job = (struct job){.run = run};
  struct trial_settings settings = settings_for(sweep, attempt, &job->arena);
  set_times(schedule, job, &settings);
  start_run(sweep, trial, &settings);
}

/* Returns false if none can start now. */
static bool start_next(struct schedule *schedule, struct trial *trial) {
  struct sweep *sweep = schedule->sweep;
  size_t *first = schedule->queue + schedule->next;
  const struct table *waiting = NULL;
  for (size_t i = 0; i < LOOKAHEAD && schedule->next + i < schedule->end; i++) {
    size_t run = first[i];
    struct attempt *attempt = &sweep->plan[run];
    if (files_of(sweep, attempt) == waiting || !has_time_for(schedule, attempt))
      continue;
    if (must_wait(schedule, attempt)) {
      waiting = files_of(sweep, attempt);
      continue;
    }
    /* The whole command makes the part's inputs again. */
    if (attempt->is_alone && !has_its_inputs(member_of(sweep, attempt)->part)) {
      attempt->is_alone = false;
      if (must_wait(schedule, attempt))
        continue;
    }
    memmove(first + 1, first, i * sizeof *first);
    schedule->next++;
    start(schedule, trial, run);
    return true;
  }
  return false;
}

/* Ending */

/* Whether the trial says nothing of its call, and so does not count as a try. */
static bool is_void(struct schedule *schedule, const struct trial *trial, struct attempt *attempt) {
  struct sweep *sweep = schedule->sweep;
  if ((sweep->jobs > 1 && was_disturbed(schedule, trial)) || trial->will_fit_next_time)
    return true;
  if (!attempt->is_alone || kept_to_itself(sweep, member_of(sweep, attempt)->part, trial))
    return false;
  attempt->is_alone = false;
  return true;
}

static void end(struct schedule *schedule, const struct trial *trial) {
  struct sweep *sweep = schedule->sweep;
  const struct job *job = &schedule->jobs[trial - sweep->trials];
  struct attempt *attempt = &sweep->plan[job->run];
  note_written_files(sweep, trial);
  bool is_done = false;
  if (is_void(schedule, trial, attempt)) {
    attempt->tries--;
  } else if (job->has_short_timeout && trial->outcome.kind == OUTCOME_TIMEOUT &&
             !is_known_hang(sweep, trial)) {
    warn(sweep, "--max-time ended a run that was slow, and that may have hung");
    schedule->has_concluded_one = true;
    return;
  } else {
    is_done = conclude_trial(sweep, trial, job->run, &schedule->spare_tries);
  }
  schedule->has_concluded_one |= is_done;
  if (!is_done)
    schedule->queue[--schedule->next] = job->run;
}

static void show_progress(const struct schedule *schedule) {
  static double next_line;
  const struct results *results = &schedule->sweep->results;
  double elapsed = seconds_now() - schedule->started;
  char *note = format_text("runs, %" PRId64 " of %" PRId64 " sites, %" PRId64 " with findings",
                           results->coverage[SITES].tried, results->coverage[SITES].total,
                           results->crashes + results->wrong_runs + results->leaky_runs);
  progress_show((uint64_t)results->runs, (uint64_t)results->planned, note);
  if (!isatty(STDERR_FILENO) && elapsed >= next_line + first_progress) {
    complain("%" PRId64 "/%" PRId64 " %s", results->runs, results->planned, note);
    next_line = elapsed + fmin(elapsed, slowest_progress);
  }
  free(note);
}

/* It changes the order of the positions. */
static void run_queue(struct schedule *schedule, size_t *queue, size_t count) {
  struct sweep *sweep = schedule->sweep;
  schedule->queue = queue;
  schedule->next = 0;
  schedule->end = count;
  for (;;) {
    for (size_t i = 0; i < sweep->jobs; i++)
      if (!trial_is_running(&sweep->trials[i]) && !start_next(schedule, &sweep->trials[i]))
        break;
    const struct trial *trial = trials_wait();
    if (!trial)
      return;
    end(schedule, trial);
    restore_files(sweep, &trial->trace);
    show_progress(schedule);
  }
}

static void warn_if_long(const struct sweep *sweep, size_t count) {
  double seconds = 0;
  for (size_t i = 0; i < count; i++)
    seconds += usual_seconds(sweep, &sweep->plan[sweep->order[i]]) / (double)sweep->jobs;
  if (seconds > long_sweep && sweep->most_seconds == 0)
    complain("%zu runs will take about %.0f minutes; %s", count, seconds / 60 + 0.5,
             sweep->by_stack ? "--max-time stops early, and new code comes first"
                             : "--by-stack tries only the first and last hit of each stack");
}

/* Returns whether there was time for all that `plan_more` has added. */
static bool run_more(struct schedule *schedule, void (*plan_more)(struct sweep *)) {
  struct sweep *sweep = schedule->sweep;
  size_t first = sweep->plan_size;
  plan_more(sweep);
  size_t count = sweep->plan_size - first;
  size_t *queue = allocate(count, sizeof *queue);
  for (size_t i = 0; i < count; i++)
    queue[i] = first + i;
  run_queue(schedule, queue, count);
  free(queue);
  bool is_done = true;
  for (size_t i = first; i < first + count; i++)
    is_done &= sweep->plan[i].is_done;
  return is_done;
}

static void show_endings_to_command(struct schedule *schedule) {
  struct sweep *sweep = schedule->sweep;
  rehearse_endings(sweep, schedule->deadline - sweep->clean->seconds);
  bool is_done = run_more(schedule, plan_rechecks_of_endings);
  if (!run_more(schedule, plan_rechecks_of_effects) || !is_done) {
    warn(sweep, "--max-time ran out while the failures of tests that ran alone were being shown to "
                "the whole command");
    sweep->results.stopped_by = "--max-time";
    for (const struct attempt *each = sweep->plan; each < sweep->plan + sweep->plan_size; each++)
      if (each->ends_unusually || (each->is_recheck && !each->is_done))
        keyed_add(&sweep->results.open_sites, each->place->site_id, &sweep->results.arena);
  }
}

static void run_joint_trials(struct schedule *schedule) {
  struct sweep *sweep = schedule->sweep;
  run_more(schedule, plan_joint_trials);
  for (struct attempt *each = sweep->plan; each < sweep->plan + sweep->planned; each++) {
    if (each->joint && sweep->plan[each->joint].is_done) {
      take_joint_verdict(sweep, each);
      account_for(sweep, each);
    } else if (each->joint) {
      each->is_done = false;
      sweep->results.runs--;
    }
  }
}

void run_trials(struct sweep *sweep) {
  struct results *results = &sweep->results;
  size_t count = (size_t)results->planned;
  count = sweep->most_runs && sweep->most_runs < count ? sweep->most_runs : count;
  /* One more clean run comes after the trials. */
  double deadline = sweep->most_seconds > 0
                        ? sweep->started + sweep->most_seconds - sweep->clean->seconds
                        : INFINITY;
  struct schedule schedule = {sweep, allocate(sweep->jobs, sizeof *schedule.jobs),
                              .spare_tries = SPARE_TRIES + count, .started = seconds_now(),
                              .deadline = deadline};
  warn_if_long(sweep, count);
  show_progress(&schedule);
  size_t *queue = memcpy(allocate(count, sizeof *queue), sweep->order, count * sizeof *queue);
  run_queue(&schedule, queue, count);
  run_joint_trials(&schedule);
  show_endings_to_command(&schedule);
  progress_clear();
  ASSERT(results->runs == (int64_t)count || sweep->most_seconds > 0);
  if (results->runs < results->planned)
    results->stopped_by = results->runs < (int64_t)count ? "--max-time" : "--max-runs";
  if (count && !results->runs)
    leave_untested(sweep, "no trial ended within --max-time; raise it", results->command, 0);
  for (size_t i = 0; i < sweep->jobs; i++)
    arena_free(&schedule.jobs[i].arena);
  free(schedule.jobs);
  free(queue);
}
