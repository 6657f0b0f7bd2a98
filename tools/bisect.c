/* instr bisect */
#include "experiment.h"
#include "report/report.h"
#include "search.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { LEAST_REPEATS_WHERE_IT_MATTERS = 2, MOST_HITS_TO_STOP_AT = 8, LONGEST_SPEC_SHOWN = 60 };

struct bisection {
  struct experiment experiment;
  /* What counts as failure. With none of these, anything but exit 0 does. */
  bool by_outcome;
  struct outcome outcome;
  bool by_output;
  regex_t output;
  int repeats;

  struct trial trial; /* the latest */
  int runs;
  bool executing_fails; /* as opposed to skipping */
};

static bool is_failure(const struct bisection *bisection) {
  struct outcome outcome = bisection->trial.outcome;
  struct outcome wanted = bisection->outcome;
  /* A shell reports a signal as 128 plus its number. */
  if (wanted.kind == OUTCOME_SIGNAL && outcome.kind == OUTCOME_EXIT)
    wanted = (struct outcome){OUTCOME_EXIT, 128 + wanted.number};
  if (bisection->by_outcome && (outcome.kind != wanted.kind || outcome.number != wanted.number))
    return false;
  if (bisection->by_output)
    return trial_output_matches(&bisection->trial, &bisection->output);
  return bisection->by_outcome || !outcome_is_ok(outcome);
}

static bool run_once(struct bisection *bisection, const char *spec, const char *watch) {
  trial_discard(&bisection->trial);
  trial_start(&bisection->trial, spec, watch);
  trials_wait();
  bool failed = is_failure(bisection);
  complain("run %d: %.*s%s %s (%s)", ++bisection->runs, LONGEST_SPEC_SHOWN, spec,
           strlen(spec) > LONGEST_SPEC_SHOWN ? "..." : "", failed ? "fails" : "passes",
           name_outcome(bisection->trial.outcome).text);
  return failed;
}

static _Noreturn void stop_as_inconsistent(const char *spec) {
  complain("the command is inconsistent: with %s it both failed and passed", spec);
  complain("remove what varies between runs (threads, time, random seeds, files left behind), or "
           "say which failure you mean with --exit-status, --signal or --match");
  exit(STATUS_FOUND);
}

static bool run_repeatedly(struct bisection *bisection, const char *spec, const char *watch,
                           int least_repeats) {
  bool failed = run_once(bisection, spec, watch);
  for (int i = 1; i < least_repeats || i < bisection->repeats; i++)
    if (run_once(bisection, spec, watch) != failed)
      stop_as_inconsistent(spec);
  return failed;
}

static bool set_fails(void *context, const struct hit_set *set) {
  struct bisection *bisection = context;
  char *spec = hit_set_spec(set, bisection->experiment.counter, bisection->executing_fails);
  bool failed = run_repeatedly(bisection, spec, NULL, 1);
  free(spec);
  return failed;
}

struct end {
  char *spec;
  bool failed;
  int64_t hits;
};

static struct end run_end(struct bisection *bisection, bool all_execute) {
  struct end end = {hit_set_spec(&(struct hit_set){0}, bisection->experiment.counter, !all_execute),
                    false, 0};
  end.failed = run_repeatedly(bisection, end.spec, NULL, LEAST_REPEATS_WHERE_IT_MATTERS);
  struct snapshot run;
  trial_load(&bisection->trial, &run);
  end.hits = hits_seen(&run, end.spec);
  if (!end.hits && all_execute) {
    explain_no_hits(&bisection->experiment, &run);
    trial_show_output(&bisection->trial);
  }
  snapshot_free(&run);
  return end;
}

struct finding {
  struct search search;
  char *spec;
  struct snapshot run;
  struct outcome outcome;
};

static int64_t nth_hit(const struct finding *finding, size_t n) {
  return finding->search.hits[finding->search.count - 1 - n];
}

