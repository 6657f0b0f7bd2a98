/* A search at each level, within the answer of the one before: units, flags, and then hunks, or
   functions and passes. Each finds the first decision with which the failure comes, then the fewest
   others that it needs. The cause is then set aside, to see whether there is another. */
#include "finding.h"

#include "base/cli.h"
#include "shared/base/assertion.h"

#include <stdlib.h>
#include <string.h>

enum {
  CONFIRMATIONS = 2,
  RUNS_OF_A_STEADY_CURE = 3,
  ODDS_AGAINST_A_FALSE_CURE = 2000,
  MOST_FILES_FOR_A_WORKAROUND = 32,
};

void announce(const struct finding *finding, const char *work) {
  int builds = finding->project->builds;
  complain("%s, after %d build%s", work, builds, builds == 1 ? "" : "s");
}

/* The rarer the failure, the more passes it takes to show that it is gone. */
int runs_of_a_cure(const struct finding *finding) {
  const struct project *project = finding->project;
  if (!project->misses)
    return RUNS_OF_A_STEADY_CURE;
  double failures = project->failures + finding->failures;
  double misses = project->misses + finding->misses;
  int runs = 0;
  /* Laplace's rule gives the chance of each further miss. */
  for (double chance = 1; chance * ODDS_AGAINST_A_FALSE_CURE > 1; runs++)
    chance *= (misses + runs + 1) / (failures + misses + runs + 2);
  return runs;
}

static enum verdict sure_verdict(const struct finding *finding) {
  enum verdict verdict = VERDICT_PASSES;
  for (int left = runs_of_a_cure(finding); left > 0 && verdict == VERDICT_PASSES; left--)
    verdict = project_try(finding->project, true);
  return verdict;
}

bool passes_for_sure(const struct finding *finding) {
  return sure_verdict(finding) == VERDICT_PASSES;
}

/* One level */

struct level_search {
  struct finding *finding;
  struct cause *cause;
  enum level level;
  struct search search;
};

static void choose_set(struct cause *cause, enum level level, const struct hit_set *on) {
  cause->needed[level].count = 0;
  for (size_t i = 0; i < cause->offered[level].count; i++)
    if (hit_set_has(on, (int64_t)i))
      add_decision(&cause->needed[level], cause->offered[level].items[i]);
}

static enum verdict try_set(void *context, const struct hit_set *on) {
  struct level_search *state = context;
  struct cause *cause = state->cause;
  struct project *project = state->finding->project;
  choose_set(cause, state->level, on);
  plan_needed(state->finding, cause, state->level, "");
  enum verdict verdict = project_try(project, false);
  /* The search takes it for granted that all the decisions together fail. */
  state->search.abandoned |=
      verdict != VERDICT_FAILS && !project->misses &&
      cause->needed[state->level].count == cause->offered[state->level].count;
  return verdict;
}

static void set_culprit(struct cause *cause, struct decision decision) {
  decision.unit = cause->level == LEVEL_FLAGS ? cause->culprit.unit : decision.unit;
  cause->culprit = decision;
}

static struct cause without_culprit(const struct cause *cause) {
  struct decisions all = cause->needed[cause->level];
  struct cause rest = *cause;
  rest.needed[cause->level] = (struct decisions){0};
  for (const struct decision *each = all.items; each < all.items + all.count; each++)
    if (strcmp(each->key, cause->culprit.key) != 0 ||
        (cause->level != LEVEL_FLAGS && each->unit != cause->culprit.unit))
      add_decision(&rest.needed[cause->level], *each);
  return rest;
}

/* A decision may do harm by itself that the ones before it prevent. Once those have been left out,
   the failure no longer needs the decision at which the search first saw it. */
static void drop_needless_culprit(struct finding *finding, struct cause *cause) {
  for (;;) {
    struct cause rest = without_culprit(cause);
    struct decisions needed = rest.needed[cause->level];
    if (!needed.count)
      return;
    plan_needed(finding, &rest, cause->level, "");
    if (project_try(finding->project, false) != VERDICT_FAILS)
      return;
    *cause = rest;
    set_culprit(cause, needed.items[needed.count - 1]);
  }
}

enum level_end { LEVEL_FOUND, LEVEL_NEEDS_NONE, LEVEL_UNRESOLVED };

