/* Before bisect searches: does the command fail with all hits executed, or with none? */
#include "bisection.h"

#include <stdlib.h>

enum {
  TRIES_AT_EACH_END = 6,
  /* Beyond this, extra checks would take a million hits over 30 runs. */
  MOST_HITS_FOR_EXTRA_RUNS = 1 << 17,
};

struct end {
  char *spec;
  enum verdict verdict;
  struct outcome outcome;
  int crashes;
  int passes;
};

static void run_end(struct bisection *bisection, struct end *end, const char *watch) {
  end->verdict = run_repeatedly(bisection, end->spec, watch);
  end->outcome = bisection->latest.trial.outcome;
  end->crashes = bisection->latest.crashes;
  end->passes += end->verdict == VERDICT_PASSES;
}

static void check_key(const struct bisection *bisection) {
  const struct hit_space *space = &bisection->space;
  for (size_t i = 0; i < space->count; i++)
    if (*space->sequences[i].value)
      return;
  if (space->key && space->count)
    die("no hit had a context called '%s'; build with key=FUNCTION:%s, or push it with "
        "stat_ev_ctx_push_str",
        space->key, space->key);
}

static void run_all(struct bisection *bisection, struct end *all) {
  run_end(bisection, all, NULL);
  if (!hits_seen(&bisection->latest.run, all->spec)) {
    explain_no_hits(&bisection->experiment, &bisection->latest.run, all->spec);
    trial_show_output(&bisection->latest.trial);
    bisection->space.count = 0;
  } else if (all->verdict == VERDICT_FAILS || !bisection->space.count) {
    survey(bisection, all->spec);
    check_key(bisection);
  }
}

static bool has_crashed(const struct end *end) {
  return end->crashes || outcome_is_crash(end->outcome);
}

/* It watches the first hit, which may be main's. */
static void run_none(struct bisection *bisection, struct end *none, const struct end *all) {
  struct hit_set first = {&(struct hit_range){0, 0}, bisection->space.count > 0};
  char *watch = decisions_watch(&bisection->space, &first);
  run_end(bisection, none, watch);
  free(watch);
  bisection->sighting_count = 0;
  if (first.count)
    add_sighting(bisection, 0, VERDICT_UNRESOLVED, 0);
  note_other_outcome(bisection, none->spec);
  if (none->verdict == VERDICT_FAILS && all->verdict != VERDICT_FAILS)
    survey(bisection, none->spec);
}

/* Returns the end that fails, or NULL if there is not just one. */
static struct end *compare_ends(struct bisection *bisection, struct end *all, struct end *none) {
  run_all(bisection, all);
  run_none(bisection, none, all);
  /* A flaky failure may have hidden, and a crash that comes of skipping would be taken for it. */
  for (int i = 1; i < TRIES_AT_EACH_END && bisection->space.count && all->verdict != VERDICT_FAILS;
       i++) {
    if (none->verdict == VERDICT_FAILS &&
        (!has_crashed(none) || bisection->space.decisions > MOST_HITS_FOR_EXTRA_RUNS))
      break;
    run_all(bisection, all);
    if (all->verdict != VERDICT_FAILS && none->verdict == VERDICT_PASSES)
      run_none(bisection, none, all);
  }
  bool is_named = bisection->failure.by_output && none->verdict == VERDICT_FAILS;
  if (all->verdict == VERDICT_FAILS && has_crashed(none) && !has_crashed(all) && !is_named)
    none->verdict = VERDICT_UNRESOLVED;
  if ((all->verdict == VERDICT_FAILS) == (none->verdict == VERDICT_FAILS))
    return NULL;
  return all->verdict == VERDICT_FAILS ? all : none;
}

static void explain_ends(struct bisection *bisection, const struct end *all,
                         const struct end *none) {
  if (all->verdict == none->verdict)
    complain("both ends agree: the command %s with all hits executed and with none, so there is "
             "nothing to search",
             verdict_text(all->verdict));
  else
    complain("neither end has the failure: the command %s with all hits executed, and %s with none",
             verdict_text(all->verdict), verdict_text(none->verdict));
  if (!bisection->space.count)
    return;
  /* What the untouched command said is likelier to explain itself. */
  run_aside(bisection, bisection->experiment.settings, all->spec, NULL);
  trial_show_output(&bisection->latest.trial);
  if (all->verdict != VERDICT_FAILS)
    return;
  advise_on_skipping(bisection);
  complain("if those are two different failures, choose one with --exit-status, --signal or "
           "--match");
}

bool choose_direction(struct bisection *bisection, enum verdict *empty) {
  struct end all = {.spec = end_spec(&bisection->space, true)};
  struct end none = {.spec = end_spec(&bisection->space, false)};
  bisection->space.on_executes = true;
  const struct end *failing = compare_ends(bisection, &all, &none);
  if (!failing)
    explain_ends(bisection, &all, &none);
  free(all.spec);
  free(none.spec);
  if (!failing)
    return false;
  if (!bisection->space.count)
    die("the ends differ, but the failing run left no hits to search");
  struct failure *failure = &bisection->failure;
  failure_take_example(failure, failing->outcome);
  bisection->usual_crashes = failing->crashes > all.crashes ? failing->crashes : all.crashes;
  bisection->space.on_executes = failing == &all;
  /* Whatever the untouched program does is not the harm that skipping does. */
  if (failing == &none && all.verdict == VERDICT_UNRESOLVED &&
      (all.outcome.kind != OUTCOME_EXIT || all.outcome.number != failure->unresolved_status)) {
    failure->normal = all.outcome;
    all.verdict = VERDICT_PASSES;
  }
  bisection->search.misses = failing->passes;
  *empty = failing == &all ? none.verdict : all.verdict;
  return true;
}
