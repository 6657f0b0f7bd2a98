/* instr sweep: its options, and its steps in order. */
#include "sweep.h"

#include "call_failures.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { MOST_JOBS = 1024 };

/* It is all one sweep, and Ctrl-C must reach it. */
static struct sweep the_sweep = {.range = {0, HIT_UNLIMITED}, .jobs = 1};

static void report_interruption(void) {
  struct sweep *sweep = &the_sweep;
  sweep->interrupted = true;
  leave_untested(sweep, "the sweep was interrupted", sweep->experiment.settings.command,
                 (int64_t)(sweep->planned - sweep->tried));
  write_sweep_report(sweep);
}

static bool hangs_in_known_way(const struct trial *trial) {
  return is_known_hang(&the_sweep, trial);
}

/* Whether the hits may be missing only because of something that can be mended for another sweep.
 */
static bool may_have_missed_hits(const struct sweep *sweep) {
  for (size_t i = 0; i < sweep->remarks.count; i++) {
    const struct remark *remark = sweep->remarks.rows[i];
    if (remark->leaves_untested && !remark->is_beyond_reach)
      return true;
  }
  return false;
}

static _Noreturn void explain_nothing_to_fail(const struct sweep *sweep) {
  for (size_t i = 0; i < sweep->remarks.count; i++)
    complain("%s", ((const struct remark *)sweep->remarks.rows[i])->text);
  bool has_entered = false;
  for (size_t i = 0; i < sweep->clean->trace.count; i++)
    has_entered |= sweep->clean->trace.processes[i]->flags & PROCESS_NUMBERS_HITS;
  if (!sweep->heap) {
    struct snapshot run;
    trial_load(sweep->trials, &run);
    explain_no_hits(&sweep->experiment, &run,
                    hit_set_spec(&(struct hit_set){0}, sweep->experiment.counter, false));
  } else if (has_entered) {
    complain("the command made no allocation that --heap can fail");
  } else if (!sweep->experiment.settings.variables[VARIABLE_PROGRAM]) {
    complain("--heap entered no program; it leaves the system's out, unless --program names them");
  }
  exit(STATUS_TROUBLE);
}

static void check_range(const struct sweep *sweep) {
  int64_t limit = 0;
  for (size_t i = 0; i < sweep->clean->trace.count; i++) {
    const struct traced_process *process = sweep->clean->trace.processes[i];
    limit = process->hit_limit > limit ? process->hit_limit : limit;
  }
  if (limit && sweep->range.first >= limit)
    die("--range starts at %" PRId64 ", but the last hit is %" PRId64, sweep->range.first,
        limit - 1);
  if (!sweep->planned && limit)
    die("--range has none of the hits that this sweep would try");
}

static enum status run_sweep(struct sweep *sweep) {
  bool is_usable = learn_clean_runs(sweep);
  if (is_usable) {
    make_plan(sweep);
    if (!sweep->total && !may_have_missed_hits(sweep))
      explain_nothing_to_fail(sweep);
    if (sweep->total)
      check_range(sweep);
    sweep->experiment.setup.when_interrupted = report_interruption;
    run_trials(sweep);
  }
  if (sweep->planned)
    check_state(sweep);
  bool clean_run_fails = !is_usable && !sweep->clean->trace.losses;
  if (clean_run_fails)
    leave_untested(sweep, "nothing was failed, since the clean run crashes or hangs",
                   sweep->experiment.settings.command, 0);
  bool has_findings = sweep->crashes || sweep->leaky_runs;
  if (has_findings && sweep->experiment.settings.counts_variables && !sweep->unlike_count)
    warn(sweep, "the hits may depend on the environment, so replay from this shell");
  write_sweep_report(sweep);
  return has_findings || clean_run_fails ? STATUS_FOUND
         : is_complete(sweep)            ? STATUS_DONE
                                         : STATUS_INCOMPLETE;
}

static struct hit_range range_option(const char *value) {
  struct hit_range range;
  struct parse_error error;
  if (!hit_range_parse(&range, span_of(value), &error))
    die("bad --range '%s': %s; write FIRST-LAST, FIRST- or one hit", value, error.message);
  return range;
}