static enum level_end search_level(struct finding *finding, struct cause *cause, enum level level) {
  static const char *const names[] = {"file", "flag", "hunk", "function", "decision"};
  int misses = finding->project->misses;
  struct level_search state = {
      finding,
      cause,
      level,
      {.run = try_set, .context = &state, .thrifty = !misses, .misses = misses}};
  struct search *search = &state.search;
  offer_decisions(finding, cause, level);
  int64_t total = (int64_t)cause->offered[level].count;
  if (total)
    announce(finding, format_text("searching %lld %s%s", (long long)total, names[level],
                                  total == 1 ? "" : "s"));
  cause->is_used[level] = true;
  enum verdict empty = try_set(&state, &(struct hit_set){0});
  if (empty == VERDICT_FAILS)
    return LEVEL_NEEDS_NONE;
  bool can_search = total && (empty == VERDICT_PASSES || level != LEVEL_FUNCTIONS);
  enum search_end end = can_search ? search_boundary(search, total, empty) : SEARCH_UNRESOLVED;
  if (end == SEARCH_INCONSISTENT && !search->abandoned)
    stop_as_inconsistent();
  if (end == SEARCH_FOUND) {
    bool is_minimal = search_minimise(search, MOST_SETS_IN_MINIMISING);
    cause->is_minimal = is_minimal && (cause->is_minimal || level >= LEVEL_HUNKS);
    choose_set(cause, level, &search->failing);
    cause->level = level;
    set_culprit(cause, cause->offered[level].items[search->last]);
    drop_needless_culprit(finding, cause);
    finding->failures += search->failures;
    finding->misses += search->misses - misses;
    finding->confidence *= search->confidence;
  } else {
    cause->is_used[level] = false;
    cause->needed[level].count = 0;
  }
  search_free(search);
  return end == SEARCH_FOUND ? LEVEL_FOUND : LEVEL_UNRESOLVED;
}

/* One cause */

static void expect(struct finding *finding, const struct cause *cause, enum verdict wanted) {
  plan_needed(finding, cause, cause->level, "");
  /* A flaky search has confirmed its answer with far more runs. */
  for (int i = 0; i < CONFIRMATIONS && !finding->project->misses; i++)
    if ((project_try(finding->project, true) == VERDICT_FAILS) != (wanted == VERDICT_FAILS))
      stop_as_inconsistent();
}

/* The search has taken verdicts from memory, so both sides of its answer are run in earnest. */
static void confirm(struct finding *finding, const struct cause *cause) {
  struct cause rest = without_culprit(cause);
  expect(finding, &rest, VERDICT_PASSES);
  expect(finding, cause, VERDICT_FAILS);
}

/* Each trial under LTO needs a link, so the rest of the search does without it if it can. */
static void check_lto(struct finding *finding, struct cause *cause) {
  struct decisions sources = units_of(cause, SOURCES);
  for (size_t i = 0; i < sources.count; i++) {
    struct command command = command_of(sources.items[i].unit);
    cause->without_lto |= command_has(&command, "-flto");
  }
  if (!cause->without_lto)
    return;
  plan_needed(finding, cause, LEVEL_UNITS, "");
  cause->needs_lto = sure_verdict(finding) != VERDICT_FAILS;
  cause->without_lto = !cause->needs_lto;
}

/* Returns whether it can, and otherwise sets the cause's limit. */
static bool can_use_plugin(struct finding *finding, struct cause *cause) {
  struct decisions sources = units_of(cause, SOURCES);
  const char *plugin = format_text("-fplugin=%s", own_file("instr.so"));
  for (size_t i = 0; i < sources.count && !cause->limit; i++) {
    struct command command = command_of(sources.items[i].unit);
    if (!project_run(finding->project,
                     WORDS(command.program, "-quiet", "-nostdinc", plugin, "-fsyntax-only",
                           "/dev/null", "-o", "/dev/null"),
                     0))
      cause->limit = format_text(
          "No function or pass is named, since instr's plugin was not built for %s. To go on to "
          "them, build instr with 'make GCC=%s'.",
          command_of_driver(&command).items[0], command_of_driver(&command).items[0]);
  }
  return sources.count && !cause->limit;
}

