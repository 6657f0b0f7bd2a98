/* instr blame: its options, and the two ends of the search. */
#include "finding.h"

#include "base/cli.h"

#include <stdlib.h>
#include <string.h>

enum { LEAST_RUNS_OF_AN_END = 4, MOST_RUNS_OF_AN_END = 20, SECONDS_FOR_AN_END = 5 };
enum { TIMEOUT_FACTOR = 10, LEAST_TIMEOUT = 5 };

static _Noreturn void stop_with_nothing_to_search(const char *why) {
  complain("%s", why);
  exit(STATUS_NO_ANSWER);
}

static void note_how_build_fails(struct project *project) {
  project->fails_in = FAILS_IN_BUILD;
  for (size_t i = 0; i < project->source_count; i++) {
    const struct source *source = project->sources[i];
    for (size_t j = 0; j < source->compile_count; j++) {
      if (has_ended(&source->compiles[j], ENDED_CRASHED)) {
        project->fails_in = FAILS_IN_COMPILER;
        project->refused = source;
        return;
      }
      if (has_ended(&source->compiles[j], ENDED_REFUSED))
        project->refused = source;
    }
  }
}

static bool uses_lto(const struct project *project) {
  for (size_t i = 0; i < project->source_count; i++) {
    struct command command = command_load(project->sources[i]->compiles[0].command);
    if (command_has(&command, "-flto"))
      return true;
  }
  return false;
}

static void build_plainly(struct finding *finding) {
  struct project *project = finding->project;
  complain("building");
  bool is_built = project_build(project);
  if (!project->source_count) {
    trial_show_output(&project->trial);
    if (!is_built)
      die("the build fails (%s) before GCC compiles anything",
          name_outcome(project->trial.outcome).text);
    complain("GCC compiled no C or C++ file in that build");
    complain("if it is up to date, give one that compiles everything, such as 'make -B'");
    complain("if its GCC has been moved since it was built, as conda's has, add $INSTR_BLAME_FLAG "
             "to the compiler's flags");
    die("if it uses Clang, or a compiler on another machine, configure it for this machine's GCC");
  }
  if (!is_built)
    note_how_build_fails(project);
  project_check_compilers(project);
  finding->without_lto = project->fails_in != FAILS_IN_COMPILER && uses_lto(project);
  /* With passes skipped GCC warns of other things, and -Werror would stop the trial. */
  finding->flags = format_text("%s%s", project->fails_in == FAILS_IN_BUILD ? "" : "-w\n",
                               finding->without_lto ? "-fno-lto\n" : "");
}

/* A flaky test that is taken for a steady one spoils the search, so a quick one is run more. */
static bool needs_another_run(const struct project *project, int runs, int failures) {
  bool seems_steady = !failures || failures == runs;
  return runs < LEAST_RUNS_OF_AN_END ||
         (seems_steady && project->fails_in == FAILS_IN_TEST && runs < MOST_RUNS_OF_AN_END &&
          runs * project->trial.seconds < SECONDS_FOR_AN_END);
}

/* The unoptimised test goes first, since it tells how long to wait for one that may never end. */
static void check_ends(struct finding *finding) {
  struct project *project = finding->project;
  const char *what = project->fails_in == FAILS_IN_TEST ? "test" : "build";
  complain("building at -O0");
  plan_needed(finding, LEVEL_SOURCES, "");
  bool is_built = project_build(project);
  if (!is_built) {
    trial_show_output(&project->trial);
    die(project->fails_in == FAILS_IN_TEST
            ? "the build fails at -O0, so there is nothing to compare with"
            : "the build fails, at -O0 too");
  }
  enum verdict unoptimised = project_try(project, true);
  if (unoptimised != VERDICT_PASSES)
    trial_show_output(&project->trial);
  if (!project->timeout)
    project->timeout = LEAST_TIMEOUT + TIMEOUT_FACTOR * project->trial.seconds;
  const char *ending = format_text("%s", name_outcome(project->trial.outcome).text);

  project_plan_all(project, "");
  int failures = 0;
  int runs = 0;
  /* A timeout is too dear to repeat. */
  for (; needs_another_run(project, runs, failures) && finding->outcome.kind != OUTCOME_TIMEOUT;
       runs++)
    if (project_try(project, true) == VERDICT_FAILS && !failures++)
      finding->outcome = project->trial.outcome;
  if (!failures)
    stop_with_nothing_to_search(
        format_text("the %s %s with the build as it is, so there is nothing to search", what,
                    outcome_is_ok(project->trial.outcome)
                        ? "passes"
                        : format_text("does not fail as asked (%s)",
                                      name_outcome(project->trial.outcome).text)));
  if (unoptimised == VERDICT_UNRESOLVED)
    stop_with_nothing_to_search(
        format_text("at -O0 the %s neither passes nor fails as asked (%s), so there is nothing to "
                    "compare with; if a status counts as a pass, give it as --pass-status",
                    what, ending));
  if (unoptimised == VERDICT_FAILS)
    stop_with_nothing_to_search(
        format_text("the %s fails at -O0 too (%s), so no optimisation is to blame", what, ending));
  failure_take_example(&project->failure, finding->outcome);
  project->failures = failures;
  project->misses = runs - failures;
  complain("the %s fails (%s)%s, and passes at -O0", what,
           outcome_is_ok(finding->outcome) ? "as asked, with exit 0"
                                           : name_outcome(finding->outcome).text,
           project->misses ? ", but not every time" : "");
}