static void read_options(struct sweep *sweep, int argc, char **argv) {
  static const struct option options[] = {EXPERIMENT_OPTIONS,
                                          {"jobs", required_argument, NULL, 'j'},
                                          {"range", required_argument, NULL, 'r'},
                                          {"keep", required_argument, NULL, 'K'},
                                          {"persistent", no_argument, NULL, 'P'},
                                          {"heap", no_argument, NULL, 'H'},
                                          {"by-stack", no_argument, NULL, 'S'},
                                          {"leaks", no_argument, NULL, 'L'},
                                          {"reset", required_argument, NULL, 'R'},
                                          {0}};
  for (int option; (option = next_option(argc, argv, "+:hj:", options, &sweep_subcommand)) != -1;) {
    sweep->persistent |= option == 'P';
    sweep->heap |= option == 'H';
    sweep->by_stack |= option == 'S';
    sweep->leaks |= option == 'L';
    if (option == 'j')
      sweep->jobs = (size_t)number_option("-j", optarg, 1, MOST_JOBS);
    else if (option == 'r')
      sweep->range = range_option(optarg);
    else if (option == 'R')
      sweep->reset = optarg;
    else if (option == 'K')
      sweep->keep = optarg;
    else
      experiment_option(&sweep->experiment, option);
  }
  if (sweep->heap == (sweep->experiment.typed_counter != NULL))
    die("%s; usage: instr sweep --heap|--counter=NAME -- COMMAND...",
        sweep->heap ? "give only one of --heap and --counter" : "--counter is missing, or --heap");
  if (sweep->reset && sweep->jobs > 1) {
    complain("--reset would disturb the trials that are running, so they run one at a time");
    sweep->jobs = 1;
  }
  if (sweep->heap)
    sweep->experiment.typed_counter = "heap";
  experiment_finish_options(&sweep->experiment, argv, "sweep");
}

static enum status run(int argc, char **argv) {
  struct sweep *sweep = &the_sweep;
  if (argc == 2 && strcmp(argv[1], SHOW_JOURNAL_OPTION) == 0) {
    show_journal();
    return STATUS_DONE;
  }
  read_options(sweep, argc, argv);
  struct stat status;
  if (sweep->keep && mkdir(sweep->keep, 0777) != 0 &&
      (errno != EEXIST || stat(sweep->keep, &status) != 0 || !S_ISDIR(status.st_mode)))
    die("cannot create the folder %s: %s", sweep->keep, strerror(errno));
  struct experiment *experiment = &sweep->experiment;
  const char **variables = experiment->settings.variables;
  experiment->settings.library = HEAP_LIBRARY;
  variables[VARIABLE_LEAKS] = sweep->leaks ? "1" : NULL;
  variables[VARIABLE_HEAP] = sweep->heap ? "none" : NULL;
  variables[VARIABLE_TRACED] = sweep->heap ? NULL : experiment->counter;
  char *failures = sweep->heap ? NULL : call_failures_for(experiment->counter);
  variables[VARIABLE_CALL_FAILURES] = failures && *failures ? failures : NULL;
  experiment->setup.is_known_hang = hangs_in_known_way;
  sweep->trials = allocate(sweep->jobs, sizeof *sweep->trials);
  trials_prepare(&experiment->setup, sweep->trials, sweep->jobs);
  return run_sweep(sweep);
}

const struct subcommand sweep_subcommand = {
    "sweep", "fail each allocation or call in turn, and list the bugs",
    "usage: instr sweep --heap|--counter=NAME [OPTION...] -- COMMAND...\n"
    "\n"
    "Runs COMMAND once for each allocation, or each hit of a counter, in each of its\n"
    "processes, and fails that one. It prints each distinct crash, hang, bad free,\n"
    "leak and sanitizer's report once. --heap needs no rebuild. For --counter, use\n"
    "-fplugin-arg-instr-gate-calls=NAME or gate=NAME. A call to libc fails as its\n"
    "manual says, and others return zero, unless return= or INSTR_RETURN is given.\n"
    "\n"
    "  --heap             fail every allocation, by whatever route\n" EXPERIMENT_HELP
    "  --leaks            find the blocks that a failure leaves unreachable\n"
    "  --by-stack         try only the first and last hit of each call stack\n"
    "  --keep=DIR         keep the output of one run for each finding\n"
    "  --persistent       fail all later hits too\n"
    "  --range=FIRST-LAST try only these hits\n"
    "  --reset=COMMAND    a shell command to run before every run\n"
    "  -j, --jobs=N       run N trials at once\n"
    "  --timeout=SECONDS  a longer run has hung (default: 20 clean runs, at least 5)\n"
    "\n"
    "The status is 1 if there is a finding. A non-zero exit is not one. With no\n"
    "finding, it is 0 only if every call was seen to be tested, and otherwise 3.\n"
    "\n"
    "example: instr sweep --heap --leaks --by-stack -- make check\n",
    run};
