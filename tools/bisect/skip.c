/* One run of the command with a function skipped. That may make a program spin, swell or write
   without end, so the run has limits. */
#include "screening.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
  HEADROOM = 4, /* times what the command is known to need */
  SPARE_MEMORY = 256 << 20,
  SPARE_OUTPUT = 32 << 20,
  STEADY_PASSES = 3,
  MOST_PASSES = 400,
  TRIES_IF_STEADY = 6,
  TRIES_IF_FLAKY = 200,
  PATIENCE_IN_SEARCH = 4,
  SLOWEST_CENSUS = 50, /* times the usual limit, until the number of calls is known */
};

static const double spare_seconds = 0.25;
static const double seconds_for_a_hit = 3e-7;
/* A screening tries thousands of functions, and none of them should pass by chance. */
static const double acceptable_chance = 1e-5;

static double within_timeout(const struct screening *screening, double seconds) {
  double timeout = screening->bisection->experiment.settings.timeout;
  return timeout > 0 && timeout < seconds ? timeout : seconds;
}

static double seconds_for(const struct screening *screening, int64_t hits) {
  return screening->patience *
         (spare_seconds + HEADROOM * screening->seconds + (double)hits * seconds_for_a_hit);
}

double seconds_allowed(const struct screening *screening, const struct skip *skip) {
  return within_timeout(screening, seconds_for(screening, skip->function->calls));
}

static struct usage usage_allowed(const struct screening *screening) {
  int64_t factor = screening->patience < HEADROOM ? screening->patience : HEADROOM;
  return (struct usage){HEADROOM * screening->usage.resident + factor * SPARE_MEMORY,
                        HEADROOM * screening->usage.written + factor * SPARE_OUTPUT};
}

/* A census makes a hit of every call, so the user's own timeout is too short for it. */
static void set_limits(const struct screening *screening, struct skipping skipping,
                       struct trial_settings *settings) {
  int64_t hits = skipping.skip ? skipping.skip->function->calls : 0;
  hits += skipping.sabotage ? skipping.sabotage->function->calls : 0;
  for (size_t i = 0; skipping.takes_census && i < screening->census.functions.count; i++)
    hits += function_at(&screening->census, i)->calls;
  double seconds = seconds_for(screening, hits);
  settings->timeout = skipping.takes_census ? seconds : within_timeout(screening, seconds);
  settings->most = usage_allowed(screening);
}

/* It uses the symbol. A short name would take in overloads, which the argument may not suit. */
static void add_return(struct trial_settings *settings, const struct skip *skip,
                       struct arena *arena) {
  const char **list = &settings->variables[VARIABLE_RETURN];
  if (skip->argument)
    *list = with_item(
        *list, arena_format(arena, "%s:arg%d", skip->function->symbol, skip->argument), arena);
}

static void add_skip(struct trial_settings *settings, struct skipping skipping,
                     struct arena *arena) {
  const char **list = &settings->variables[VARIABLE_COUNTER];
  const char *counter = skipping.skip->function->counter;
  *list = with_item(*list,
                    skipping.skips_only_first
                        ? arena_format(arena, "%s=1-", counter)
                        : arena_format(arena, "%s:0:%" PRId64, counter, skipping.spared),
                    arena);
  add_return(settings, skipping.skip, arena);
}

/* A screening has no hits to go by, so every process counts. */
static int crashes_in(const struct trace *trace) {
  int count = 0;
  for (size_t i = 0; i < trace->count; i++)
    count += died_of_crash(trace->processes[i]);
  return count;
}

static enum effect effect_of(const struct screening *screening, const struct trial *trial) {
  if (trial->outcome.kind >= OUTCOME_TIMEOUT)
    return IS_CUT_SHORT;
  if (trial_losses(trial) || crashes_in(&trial->trace) > screening->crashes)
    return IS_BROKEN;
  if (failure_judge(&screening->bisection->failure, trial) == VERDICT_PASSES)
    return PASSES;
  return outcome_is_crash(trial->outcome) && !is_same_outcome(trial->outcome, screening->outcome)
             ? IS_BROKEN
             : GOES_WRONG;
}