static void write_json(struct sink *sink, const struct bisection *bisection,
                       const struct finding *finding) {
  size_t count = finding->search.count;
  sink_text(sink, "{\"counter\": ");
  json_write_string(sink, bisection->experiment.typed_counter);
  sink_text(sink, ", \"hits\": [");
  for (size_t i = 0; i < count; i++) {
    sink_text(sink, i ? ", " : "");
    sink_signed(sink, nth_hit(finding, i));
  }
  sink_text(sink, "], \"functions\": [");
  for (size_t i = 0; i < count; i++) {
    sink_text(sink, i ? ", " : "");
    json_write_string(sink, find_sites(&finding->run, nth_hit(finding, i)).likeliest->function);
  }
  sink_text(sink, "], \"sites\": [");
  for (size_t i = 0; i < count; i++) {
    char *site = describe_site(find_sites(&finding->run, nth_hit(finding, i)).likeliest, false);
    sink_text(sink, i ? ", " : "");
    json_write_string(sink, site);
    free(site);
  }
  char *counters = full_counter_setting(finding->spec);
  sink_text(sink, "], \"spec\": ");
  json_write_string(sink, counters);
  free(counters);
  sink_text(sink, ", \"cause\": ");
  json_write_string(sink, bisection->executing_fails ? "executing" : "skipping");
  sink_text(sink, ", \"runs\": ");
  sink_signed(sink, bisection->runs);
  sink_text(sink, "}\n");
}

static char *break_setting(const struct bisection *bisection, const struct finding *finding) {
  struct text breaks;
  FILE *out = text_open(&breaks);
  size_t count = finding->search.count;
  for (size_t i = count > MOST_HITS_TO_STOP_AT ? count - 1 : 0; i < count; i++)
    fprintf(out, "%s:%" PRId64 "%s", bisection->experiment.counter, nth_hit(finding, i),
            i + 1 < count ? "," : "");
  return text_close(&breaks);
}

static bool command_is_wrapper(const struct bisection *bisection, const struct snapshot *run) {
  const struct process_row *first = run->processes.count ? run->processes.rows[0] : NULL;
  return run->processes.count != 1 ||
         strcmp(first->program, basename(bisection->experiment.setup.command[0])) != 0;
}

static void write_text(struct sink *sink, const struct bisection *bisection,
                       const struct finding *finding) {
  size_t count = finding->search.count;
  char *heading = format_text("\nFound in %d runs: the command fails (%s) when %s %s\n\n",
                              bisection->runs, name_outcome(finding->outcome).text,
                              count == 1 ? "this hit alone is" : "these hits together are",
                              bisection->executing_fails ? "executed" : "skipped");
  sink_text(sink, heading);
  free(heading);
  for (size_t i = 0; i < count; i++) {
    char *site = describe_site(find_sites(&finding->run, nth_hit(finding, i)).likeliest, true);
    sink_text(sink, "  hit ");
    sink_signed(sink, nth_hit(finding, i));
    sink_text(sink, ": ");
    sink_printable(sink, site);
    sink_text(sink, "\n");
    if (find_sites(&finding->run, nth_hit(finding, i)).count > 1)
      sink_text(sink, "    This is the likeliest place: other processes had that hit elsewhere.\n"
                      "    Narrow the command, the counter or --program to be sure.\n");
    free(site);
  }
  sink_text(sink, "\nReplay the failure:\n  ");
  write_replay(sink, &bisection->experiment, finding->spec, NULL, false);
  sink_text(sink, "Stop there in gdb:\n  ");
  char *breaks = break_setting(bisection, finding);
  write_replay(sink, &bisection->experiment, finding->spec, breaks,
               command_is_wrapper(bisection, &finding->run));
  free(breaks);
}

/* The answer must fail again, and the passing end must still pass. */
static void confirm(struct bisection *bisection, struct finding *finding,
                    const char *passing_spec) {
  const char *name = bisection->experiment.counter;
  struct hit_set answer = search_answer(&finding->search);
  char *watch = hit_set_spec(&answer, name, true);
  finding->spec = hit_set_spec(&answer, name, bisection->executing_fails);
  if (run_repeatedly(bisection, passing_spec, NULL, 1))
    stop_as_inconsistent(passing_spec);
  if (!run_repeatedly(bisection, finding->spec, watch, LEAST_REPEATS_WHERE_IT_MATTERS))
    stop_as_inconsistent(finding->spec);
  finding->outcome = bisection->trial.outcome;
  trial_load(&bisection->trial, &finding->run);
  free(watch);
  hit_set_free(&answer);
}

static void find_and_report(struct bisection *bisection, const struct end *failing,
                            const struct end *passing) {
  complain("%s hits causes the failure; searching %" PRId64 " of them",
           bisection->executing_fails ? "executing" : "skipping", failing->hits);
  struct finding finding = {.search = {.fails = set_fails, .context = bisection}};
  search_run(&finding.search, failing->hits);
  confirm(bisection, &finding, passing->spec);
  struct output output;
  (bisection->experiment.as_json ? write_json : write_text)(output_open(&output, NULL), bisection,
                                                            &finding);
  output_close(&output);
  snapshot_free(&finding.run);
  free(finding.spec);
  free(finding.search.hits);
}

