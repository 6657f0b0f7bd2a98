/* The two ends of the search: the bad build, which must fail, and a good one, which must pass. */
#include "finding.h"

#include "base/cli.h"

#include <stdlib.h>
#include <string.h>

enum { LEAST_RUNS_OF_AN_END = 4, MOST_RUNS_OF_AN_END = 20, SECONDS_FOR_AN_END = 5 };
enum { TIMEOUT_FACTOR = 10, LEAST_TIMEOUT = 5, MOST_NAMES_SHOWN = 10 };

static _Noreturn void stop_with_nothing_to_search(const char *why) {
  complain("%s", why);
  exit(STATUS_NO_ANSWER);
}

static const char *what_fails(const struct project *project) {
  return project->fails_in == FAILS_IN_TEST ? "test" : "build";
}

static const char *name_of(struct outcome outcome) {
  return format_text("%s", name_outcome(outcome).text);
}

static void list_names(struct words names) {
  for (size_t i = 0; i < names.count && i < MOST_NAMES_SHOWN; i++)
    complain("  %s", names.items[i]);
  if (names.count > MOST_NAMES_SHOWN)
    complain("  and %zu more", names.count - MOST_NAMES_SHOWN);
}

/* The bad build */

static void note_how_build_fails(struct project *project) {
  project->fails_in = FAILS_IN_BUILD;
  for (size_t i = 0; i < project->unit_count; i++) {
    struct unit *unit = project->units[i];
    for (size_t j = 0; is_source(unit) && j < unit->step_count; j++) {
      if (!has_succeeded(&unit->steps[j]))
        project->refused = unit;
      if (has_ended(&unit->steps[j], ENDED_CRASHED)) {
        project->fails_in = FAILS_IN_COMPILER;
        return;
      }
    }
  }
}

static _Noreturn void stop_without_sources(const char *which) {
  complain("GCC compiled no C, C++ or Fortran file in %s", which);
  complain("if it is up to date, give one that compiles everything, such as 'make -B'");
  complain("if its GCC has been moved since it was built, as conda's has, add $INSTR_BLAME_FLAG "
           "to the compiler's flags");
  die("if it uses Clang, or a compiler on another machine, configure it for this machine's GCC");
}

static bool loads_instr(const struct unit *source) {
  struct words arguments = command_of(source).arguments;
  for (size_t i = 0; i < arguments.count; i++)
    if (has_prefix(arguments.items[i], "-fplugin=") &&
        is_among(basename(strchr(arguments.items[i], '=') + 1), "instr instr.so "))
      return true;
  return false;
}

static void build_plainly(struct finding *finding) {
  struct project *project = finding->project;
  complain("building");
  bool is_built = project_build(project);
  finding->build_output = text_of_output(project);
  bool has_sources = false;
  for (size_t i = 0; i < project->unit_count; i++) {
    has_sources |= is_source(project->units[i]);
    if (is_source(project->units[i]) && loads_instr(project->units[i]))
      die("the build loads instr's plugin already; blame needs a build with plain GCC");
  }
  if (!has_sources) {
    trial_show_output(&project->trial);
    if (!is_built)
      die("the build fails (%s) before GCC compiles anything", name_of(project->trial.outcome));
    stop_without_sources("that build");
  }
  if (!is_built)
    note_how_build_fails(project);
}

struct rate {
  int failures, misses;
};

/* A flaky test that is taken for a steady one spoils the search, so a quick one is run more. */
static bool needs_another_run(const struct project *project, struct rate rate) {
  int runs = rate.failures + rate.misses;
  bool seems_steady = !rate.failures || !rate.misses;
  return runs < LEAST_RUNS_OF_AN_END ||
         (seems_steady && project->fails_in == FAILS_IN_TEST && runs < MOST_RUNS_OF_AN_END &&
          runs * project->trial.seconds < SECONDS_FOR_AN_END);
}

static struct rate try_bad_build(struct finding *finding) {
  struct project *project = finding->project;
  project_plan_all(project, "");
  struct rate rate = {0};
  /* A timeout is too dear to repeat. */
  do {
    if (project_try(project, true) != VERDICT_FAILS) {
      rate.misses++;
    } else if (!rate.failures++) {
      finding->outcome = project->trial.outcome;
      finding->output = text_of_output(project);
    }
  } while (needs_another_run(project, rate) && project->trial.outcome.kind != OUTCOME_TIMEOUT);
  return rate;
}

static _Noreturn void stop_as_bad_build_passes(const struct project *project) {
  struct outcome outcome = project->trial.outcome;
  stop_with_nothing_to_search(format_text(
      "the %s %s with the build as it is, so there is nothing to search", what_fails(project),
      outcome_is_ok(outcome) ? "passes"
                             : format_text("does not fail as asked (%s)", name_of(outcome))));
}

/* Either good build, by the shortcut */

