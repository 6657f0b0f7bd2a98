/* What to try when a search is stuck. A return value that is named here has first been seen to
 * work. */
#include "bisection.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_ARGUMENTS_TRIED = 8 };

/* Whether the command passes with no hit executed, and the run that went wrong no longer does. */
static bool returns_mend(struct bisection *bisection, const char *returns) {
  struct trial_settings settings = bisection->experiment.settings;
  settings.variables[VARIABLE_RETURN] = returns;
  /* A returned value may make a program spin, where zero made it crash. */
  if (settings.timeout <= 0)
    settings.timeout = 1 + 10 * bisection->untouched_seconds;
  char *none = end_spec(&bisection->space, false);
  bool mends = run_aside(bisection, settings, none, NULL) == VERDICT_PASSES &&
               !bisection->latest.crashes &&
               (!strcmp(none, bisection->other_spec) ||
                run_aside(bisection, settings, bisection->other_spec, NULL) != VERDICT_UNRESOLVED);
  free(none);
  return mends;
}

/* Tries them in the place of the user's own values, and then after those. */
static bool offer_returns(struct bisection *bisection, const char *items) {
  const char *users = bisection->experiment.settings.variables[VARIABLE_RETURN];
  const char *all = items;
  if (!*items ||
      !(returns_mend(bisection, all) ||
        (users && returns_mend(bisection, all = with_item(users, items, &bisection->arena)))))
    return false;
  char *quoted[] = {command_text(WORDS(ARENA_JOIN(&bisection->arena, "return=", items))),
                    command_text(WORDS(all))};
  complain("the command passes if the skipped calls return another value: build with %s, or set "
           "INSTR_RETURN=%s",
           quoted[0], quoted[1]);
  free(quoted[0]);
  free(quoted[1]);
  return true;
}

/* One pattern for all the functions is the shortest advice. Otherwise each returns the first
   argument that fits. */
static bool offer_arguments(struct bisection *bisection, const struct census *census) {
  const char *counter = bisection->space.counter;
  bool fits[MOST_ARGUMENTS_TRIED + 1] = {false};
  struct text each;
  FILE *out = text_open(&each);
  for (size_t i = 0; i < census->functions.count; i++) {
    const struct gated_function *function = function_at(census, i);
    int argument = is_named_by(function, counter) ? fitting_parameter(function, 0) : 0;
    if (argument)
      fprintf(out, "%s%s:arg%d", ftell(out) ? "," : "", function->symbol, argument);
    for (; argument && argument <= MOST_ARGUMENTS_TRIED;
         argument = fitting_parameter(function, argument))
      fits[argument] = true;
  }
  text_close(&each);
  bool is_offered = false;
  for (int argument = 1; argument <= MOST_ARGUMENTS_TRIED && !is_offered; argument++)
    is_offered =
        fits[argument] &&
        offer_returns(bisection, arena_format(&bisection->arena, "%s:arg%d", counter, argument));
  is_offered = is_offered || (strchr(each.string, ',') && offer_returns(bisection, each.string));
  free(each.string);
  return is_offered;
}

/* Some steps return true for success, and some -1 to decline. */
static bool offer_constants(struct bisection *bisection, const struct census *census) {
  const char *counter = bisection->space.counter;
  bool has_result = false;
  for (size_t i = 0; i < census->functions.count; i++)
    has_result |= is_named_by(function_at(census, i), counter) &&
                  *function_at(census, i)->signature == ABI_HAS_RESULT;
  return has_result && (offer_returns(bisection, ARENA_JOIN(&bisection->arena, counter, ":1")) ||
                        offer_returns(bisection, ARENA_JOIN(&bisection->arena, counter, ":-1")));
}

void advise_on_skipping(struct bisection *bisection) {
  struct outcome outcome = bisection->other_outcome;
  bool crashes = bisection->other_crashed || outcome_is_crash(outcome);
  complain("%s hits %s (%s)", bisection->space.on_executes ? "skipping" : "executing",
           crashes                           ? "crashes the program"
           : outcome.kind == OUTCOME_TIMEOUT ? "makes the command hang"
                                             : "makes the command go wrong",
           name_outcome(outcome).text);
  if (bisection->space.on_executes && !bisection->candidates.count) {
    struct trial_settings settings = bisection->experiment.settings;
    settings.survey.takes_census = true;
    char *all = end_spec(&bisection->space, true);
    run_aside(bisection, settings, all, NULL);
    free(all);
    struct census census = {0};
    census_fill(&census, &bisection->latest.trial.trace);
    bisection->untouched_seconds = bisection->latest.trial.seconds;
    if (!offer_arguments(bisection, &census) && !offer_constants(bisection, &census) &&
        census.functions.count > 1)
      complain("the program may be unable to do without these calls. With no --counter, bisect "
               "looks for a function that it can skip");
    arena_free(&census.arena);
  }
  if (!crashes && outcome.kind == OUTCOME_EXIT && bisection->search.failing.count &&
      outcome.number != bisection->failure.unresolved_status)
    complain("if that status is a pass, say so with --pass-status=%d", outcome.number);
}

void advise_on_inconsistency(void) {
  complain("remove what varies between runs (threads, time, random seeds, files left behind), or "
           "say which failure you mean with --exit-status, --signal or --match");
}