static void take_needs(struct screening *screening, const struct trial *trial) {
  if (trial->outcome.kind == OUTCOME_TIMEOUT)
    return;
  if (!trial->settings.survey.takes_census)
    screening->seconds = fmax(screening->seconds, trial->seconds);
  raise_usage(&screening->usage, trial->usage);
}

enum effect run_skipping(struct screening *screening, struct skipping skipping) {
  struct bisection *bisection = screening->bisection;
  struct trial *trial = &bisection->latest.trial;
  struct trial_settings settings = bisection->experiment.settings;
  struct arena scratch = {0};
  add_skip(&settings, skipping, &scratch);
  if (skipping.sabotage)
    add_skip(&settings, (struct skipping){.skip = skipping.sabotage}, &scratch);
  if (skipping.watches_next) {
    const char *counter = settings.variables[VARIABLE_TRACED] = skipping.skip->function->counter;
    settings.variables[VARIABLE_WATCH] =
        arena_format(&scratch, "%s=%" PRId64, counter, skipping.spared);
  }
  settings.survey.takes_census = skipping.takes_census;
  set_limits(screening, skipping, &settings);
  /* Unlike trial_run, this takes a damaged journal for the skip's doing, and goes on. */
  do {
    trial_start(trial, &settings);
    trials_wait();
  } while (trial->will_fit_next_time && trial->outcome.kind < OUTCOME_TIMEOUT);
  arena_free(&scratch);
  bisection->runs++;
  if (trial_losses(trial) & LOST_TO_NO_SPACE)
    die("%s", explain_losses(LOST_TO_NO_SPACE));
  enum effect effect = effect_of(screening, trial);
  if (effect == PASSES && is_cure(skipping.skip) && !skipping.sabotage)
    take_needs(screening, trial);
  return effect;
}

bool run_until_failure(struct screening *screening, bool takes_census) {
  struct bisection *bisection = screening->bisection;
  struct trial *trial = &bisection->latest.trial;
  struct trial_settings settings = bisection->experiment.settings;
  settings.survey.takes_census = takes_census;
  settings.most = (struct usage){INT64_MAX, INT64_MAX};
  /* The untouched command needs limits too, since it may run away on files that a skip has damaged.
     If the failure is itself a hang, the user's timeout is the limit. */
  if (screening->failures && screening->outcome.kind != OUTCOME_TIMEOUT) {
    set_limits(screening, (struct skipping){.takes_census = takes_census}, &settings);
    settings.timeout *=
        takes_census && !screening->census.functions.count ? SLOWEST_CENSUS : HEADROOM;
  }
  int most_tries = screening->misses ? TRIES_IF_FLAKY : TRIES_IF_STEADY;
  for (int misses = 0; misses < most_tries; misses++) {
    trial_run(trial, &settings);
    bisection->runs++;
    if (failure_judge(&bisection->failure, trial) != VERDICT_FAILS)
      continue;
    if (!screening->failures++) {
      screening->outcome = trial->outcome;
      screening->crashes = crashes_in(&trial->trace);
      failure_take_example(&bisection->failure, trial->outcome);
    }
    screening->misses += misses;
    take_needs(screening, trial);
    return true;
  }
  return false;
}

int passes_needed(const struct screening *screening) {
  double miss_rate = (screening->misses + 1.0) / (screening->misses + screening->failures + 2);
  return !screening->misses ? STEADY_PASSES
                            : (int)fmin(ceil(log(acceptable_chance) / log(miss_rate)), MOST_PASSES);
}

void adopt_skip(struct screening *screening, const struct skip *skip) {
  struct bisection *bisection = screening->bisection;
  struct trial_settings *settings = &bisection->experiment.settings;
  use_counter(bisection, arena_string(&bisection->arena, skip->function->counter));
  add_return(settings, skip, &bisection->arena);
  screening->patience = PATIENCE_IN_SEARCH;
  if (settings->timeout <= 0)
    settings->timeout = seconds_allowed(screening, skip);
  /* A hang that is the failure may swell or write until its timeout. */
  if (screening->outcome.kind != OUTCOME_TIMEOUT)
    settings->most = usage_allowed(screening);
}