/* The test may go further when it passes, and run programs that it did not run before. */
static bool passes_by_shortcut(struct finding *finding) {
  struct project *project = finding->project;
  struct words levels = finding->good_build ? WORDS(RECORDED) : BASELINES;
  size_t level = 0;
  enum shortcut_change change = shortcut_follow_test(project);
  while (change == SHORTCUT_GROWN && level < levels.count) {
    finding->baseline = levels.items[level];
    if (!finding->good_build)
      complain("building the test's code at %s", finding->baseline);
    plan_good(finding);
    if (project_build(project))
      change = shortcut_follow_test(project);
    else
      level++;
  }
  return change == SHORTCUT_WHOLE && project_test(project) == VERDICT_PASSES &&
         shortcut_is_intact();
}

/* The shortcut can only confirm that the good build passes. For anything else, the user's own build
   has the last word. */
static bool take_shortcut(struct finding *finding) {
  struct project *project = finding->project;
  /* With no time limit yet, the test would hang for good if its cause were out of reach. */
  if (project->fails_in != FAILS_IN_TEST ||
      (finding->outcome.kind == OUTCOME_TIMEOUT && !project->timeout))
    return false;
  if (!passes_by_shortcut(finding))
    shortcut_leave(project);
  return project->takes_shortcut;
}

/* A good build of our own */

static _Noreturn void stop_as_unresolved(const struct project *project, const char *where,
                                         struct outcome outcome) {
  stop_with_nothing_to_search(
      format_text("%s the %s neither passes nor fails as asked (%s), so there is nothing to "
                  "compare with; if a status counts as a pass, give it as --pass-status",
                  where, what_fails(project), name_of(outcome)));
}

/* The test has failed at -O0. Returns if that was only because the build had left something out. */
static void judge_failure_at_level_0(struct finding *finding) {
  struct project *project = finding->project;
  struct outcome outcome = project->trial.outcome;
  bool has_run_own_code;
  struct words unseen = find_unseen_code(project, &has_run_own_code);
  int passes = 0;
  while (passes < MOST_RUNS_OF_AN_END && passes * project->trial.seconds < SECONDS_FOR_AN_END &&
         project_test(project) == VERDICT_PASSES)
    passes++;
  if (failure_judge(&project->failure, &project->trial) == VERDICT_PASSES && passes)
    return;
  trial_show_output(&project->trial);
  if (finding->outcome.kind != OUTCOME_TIMEOUT && !is_same_outcome(outcome, finding->outcome))
    stop_with_nothing_to_search(format_text("the test fails at -O0 too, but in another way (%s, "
                                            "not %s), so there is nothing to compare "
                                            "with; give a build that passes as --good",
                                            name_of(outcome), name_of(finding->outcome)));
  if (!unseen.count)
    stop_with_nothing_to_search(format_text(
        "the test fails at -O0 too (%s), %s", name_of(outcome),
        has_run_own_code
            ? "so no optimisation is to blame"
            : "but it runs no program or library that this build links; check the test's command"));
  complain("the test still fails (%s) with all that this build compiles at -O0. But this code was "
           "not seen to be built so, and may hold the cause:",
           name_of(outcome));
  list_names(unseen);
  die("give a build that compiles everything, such as 'make -B'; blame can change only the C, C++ "
      "and Fortran files that GCC compiles by name in --build");
}

static void find_baseline(struct finding *finding) {
  struct project *project = finding->project;
  struct words levels = BASELINES;
  const char *lowest_built = NULL;
  struct outcome outcome = {0};
  enum verdict verdict = VERDICT_UNRESOLVED;
  for (size_t i = 0; i < levels.count; i++) {
    finding->baseline = levels.items[i];
    complain("building at %s", finding->baseline);
    plan_good(finding);
    if (!project_build(project))
      continue;
    enum verdict its_verdict = project_try(project, true);
    if (its_verdict == VERDICT_PASSES)
      return;
    if (its_verdict == VERDICT_FAILS && i == 0 && project->fails_in == FAILS_IN_TEST) {
      judge_failure_at_level_0(finding);
      return;
    }
    if (!lowest_built) {
      lowest_built = finding->baseline;
      outcome = project->trial.outcome;
      verdict = its_verdict;
    }
  }
  trial_show_output(&project->trial);
  if (!lowest_built && !project->refused && strstr(project->build, " -B") &&
      strstr(finding->build_output, "config.status"))
    complain("in an Autotools tree, make -B with -j runs configure several times at once; give "
             "'make clean && make -j8'");
  if (!lowest_built)
    die(project->fails_in == FAILS_IN_TEST
            ? "the build fails at -O0, -Og and -O1, so there is nothing to compare with; give a "
              "build that passes as --good"
            : "the build fails, at -O0 too, and at -Og and -O1");
  if (verdict == VERDICT_UNRESOLVED)
    stop_as_unresolved(project, format_text("at %s", lowest_built), outcome);
  die("the build fails at -O0, and the test fails at %s too (%s), so there is nothing to compare "
      "with; give a build that passes as --good",
      lowest_built, name_of(outcome));
}

/* The user's good build */