static void check_without_lto(struct project *project) {
  complain("building without LTO, whose decisions the plugin cannot steer");
  project_plan_all(project, "-fno-lto\n");
  project_build(project);
  for (int i = 0; i < (project->misses ? MOST_RUNS_OF_AN_END : 1); i++)
    if (project_try(project, true) == VERDICT_FAILS)
      return;
  die("the failure needs LTO: it goes away with -fno-lto. GCC makes those decisions while it "
      "links, where they cannot be searched; try -fno-strict-aliasing, -Wodr and "
      "-fsanitize=undefined");
}

static enum status run(int argc, char **argv) {
  static const struct option options[] = {{"build", required_argument, NULL, 'b'},
                                          {"format", required_argument, NULL, 'f'},
                                          {"timeout", required_argument, NULL, 't'},
                                          {"ir", no_argument, NULL, 'i'},
                                          FAILURE_OPTIONS,
                                          HELP_OPTION,
                                          {0}};
  static struct project project;
  static struct finding finding = {.project = &project, .is_minimal = true, .confidence = 1};
  bool as_json = false;
  bool with_ir = false;
  for (int option; (option = next_option(argc, argv, "+:h", options, &blame_subcommand)) != -1;) {
    if (option == 'b')
      project.build = optarg;
    else if (option == 'f')
      as_json = is_json_format(optarg);
    else if (option == 't')
      project.timeout = positive_real("--timeout", optarg, "s");
    else if (option == 'i')
      with_ir = true;
    else
      failure_option(&project.failure, option, argv);
  }
  if (!project.build || !*project.build)
    die("blame needs --build=COMMAND, such as --build='make -B'; see 'instr blame --help'");
  if (optind == argc)
    die("blame needs a test after --, or 'true' if the build itself fails");
  project.test = argv + optind;

  project_open(&project);
  build_plainly(&finding);
  if (project.fails_in != FAILS_IN_COMPILER)
    check_ends(&finding);
  if (finding.without_lto)
    check_without_lto(&project);
  find_culprit(&finding);
  find_cures(&finding);
  const char *report = describe_finding(&finding, as_json, with_ir);
  project_restore();
  struct output output;
  sink_text(output_open(&output, NULL), report);
  output_close(&output);
  return STATUS_DONE;
}

const struct subcommand blame_subcommand = {
    "blame", "find the optimisation and the function that make a test fail",
    "usage: instr blame --build=COMMAND [OPTION...] -- TEST...\n"
    "\n"
    "For a program that works at -O0 and fails when optimised. Builds it again and\n"
    "again with parts of GCC's work left out, and names the file, the function, the\n"
    "pass and the lines that it changed, with workarounds that it has tried. It does\n"
    "the same for a crash of GCC. The build uses plain GCC, and is left as it was.\n"
    "\n"
    "  --build=COMMAND    a shell command that compiles everything, such as 'make -B'\n"
    "  --ir               also show the function's IR before and after the pass\n"
    "  --format=text|json  how to write the answer\n"
    "  --timeout=SECONDS  a test fails after this long (5, plus 10 times its time at "
    "-O0)\n" FAILURE_HELP "\n"
    "The status is 0 for a confirmed cause, and 1 if both ends agree or runs disagree.\n"
    "\n"
    "example: instr blame --build='make -B -j8' -- ./run-tests\n",
    run};