static enum status bisect(struct bisection *bisection) {
  struct end all = run_end(bisection, true);
  struct end none = run_end(bisection, false);
  bisection->executing_fails = all.failed;
  const struct end *failing = all.failed ? &all : &none;
  bool agree = all.failed == none.failed;
  if (agree)
    complain("both ends agree: the command %s with all hits executed and with none, so there is "
             "nothing to search",
             all.failed ? "fails" : "passes");
  if (agree && all.failed)
    complain("if those are two different failures, choose one with --exit-status, --signal or "
             "--match");
  if (!agree && !failing->hits)
    die("the ends differ, but the failing run left no hits to search");
  if (!agree)
    find_and_report(bisection, failing, all.failed ? &none : &all);
  free(all.spec);
  free(none.spec);
  return agree ? STATUS_FOUND : STATUS_DONE;
}

static int signal_option(const char *value) {
  const char *name = strncasecmp(value, "SIG", 3) == 0 ? value + 3 : value;
  for (int number = 1; number < NSIG; number++)
    if (sigabbrev_np(number) && strcasecmp(name, sigabbrev_np(number)) == 0)
      return number;
  if (!is_digit(*value))
    die("bad --signal '%s'; give a name such as SIGSEGV, or a number", value);
  return (int)number_option("--signal", value, 1, NSIG - 1);
}

static void read_own_option(struct bisection *bisection, int option, char **argv) {
  if (option == 'x' || option == 's') {
    if (bisection->by_outcome)
      die("give only one of --exit-status and --signal");
    bisection->by_outcome = true;
    bisection->outcome.kind = option == 'x' ? OUTCOME_EXIT : OUTCOME_SIGNAL;
    bisection->outcome.number =
        option == 'x' ? (int)number_option("--exit-status", optarg, 0, 255) : signal_option(optarg);
  } else if (option == 'm') {
    int status = regcomp(&bisection->output, optarg, REG_EXTENDED);
    char problem[128];
    if (status != 0 && regerror(status, &bisection->output, problem, sizeof problem))
      die("bad --match '%s': %s", optarg, problem);
    bisection->by_output = true;
  } else {
    const char *next = argv[optind];
    if (!optarg && next && *next && !next[strspn(next, "0123456789")])
      optarg = argv[optind++];
    bisection->repeats =
        optarg ? (int)number_option("--repeat", optarg, 1, 1000) : LEAST_REPEATS_WHERE_IT_MATTERS;
  }
}

static enum status run(int argc, char **argv) {
  static const struct option options[] = {EXPERIMENT_OPTIONS,
                                          {"exit-status", required_argument, NULL, 'x'},
                                          {"signal", required_argument, NULL, 's'},
                                          {"match", required_argument, NULL, 'm'},
                                          {"repeat", optional_argument, NULL, 'r'},
                                          {0}};
  static struct bisection bisection;
  for (int option; (option = next_option(argc, argv, "+:h", options, &bisect_subcommand)) != -1;)
    if (!experiment_option(&bisection.experiment, option))
      read_own_option(&bisection, option, argv);
  experiment_finish_options(&bisection.experiment, argv, "bisect");
  trials_prepare(&bisection.experiment.setup, &bisection.trial, 1);
  return bisect(&bisection);
}

const struct subcommand bisect_subcommand = {
    "bisect", "find the call that makes a command fail",
    "usage: instr bisect --counter=NAME [OPTION...] -- COMMAND...\n"
    "\n"
    "Runs COMMAND with all of a counter's hits executed and with none. If only one of\n"
    "those fails, it finds a failing set of hits from which none can be removed.\n"
    "Build the program with -fplugin-arg-instr-gate=NAME. Failure is a non-zero exit,\n"
    "a signal or a timeout.\n"
    "\n" EXPERIMENT_HELP "  --timeout=SECONDS  kill a run's whole process group after this long\n"
    "  --exit-status=N    only this exit status is failure\n"
    "  --signal=NAME      only this signal is failure\n"
    "  --match=REGEX      failure is a line of stdout or stderr that matches\n"
    "  --repeat[=N]       run every trial N times (2), and stop if they disagree\n"
    "\n"
    "The status is 0 for a confirmed cause, and 1 if both ends agree or runs disagree.\n"
    "\n"
    "example: instr bisect --counter='opt_*' -- ./run-tests.sh\n",
    run};
