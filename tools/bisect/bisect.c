/* instr bisect: finds the boundary, and checks that its number means one call. */
#include "bisection.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
  DEFAULT_BUDGET = 200,
  MOST_SEARCHES = 3,
  SECONDS_TO_REMINDER = 20,
  TRIES_FOR_FLAKY_HANG = 5
};

/* Whether threads have been seen to share the numbers of all the hits that are still in doubt. */
static bool range_is_shared(const struct bisection *bisection) {
  const struct sequence *sequence = hit_of(&bisection->space, bisection->search.last).sequence;
  bool is_shared = false;
  for (size_t i = 0; i < bisection->sighting_count; i++)
    is_shared |= bisection->sightings[i].call.is_shared &&
                 hit_of(&bisection->space, bisection->sightings[i].decision).sequence == sequence;
  return is_shared && hit_of(&bisection->space, bisection->search.first).sequence == sequence;
}

/* Each run watches the hit that is suspected so far, so the runs that confirm it also show it.
   It watches the first hit that is off too, in case it is unresolved. */
static enum verdict run_for_boundary(void *context, const struct hit_set *on) {
  struct bisection *bisection = context;
  struct search *search = &bisection->search;
  int64_t suspect = search->last;
  int64_t limit = on->count && !on->ranges[0].first ? on->ranges[0].last + 1 : 0;
  bool watches_limit =
      limit < bisection->space.decisions &&
      hit_of(&bisection->space, limit).number != hit_of(&bisection->space, suspect).number;
  struct hit_set watched = {0};
  if (watches_limit && limit < suspect)
    hit_set_append(&watched, limit, limit);
  hit_set_append(&watched, suspect, suspect);
  if (watches_limit && limit > suspect)
    hit_set_append(&watched, limit, limit);
  enum verdict verdict = run_watching(bisection, on, &watched);
  hit_set_free(&watched);
  add_sighting(bisection, suspect, verdict, limit);
  if (watches_limit)
    add_sighting(bisection, limit, verdict, limit);
  if (verdict == VERDICT_FAILS)
    bisection->outcome = bisection->latest.trial.outcome;
  bisection->threads_share_hits = range_is_shared(bisection);
  search->abandoned = search->misses && bisection->threads_share_hits;
  return verdict;
}

/* Whether its run had all the earlier hits as the failing run has them. */
static bool shows_boundary(const struct bisection *bisection, const struct sighting *sighting) {
  return sighting->decision == bisection->search.last && sighting->limit >= sighting->decision &&
         sighting->limit <= sighting->decision + 1;
}

/* Returns false if the hit was not the same call in each of those runs, and something races. */
static bool identify_culprit(struct bisection *bisection) {
  struct call *culprit = &bisection->culprit;
  const struct sighting *end = bisection->sightings + bisection->sighting_count;
  *culprit = (struct call){0};
  for (const struct sighting *each = bisection->sightings; each < end; each++)
    if (shows_boundary(bisection, each) && each->verdict == VERDICT_FAILS)
      *culprit = each->call;
  bool differs = false;
  bool moves = false;
  for (const struct sighting *each = bisection->sightings; culprit->processes && each < end; each++)
    if (shows_boundary(bisection, each) && each->call.processes == 1 && culprit->processes == 1) {
      differs |= note_what_varies(culprit, &each->call);
      moves |= !is_same_site(culprit, &each->call);
    }
  bool may_race = (bisection->threads_share_hits && !bisection->space.key) ||
                  (hit_of(&bisection->space, bisection->search.last).sequence->has_twins &&
                   bisection->search.misses);
  return !moves && !(differs && may_race);
}

static void explain_race(struct bisection *bisection) {
  const char *key = bisection->space.key;
  if (bisection->threads_share_hits)
    complain(
        "hits race: several threads take their numbers%s%s, so a number is not the same call in "
        "every run",
        key ? " within one value of " : "", key ? key : "");
  else
    complain("hits race, or their order varies: a number is not the same call in every run");
  const struct call *example = bisection->culprit.processes || !bisection->sighting_count
                                   ? &bisection->culprit
                                   : &bisection->sightings[bisection->sighting_count - 1].call;
  if (bisection->threads_share_hits)
    advise_on_races(bisection, example);
  else
    advise_on_inconsistency();
}