static void search_with_plugin(struct finding *finding, struct cause *cause) {
  /* As for the whole build, a function may not compile or link at -O0. */
  struct words levels = BASELINES;
  const char *first = cause->refused_level;
  enum level_end end = LEVEL_UNRESOLVED;
  for (size_t i = 0; i < levels.count && end == LEVEL_UNRESOLVED; i++) {
    if (i && strcmp(levels.items[i], first) == 0)
      continue;
    cause->refused_level = i ? levels.items[i] : first;
    cause->functions.count = 0;
    end = search_level(finding, cause, LEVEL_FUNCTIONS);
  }
  if (end == LEVEL_UNRESOLVED)
    cause->refused_level = first;
  if (search_level(finding, cause, LEVEL_PASSES) == LEVEL_UNRESOLVED)
    cause->limit =
        "No pass is named: with some skipped, it does not build, or fails in another way.";
}

static void search_flags(struct finding *finding, struct cause *cause) {
  if (search_level(finding, cause, LEVEL_FLAGS) != LEVEL_UNRESOLVED)
    return;
  cause->needed[LEVEL_FLAGS] = cause->offered[LEVEL_FLAGS];
  cause->is_minimal = false;
}

/* Where GCC crashes is the culprit, whatever led there. Returns false if that is in no pass. */
static bool locate_crash(struct finding *finding, struct decision *site) {
  struct unit *source = finding->project->refused;
  source->plan = "\ntrace\n";
  const struct step *step = NULL;
  for (size_t i = 0; i < source->step_count && !(step && has_ended(step, ENDED_CRASHED)); i++)
    step = project_compile(finding->project, source, i);
  struct words place = crash_site(step);
  *site = (struct decision){.unit = source, .key = "", .pass = place.items[0]};
  site->function.name = *place.items[1] ? place.items[1] : NULL;
  return has_ended(step, ENDED_CRASHED) && *site->pass;
}

static void find_way_to_crash(struct finding *finding, struct cause *cause) {
  struct project *project = finding->project;
  const char *path = short_path(project->refused->path);
  cause->culprit = (struct decision){.unit = project->refused, .key = ""};
  add_decision(&cause->needed[LEVEL_UNITS], cause->culprit);
  plan_needed(finding, cause, LEVEL_UNITS, "");
  if (project_try(project, true) != VERDICT_FAILS) {
    complain("GCC crashed on %s, but not a second time; it may have run out of memory", path);
    exit(STATUS_NO_ANSWER);
  }
  search_flags(finding, cause);
  struct decision site;
  if (!can_use_plugin(finding, cause))
    return;
  if (!locate_crash(finding, &site)) {
    cause->limit = "It crashes outside any pass, as in the front end.";
    return;
  }
  project->crash_pass = site.pass;
  search_with_plugin(finding, cause);
  cause->culprit = site;
  struct decisions passes = cause->offered[LEVEL_PASSES];
  const struct decision *last = passes.count ? &passes.items[passes.count - 1] : NULL;
  if (last && site.function.name && strcmp(last->function.name, site.function.name) == 0) {
    cause->culprit.function = last->function;
    cause->culprit.key = strcmp(last->pass, site.pass) == 0 ? last->key : "";
  }
}

/* Returns false if unresolved trials hide even the files. */
static bool find_cause(struct finding *finding, struct cause *cause, bool goes_past_units) {
  enum level_end end = search_level(finding, cause, LEVEL_UNITS);
  /* The failure may need something that the build does after the link. */
  if (end == LEVEL_UNRESOLVED && finding->project->takes_shortcut && !finding->cause_count) {
    leave_shortcut(finding);
    end = search_level(finding, cause, LEVEL_UNITS);
  }
  if (end == LEVEL_UNRESOLVED && !finding->cause_count &&
      narrow_from_bad_end(finding, cause->offered[LEVEL_UNITS]))
    end = search_level(finding, cause, LEVEL_UNITS);
  if (end == LEVEL_NEEDS_NONE)
    stop_as_inconsistent();
  if (end == LEVEL_UNRESOLVED)
    return false;
  if (goes_past_units) {
    check_lto(finding, cause);
    search_flags(finding, cause);
    if (can_use_plugin(finding, cause))
      search_with_plugin(finding, cause);
    if (cause->level < LEVEL_FUNCTIONS && !cause->needs_lto && units_of(cause, SOURCES).count &&
        search_level(finding, cause, LEVEL_HUNKS) == LEVEL_FOUND)
      cause->limit = NULL;
    confirm(finding, cause);
  }
  return true;
}

