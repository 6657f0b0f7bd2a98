/* The order in which functions are skipped, and when that stops. */
#include "base/progress.h"
#include "screening.h"

#include <stdlib.h>
#include <string.h>

enum {
  FIRST_RUNS = 3,
  MOST_CUTS_SHOWN = 8,
  RUNS_BETWEEN_CHECKS = 100,
  SECONDS_FOR_THE_REST = 60, /* once there is a cure, for the functions that are far from it */
  PATIENCE_WITH_A_CURE = 4,
  PATIENCE_WITHOUT = 16,
  MOST_PATIENCE = 1 << 20, /* which leaves only the user's own --timeout */
};

/* Functions with many callees go first. If skipping one cures the command, its callees are next. */
static int breadth_order(const void *left, const void *right) {
  const struct skip *a = left;
  const struct skip *b = right;
  int order = COMPARE_NUMBERS(b->function->callees, a->function->callees);
  order = order ? order : COMPARE_NUMBERS(a->function->index, b->function->index);
  return order ? order : COMPARE_NUMBERS(a->argument, b->argument);
}

/* Returns how many functions they are for. Without main, there is no work at all. */
static size_t list_skips(struct screening *screening, const char *scope) {
  size_t functions = 0;
  for (size_t i = 0; i < screening->census.functions.count; i++) {
    const struct gated_function *function = function_at(&screening->census, i);
    if (!strcmp(function->symbol, "main") || (scope && !is_named_by(function, scope)))
      continue;
    functions++;
    int argument = 0;
    do {
      screening->skips = make_room(screening->skips, screening->count, sizeof *screening->skips);
      screening->skips[screening->count++] = (struct skip){function, .argument = argument};
    } while ((argument = fitting_parameter(function, argument)));
  }
  if (functions)
    qsort(screening->skips, screening->count, sizeof *screening->skips, breadth_order);
  return functions;
}

static bool has_cure(const struct screening *screening) {
  return screening->cure_count && is_cure(screening->cures[0]);
}

static enum urgency urgency_beside(const struct skip *cure, const struct gated_function *function) {
  int64_t calls = cure->calls[function->index];
  return !calls                                                                   ? IS_WITHIN_A_CURE
         : calls < function->calls || was_called_within(cure->function, function) ? IS_NEAR_A_CURE
                                                                                  : CAN_WAIT;
}

/* Only the innermost cures count, so each new one narrows what is urgent. */
static void weigh_urgency(struct screening *screening) {
  rank_cures(screening);
  for (struct skip *skip = screening->skips; skip < screening->skips + screening->count; skip++) {
    skip->urgency = CAN_WAIT;
    for (size_t i = 0; i < screening->cure_count; i++) {
      const struct skip *cure = screening->cures[i];
      enum urgency urgency = urgency_beside(cure, skip->function);
      if (is_cure(cure) && !cure->has_cure_within && urgency > skip->urgency)
        skip->urgency = urgency;
    }
  }
}

/* Exits unless the untouched command still fails as it did, since a skip may have damaged its
 * files. */
static void expect_failure(struct screening *screening, bool checks_work) {
  bool is_as_before = run_until_failure(screening, checks_work);
  const struct trial *trial = &screening->bisection->latest.trial;
  if (is_as_before && checks_work && !screening->misses) {
    int64_t *calls = census_calls_in(&screening->census, &trial->trace);
    size_t missing = 0;
    for (size_t i = 0; i < screening->census.functions.count; i++)
      missing += !calls[i];
    free(calls);
    is_as_before = 2 * missing < screening->census.functions.count;
  }
  if (is_as_before)
    return;
  complain("stopping: with nothing skipped, the command no longer runs as it did (%s). An earlier "
           "run may have damaged its files; let the command make fresh copies of them",
           name_outcome(trial->outcome).text);
  trial_show_output(trial);
  exit(STATUS_NO_ANSWER);
}