static _Noreturn void stop_as_mixture_fails(const struct finding *finding) {
  bool good_has_passed = finding->has_good_build_passed;
  const struct project *project = finding->project;
  trial_show_output(&project->trial);
  complain("the %s %s (%s) when --build makes each file as --good does%s",
           project_is_built(project) ? "test" : "build",
           project_is_built(project) ? "does not pass" : "fails", name_of(project->trial.outcome),
           good_has_passed ? ", though the good build itself passes" : "");
  struct words others = {0};
  for (size_t i = 0; i < project->unit_count; i++)
    if (is_source(project->units[i]) && !has_good_side(finding, project->units[i]))
      words_add(&others, short_path(project->units[i]->path));
  if (others.count)
    complain("the good build did not compile these files, so they may hold the cause:");
  list_names(others);
  die(good_has_passed || others.count ? "the two builds must compile the same files and link them "
                                        "in the same order; only flags and the compiler may differ"
                                      : "check that the test passes with the good build");
}

static size_t count_differences(const struct finding *finding) {
  size_t count = 0;
  for (size_t i = 0; i < finding->project->unit_count; i++)
    if (is_source(finding->project->units[i]))
      count += differences_of(finding, finding->project->units[i], false).count;
  return count;
}

/* Returns whether it makes the same files as the bad build. */
static bool record_good_build(struct finding *finding) {
  struct project *project = finding->project;
  complain("running the good build");
  finding->baseline = RECORDED;
  bool shares_outputs = project_record(project, finding->good_build);
  for (size_t i = 0; i < project->unit_count; i++)
    if (is_source(project->units[i]) && has_good_side(finding, project->units[i]))
      return shares_outputs;
  trial_show_output(&project->trial);
  stop_without_sources("the good build that the bad one has too");
}

static void check_good_build(struct finding *finding) {
  struct project *project = finding->project;
  bool can_be_tested = record_good_build(finding) && project->fails_in == FAILS_IN_TEST;
  enum verdict verdict = can_be_tested ? project_test(project) : VERDICT_PASSES;
  if (verdict != VERDICT_PASSES)
    trial_show_output(&project->trial);
  if (verdict == VERDICT_FAILS || (verdict == VERDICT_UNRESOLVED && !project->failure.by_output &&
                                   !project->failure.by_outcome))
    stop_with_nothing_to_search(format_text(
        "the test fails with the good build too (%s), so there is nothing to compare with",
        name_of(project->trial.outcome)));
  if (verdict == VERDICT_UNRESOLVED)
    stop_as_unresolved(project, "with the good build", project->trial.outcome);
  finding->has_good_build_passed = can_be_tested;
  size_t differences = count_differences(finding);
  project_plan_all(project, "");
  project_build(project);
  if (differences && !count_differences(finding))
    die("the good build has changed the tree's settings, so --build now makes the good build too; "
        "have --build set them itself");
}

static void check_good_mixture(struct finding *finding) {
  plan_good(finding);
  if (!project_build(finding->project) || project_try(finding->project, true) != VERDICT_PASSES)
    stop_as_mixture_fails(finding);
}

void leave_shortcut(struct finding *finding) {
  complain("that needs the whole build for each trial");
  shortcut_leave(finding->project);
  (finding->good_build ? check_good_mixture : find_baseline)(finding);
}

/* How long a test may take is known only from the good build. So a test of the bad build that takes
   more than a few seconds is put off until then. */
void check_ends(struct finding *finding) {
  struct project *project = finding->project;
  build_plainly(finding);
  if (project->fails_in == FAILS_IN_COMPILER) {
    finding->baseline = "-O0";
    if (finding->good_build)
      record_good_build(finding);
    return;
  }
  double given_timeout = project->timeout;
  project->timeout = given_timeout ? given_timeout : LEAST_TIMEOUT;
  struct rate rate = try_bad_build(finding);
  bool is_put_off = !given_timeout && project->trial.outcome.kind == OUTCOME_TIMEOUT;
  if (is_put_off) {
    finding->outcome = project->trial.outcome;
    complain("the test takes over %d s, so the good build's run sets the limit; if that may hang "
             "too, give --timeout",
             LEAST_TIMEOUT);
  } else if (!rate.failures) {
    stop_as_bad_build_passes(project);
  } else {
    failure_take_example(&project->failure, finding->outcome);
  }

  project->timeout = given_timeout;
  if (finding->good_build)
    check_good_build(finding);
  if (!take_shortcut(finding))
    (finding->good_build ? check_good_mixture : find_baseline)(finding);
  if (!given_timeout)
    project->timeout = LEAST_TIMEOUT + TIMEOUT_FACTOR * project->trial.seconds;
  if (is_put_off && !(rate = try_bad_build(finding)).failures)
    stop_as_bad_build_passes(project);
  failure_take_example(&project->failure, finding->outcome);
  project->failures = rate.failures;
  project->misses = rate.misses;
  complain("the %s fails (%s)%s, and passes %s", what_fails(project),
           outcome_is_ok(finding->outcome) ? "as asked, with exit 0" : name_of(finding->outcome),
           project->misses ? ", but not every time" : "",
           finding->good_build ? "with the good build" : format_text("at %s", finding->baseline));
}