static void explain_dead_end(struct bisection *bisection, enum search_end end) {
  if (end == SEARCH_UNRESOLVED) {
    complain("stopping: too many runs are unresolved to find the first failing hit");
    advise_on_skipping(bisection);
    tell_range(bisection);
  } else if (bisection->threads_share_hits || end == SEARCH_FOUND) {
    explain_race(bisection);
  } else {
    complain("the command is inconsistent: its failure is too rare, or does not follow the hits");
    advise_on_inconsistency();
  }
}

/* A loop that never ends stops at the first hit that is skipped. The boundary is then merely where
   the clock ran out, and a little more time moves it. Says so, and returns true. */
static bool only_runs_out_of_time(struct bisection *bisection) {
  const double more_time = 1.5;
  if (bisection->failure.example.kind != OUTCOME_TIMEOUT || !bisection->sighting_count)
    return false;
  struct trial_settings settings = bisection->experiment.settings;
  settings.timeout *= more_time;
  char *spec = decisions_spec(&bisection->space, &bisection->search.failing);
  int tries = bisection->search.misses ? TRIES_FOR_FLAKY_HANG : 1;
  while (tries && run_aside(bisection, settings, spec, NULL) == VERDICT_PASSES)
    tries--;
  free(spec);
  if (tries)
    return false;
  complain("no one hit makes the command hang: it runs out of time after many, and passes with a "
           "little more. A loop may be repeating this call without end:");
  tell_call(&bisection->sightings[bisection->sighting_count - 1].call);
  return true;
}

/* Whether the failing run has hits that the survey did not: more in this sequence, or some in
   another process. */
static bool survey_is_stale(const struct bisection *bisection) {
  struct hit hit = hit_of(&bisection->space, bisection->search.last);
  return bisection->culprit.processes != 1 ||
         hit.number == hit.sequence->first_hit + hit.sequence->hits;
}

static bool find_culprit(struct bisection *bisection, enum verdict empty) {
  struct search *search = &bisection->search;
  for (int searches = 1;; searches++) {
    complain("%s hits causes the failure; searching %" PRId64 " of them",
             bisection->space.on_executes ? "executing" : "skipping",
             bisection->space.decisions -
                 (bisection->space.count > 1 ? (int64_t)bisection->space.count : 0));
    enum search_end end = search_boundary(search, bisection->space.decisions, empty);
    bool is_one_call = identify_culprit(bisection);
    if (end != SEARCH_UNRESOLVED && only_runs_out_of_time(bisection))
      return false;
    if (end != SEARCH_FOUND || !is_one_call) {
      explain_dead_end(bisection, end);
      return false;
    }
    if (!survey_is_stale(bisection))
      return true;
    if (searches == MOST_SEARCHES) {
      explain_race(bisection);
      return false;
    }
    complain("the failing run has other hits than the first had; starting again from it");
    char *spec = decisions_spec(&bisection->space, &search->failing);
    hit_set_free(&search->failing);
    run_once(bisection, spec, NULL);
    survey(bisection, spec);
    free(spec);
    if (!bisection->space.count)
      die("the failing run left no hits to search");
  }
}

enum progress { IS_STUCK, NEEDS_SCREENING, HAS_ANSWER };

/* Such a counter cannot be searched as it is: its first hits decide whether there is a program. */
static bool starts_with_main(const struct bisection *bisection) {
  return bisection->space.on_executes && bisection->sighting_count &&
         !strcmp(bisection->sightings[0].call.site.function, "main");
}

static enum progress search_counter(struct bisection *bisection) {
  struct search *search = &bisection->search;
  enum verdict empty;
  if (!choose_direction(bisection, &empty))
    return IS_STUCK;
  if (starts_with_main(bisection)) {
    complain("the counter has main among its gates, so those must be tried one at a time");
    return NEEDS_SCREENING;
  }
  do {
    if (bisection->has_culprit)
      complain("that was wrong: the failure is flaky, and can come before that hit");
    bisection->has_culprit = false;
    if (!find_culprit(bisection, empty))
      return IS_STUCK;
    if (!bisection->candidates.count && may_blame_callees(bisection)) {
      complain(
          "%s may fail only because of what it calls, so the counter's functions must be tried "
          "one at a time",
          bisection->culprit.site.function);
      tell_range(bisection);
      return NEEDS_SCREENING;
    }
    bisection->has_culprit = true;
    tell_culprit(bisection);
    minimise(bisection);
  } while (!search_still_holds(search));
  watch_members(bisection);
  if (bisection->threads_share_hits && !bisection->space.key) {
    complain("several threads take these hits. Their order held in these runs, but they may race");
    advise_on_races(bisection, &bisection->culprit);
  }
  return HAS_ANSWER;
}