/* A pass may be owed to chance, or to the output of an earlier pass. So a failure comes between. */
static void confirm(struct screening *screening, struct skip *skip) {
  if (skip->effect == PASSES && skip->passes < passes_needed(screening))
    expect_failure(screening, false);
  while (skip->effect == PASSES && skip->passes < passes_needed(screening)) {
    bool takes_census = !skip->calls;
    skip->effect = run_skipping(screening, (struct skipping){skip, .takes_census = takes_census});
    skip->passes++;
    screening->misses += skip->effect == GOES_WRONG;
    screening->failures += skip->effect == GOES_WRONG;
    if (takes_census && skip->effect == PASSES) {
      skip->calls = census_calls_in(&screening->census, &screening->bisection->latest.trial.trace);
      screening->cures = make_room(screening->cures, screening->cure_count, sizeof skip);
      screening->cures[screening->cure_count++] = skip;
    }
  }
}

static const char *describe_skip(struct screening *screening, const struct skip *skip) {
  return arena_format(&screening->census.arena,
                      skip->argument ? "skipping %s to return arg%d" : "skipping %s",
                      skip->function->name, skip->argument);
}

static void try_skip(struct screening *screening, struct skip *skip) {
  skip->seconds_allowed = seconds_allowed(screening, skip);
  skip->effect = run_skipping(screening, (struct skipping){.skip = skip});
  skip->outcome = screening->bisection->latest.trial.outcome;
  skip->passes = 1;
  confirm(screening, skip);
  if (skip->effect != PASSES)
    return;
  complain("%s makes the command pass", describe_skip(screening, skip));
  skip->doubt = doubt_at_sight(&screening->census, skip);
  if (!skip->doubt && screening->patience > PATIENCE_WITH_A_CURE)
    screening->patience = PATIENCE_WITH_A_CURE;
  weigh_urgency(screening);
}

/* A run that was cut short counts for nothing if it had too little time to pass. Otherwise it gets
   another try once its limit has doubled, if that could change the answer. */
static bool is_due(const struct screening *screening, const struct skip *skip, bool tries_all) {
  if (skip->effect == UNTRIED)
    return tries_all || skip->urgency != CAN_WAIT;
  if (skip->effect != IS_CUT_SHORT || seconds_allowed(screening, skip) < 2 * skip->seconds_allowed)
    return false;
  return skip->seconds_allowed < 2 * screening->seconds
             ? tries_all || skip->urgency != CAN_WAIT
             : skip->urgency == IS_WITHIN_A_CURE || !has_cure(screening);
}

static struct skip *next_skip(struct screening *screening) {
  bool tries_all = has_time(screening) || !has_cure(screening);
  struct skip *next = NULL;
  for (struct skip *skip = screening->skips; skip < screening->skips + screening->count; skip++)
    if ((!next || skip->urgency > next->urgency) && is_due(screening, skip, tries_all))
      next = skip;
  return next;
}

/* Raises the limits of the runs that were cut short. Returns false if they are at their highest. */
static bool gain_patience(struct screening *screening) {
  bool has_timeout = screening->bisection->experiment.settings.timeout > 0;
  int patience = has_cure(screening)                      ? PATIENCE_WITH_A_CURE
                 : screening->patience < PATIENCE_WITHOUT ? PATIENCE_WITHOUT
                 : has_timeout                            ? MOST_PATIENCE
                                                          : 0;
  bool gains = patience > screening->patience;
  screening->patience = gains ? patience : screening->patience;
  return gains;
}

static void try_skips(struct screening *screening) {
  screening->deadline = seconds_now() + SECONDS_FOR_THE_REST;
  size_t tried = 0;
  for (bool is_judged = false;;) {
    struct skip *skip = next_skip(screening);
    if (skip) {
      progress_show(tried < screening->count ? tried : screening->count, screening->count,
                    "skips tried");
      try_skip(screening, skip);
      is_judged &= skip->effect != PASSES;
      if (++tried % RUNS_BETWEEN_CHECKS == 0)
        expect_failure(screening, true);
    } else if (!is_judged) {
      expect_failure(screening, true);
      for (size_t i = 0; i < screening->cure_count; i++)
        confirm(screening, screening->cures[i]);
      doubt_cures(screening);
      weigh_urgency(screening);
      is_judged = true;
    } else if (!gain_patience(screening)) {
      break;
    }
  }
  progress_clear();
}