/* All the causes */

const struct decision *function_to_set_aside(const struct cause *cause) {
  struct decisions needed = cause->needed[LEVEL_FUNCTIONS];
  const char *key = cause->culprit.function.key;
  for (const struct decision *each = needed.items; key && each < needed.items + needed.count;
       each++)
    if (each->unit == cause->culprit.unit && strcmp(each->key, key) == 0)
      return each;
  return needed.count ? &needed.items[needed.count - 1] : NULL;
}

/* Returns the verdict on the rest of the bad build. With --all, another cause may be in the same
   file, so only a function is set aside if that can be built. */
static enum verdict set_aside(struct finding *finding, const struct cause *cause) {
  const struct decision *function = function_to_set_aside(cause);
  if (function) {
    struct words *keys = &function->unit->functions_set_aside;
    words_add(keys, function->key);
    plan_rest(finding);
    enum verdict verdict = sure_verdict(finding);
    if (verdict == VERDICT_PASSES || (verdict == VERDICT_FAILS && finding->wants_all))
      return verdict;
    keys->count--;
  }
  cause->culprit.unit->is_set_aside = true;
  plan_rest(finding);
  return sure_verdict(finding);
}

static _Noreturn void stop_without_files(const struct finding *finding) {
  const struct project *project = finding->project;
  for (size_t i = 0; i < project->unit_count; i++)
    if (project->units[i]->is_temporary && !project->units[i]->is_link)
      complain("%s was there only while the build ran, so it cannot be searched",
               project->units[i]->path);
  complain("no mixture of the good and the bad build's files shows the failure: too many do not "
           "build, or fail in another way; say which failure you mean with --exit-status, --signal "
           "or --match");
  exit(STATUS_NO_ANSWER);
}

static struct cause *new_cause(const struct finding *finding) {
  struct cause *cause = allocate(1, sizeof *cause);
  cause->is_minimal = true;
  cause->refused_level = finding->cause_count
                             ? finding->causes[finding->cause_count - 1]->refused_level
                         : is_recorded(finding) ? "-O0"
                                                : finding->baseline;
  return cause;
}

/* Even without --all it goes on to the files of other causes, since a workaround must cover them.
 */
void find_causes(struct finding *finding) {
  bool is_crash = finding->project->fails_in == FAILS_IN_COMPILER;
  enum verdict rest = VERDICT_FAILS;
  while (rest == VERDICT_FAILS &&
         (finding->wants_all || finding->cause_count < MOST_FILES_FOR_A_WORKAROUND)) {
    struct cause *cause = new_cause(finding);
    if (finding->cause_count)
      announce(finding, "it still fails without that cause: looking for another");
    if (is_crash)
      find_way_to_crash(finding, cause);
    else if (!find_cause(finding, cause, finding->wants_all || !finding->cause_count))
      break;
    finding->causes = make_room(finding->causes, finding->cause_count, sizeof(struct cause *));
    finding->causes[finding->cause_count++] = cause;
    ASSERT(cause->culprit.unit && !cause->culprit.unit->is_set_aside);
    inspect_cause(finding, cause);
    rest = set_aside(finding, cause);
    if (is_crash)
      break;
    if (rest != VERDICT_PASSES && was_mere_disagreement(finding, cause))
      rest = VERDICT_FAILS;
  }
  if (!finding->cause_count)
    stop_without_files(finding);
  finding->is_whole = rest == VERDICT_PASSES;
}

/* A test that has begun to fail for another reason would make each workaround seem useless, and
   each check seem to find a fault. */
void check_steadiness(const struct finding *finding) {
  if (finding->project->fails_in == FAILS_IN_COMPILER)
    return;
  (finding->is_whole && !finding->project->takes_shortcut ? plan_rest : plan_good)(finding);
  if (project_try(finding->project, true) == VERDICT_FAILS)
    stop_as_inconsistent();
}