static enum status search_and_tell(struct bisection *bisection) {
  enum progress progress =
      bisection->experiment.counter ? search_counter(bisection) : NEEDS_SCREENING;
  if (progress == NEEDS_SCREENING)
    progress = screen_functions(bisection) ? search_counter(bisection) : IS_STUCK;
  if (progress != HAS_ANSWER) {
    tell_candidates(bisection);
    return STATUS_NO_ANSWER;
  }
  tell_answer(bisection);
  return STATUS_DONE;
}

/* It is all one search, and Ctrl-C must reach it. */
static struct bisection bisection = {.budget = DEFAULT_BUDGET, .search.run = run_for_boundary};

static void when_interrupted(void) {
  tell_range(&bisection);
  tell_candidates(&bisection);
}

static enum status run(int argc, char **argv) {
  static const struct option options[] = {EXPERIMENT_OPTIONS,
                                          FAILURE_OPTIONS,
                                          {"by", required_argument, NULL, 'b'},
                                          {"budget", required_argument, NULL, 'g'},
                                          {0}};
  struct experiment *experiment = &bisection.experiment;
  for (int option, first = optind ? optind : 1;
       (option = next_option(argc, argv, "+:h", options, &bisect_subcommand)) != -1;
       first = optind) {
    if (option == 'b' && (bisection.space.key || !*optarg))
      die("give --by once, with the key of a context");
    else if (option == 'b')
      bisection.space.key = optarg;
    else if (option == 'g')
      bisection.budget = (int)number_option("--budget", optarg, 0, INT32_MAX);
    else if (!experiment_option(experiment, option))
      failure_option(&bisection.failure, option, argv);
    while (first < optind && option != 'c' && option != 'f')
      words_add(&bisection.options, argv[first++]);
  }
  experiment_finish_options(experiment, argv, "bisect [--counter=NAME]");
  use_counter(&bisection, experiment->counter ? experiment->counter : "*");
  if (bisection.failure.by_output)
    experiment->setup.wanted_line = &bisection.failure.output;
  experiment->setup.when_interrupted = when_interrupted;
  experiment->setup.seconds_to_reminder = SECONDS_TO_REMINDER;
  experiment->settings.library = PROBE_LIBRARY;
  experiment->settings.survey.records_traits = true;
  experiment->settings.variables[VARIABLE_DETAILS] = "1";
  trials_prepare(&experiment->setup, &bisection.latest.trial, 1);
  return search_and_tell(&bisection);
}

const struct subcommand bisect_subcommand = {
    "bisect", "find the call that makes a command fail",
    "usage: instr bisect [--counter=NAME] [OPTION...] -- COMMAND...\n"
    "\n"
    "Build the program with '-fplugin-arg-instr-gate=*'. With no --counter, bisect skips\n"
    "each function that ran, and chooses the innermost one whose skipping cures COMMAND.\n"
    "A program may then damage its files, so run it in a scratch folder.\n"
    "\n"
    "It then runs COMMAND with all of the counter's hits executed and with none. If only\n"
    "one of those fails, it finds the first hit with which the command fails, and shows\n"
    "that call. Last, it looks for the fewest other hits that the failure needs.\n"
    "Failure is a non-zero exit, a signal or a timeout; a run that goes wrong in another\n"
    "way is unresolved.\n"
    "\n" EXPERIMENT_HELP "  --format=FORMAT    text (the default) or json\n"
    "  --by=KEY           number hits within each value of this context\n"
    "  --budget=N         try at most N smaller sets of hits (200)\n"
    "  --timeout=SECONDS  kill all of a run's processes after this long\n" FAILURE_HELP "\n"
    "The status is 0 for a confirmed cause, and 1 if none could be found.\n"
    "\n"
    "example: instr bisect -- ./run-tests.sh\n",
    run};