static bool learn_failure(struct screening *screening) {
  struct bisection *bisection = screening->bisection;
  const struct trial *trial = &bisection->latest.trial;
  if (!run_until_failure(screening, false)) {
    complain("the command %s (%s), so there is no failure to search",
             bisection->failure.by_output ? "prints no line that matches"
                                          : verdict_text(failure_judge(&bisection->failure, trial)),
             name_outcome(trial->outcome).text);
    return false;
  }
  for (int i = 0; i < FIRST_RUNS; i++)
    expect_failure(screening, false);
  if (!run_until_failure(screening, true)) {
    complain("the failure does not come while instr lists the functions that run (%s); choose a "
             "function with --counter",
             name_outcome(trial->outcome).text);
    return false;
  }
  census_fill(&screening->census, &trial->trace);
  if (!screening->census.functions.count)
    complain("the command fails (%s), but no gated function was seen to run. If the program did "
             "start, build it with '-fplugin-arg-instr-gate=*', and link this release of libinstr",
             name_outcome(screening->outcome).text);
  return screening->census.functions.count;
}

static void tell_cut_short(struct screening *screening) {
  size_t count = 0;
  for (const struct skip *skip = screening->skips; skip < screening->skips + screening->count;
       skip++)
    if (skip->effect == IS_CUT_SHORT && count++ < MOST_CUTS_SHOWN)
      complain("%s was cut short (%s)", describe_skip(screening, skip),
               name_outcome(skip->outcome).text);
  if (count > MOST_CUTS_SHOWN)
    complain("the runs that were cut short are %zu in all", count);
  if (count && screening->bisection->experiment.settings.timeout <= 0)
    complain("if the command takes much longer when it passes, give that time as --timeout");
}

static void tell_gaps(struct screening *screening) {
  size_t untried = 0;
  for (size_t i = 0; i < screening->count; i++)
    untried += is_due(screening, &screening->skips[i], true) && !screening->skips[i].argument;
  for (size_t i = 0; i < screening->cure_count; i++) {
    const struct skip *skip = screening->cures[i];
    if (skip->effect == PASSES && skip->doubt)
      complain("%s is no cure: %s", describe_skip(screening, skip), skip->doubt);
  }
  if (untried)
    complain("functions that the cure does not affect, and that were not tried: %zu", untried);
  if (has_cure(screening))
    return;
  tell_cut_short(screening);
  complain("no function was found whose skipping cures the command. The fault may be in one that "
           "the program cannot do without, or that has no gate");
  complain("to search a function that you suspect, or a gate in source, give --counter=NAME");
}

bool screen_functions(struct bisection *bisection) {
  static struct screening screening;
  screening = (struct screening){bisection, .patience = 1};
  use_counter(bisection, "*");
  complain("about to skip the program's functions, one at a time. It may then damage its files, so "
           "run this in a scratch folder");
  if (!learn_failure(&screening)) {
    trial_show_output(&bisection->latest.trial);
    return false;
  }
  complain("the command fails (%s); functions to screen: %zu", name_outcome(screening.outcome).text,
           list_skips(&screening, bisection->experiment.counter));
  try_skips(&screening);
  tell_gaps(&screening);
  if (!has_cure(&screening)) {
    expect_failure(&screening, false);
    trial_show_output(&bisection->latest.trial);
    return false;
  }
  for (size_t i = 0; i < screening.cure_count && is_cure(screening.cures[i]); i++)
    words_add_once(&bisection->candidates, screening.cures[i]->function->name);
  adopt_skip(&screening, screening.cures[0]);
  return true;
}
