#include "sweep.h"

#include "call_failures.h"
#include "base/progress.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_JOBS = 1024 };

/* Without --timeout, a trial hangs if it takes this much longer than a clean run. */
static const double least_timeout = 5;
static const double timeout_factor = 20;
static const double long_sweep = 60;
/* Off a terminal, the lines of progress come ever more slowly. */
static const double first_progress = 2;
static const double slowest_progress = 30;

/* GCC's LeakSanitizer, which the loader finds by this name. */
static const char leak_checker[] = "liblsan.so.0";

static struct sweep the_sweep = {.range = {0, HIT_UNLIMITED}, .jobs = 1};

static void start(struct sweep *sweep, struct trial *trial, size_t run) {
  const struct attempt *attempt = &sweep->plan[run];
  char *setting = setting_that_fails(sweep, attempt->hit);
  sweep->trial_runs[trial - sweep->trials] = run;
  sweep->experiment.setup.process = attempt->process->selector;
  if (sweep->heap) {
    setenv("INSTR_HEAP", setting, true);
    trial_start(trial, NULL, NULL);
  } else {
    char *watch = format_text("%s=%" PRId64, sweep->experiment.counter, attempt->hit);
    trial_start(trial, setting, watch);
    free(watch);
  }
  free(setting);
}

static void show_progress(const struct sweep *sweep, double elapsed) {
  static double next_line;
  char *note = format_text("runs, %zu with findings", sweep->crashes + sweep->leaky_runs);
  progress_show(sweep->done, sweep->planned, note);
  if (!isatty(STDERR_FILENO) && elapsed >= next_line + first_progress) {
    complain("%zu/%zu %s", sweep->done, sweep->planned, note);
    next_line = elapsed + (elapsed < slowest_progress ? elapsed : slowest_progress);
  }
  free(note);
}

static void run_trials(struct sweep *sweep) {
  double started = seconds_now();
  size_t next = 0;
  for (; next < sweep->jobs && next < sweep->planned; next++)
    start(sweep, &sweep->trials[next], next);
  show_progress(sweep, 0);
  for (struct trial *trial; (trial = trials_wait());) {
    record_run(sweep, trial, sweep->trial_runs[trial - sweep->trials]);
    trial_discard(trial);
    show_progress(sweep, seconds_now() - started);
    if (next < sweep->planned)
      start(sweep, trial, next++);
  }
  progress_clear();
}

static void report_interruption(void) {
  the_sweep.interrupted = true;
  write_sweep_report(&the_sweep);
}

/* Leaves sweep->trials[0] to be discarded. */
static void run_clean(struct sweep *sweep, const char *spec, struct trace *trace) {
  trial_discard(sweep->trials);
  trial_start(sweep->trials, spec, NULL);
  trials_wait();
  trial_trace(sweep->trials, trace);
  record_clean_run(sweep, sweep->trials, trace);
}

static void add_options(const char *variable, const char *before, const char *after) {
  const char *given = getenv(variable);
  given = given ? given : "";
  char *options = format_text("%s%s%s%s%s", before, *before && *given ? ":" : "", given,
                              *after && (*before || *given) ? ":" : "", after);
  setenv(variable, options, true);
  free(options);
}

/* A leak of the clean run must not stop a script before its later programs. So it gets no exit
   status until it is known that there is none. The first run also has one variable fewer, which
   shows a program that copies them all, as interpreters do. */
static void learn_clean_run(struct sweep *sweep, const char *spec, struct trace *earlier) {
  char *given = format_text("%s", getenv("LSAN_OPTIONS") ? getenv("LSAN_OPTIONS") : "");
  add_options("LSAN_OPTIONS", "", "exitcode=0");
  run_clean(sweep, spec, earlier);
  if (!sweep->clean_run_leaks)
    setenv("LSAN_OPTIONS", given, true);
  free(given);
  if (sweep->trials->outcome.kind != OUTCOME_EXIT)
    return;
  setenv("INSTR_TRACE_STACKS", sweep->by_stack ? "1" : NO_VALUE, true);
  run_clean(sweep, spec, &sweep->clean);
  if (count_hits(earlier) != count_hits(&sweep->clean)) {
    sweep->experiment.counts_variables = true;
    trace_free(earlier);
    *earlier = sweep->clean;
    run_clean(sweep, spec, &sweep->clean);
  }
  setenv("INSTR_TRACE_STACKS", NO_VALUE, true);
}

/* Those that a trial has and the user's shell lacks, with no values. */
static void write_added_variables(struct sink *sink, char **original) {
  for (char **variable = environ; *variable; variable++) {
    size_t length = strcspn(*variable, "=") + 1;
    char **old = original;
    while (*old && strncmp(*old, *variable, length) != 0)
      old++;
    if (!*old && strncmp(*variable, "LD_PRELOAD=", length) != 0) {
      sink_bytes(sink, *variable, length);
      sink_text(sink, "'" NO_VALUE "' ");
    }
  }
}

static void choose_replay_variables(struct sweep *sweep) {
  bool sanitized = false;
  for (size_t i = 0; i < sweep->clean.count; i++)
    sanitized |= sweep->clean.processes[i].flags & TRACE_SANITIZED;
  struct text text;
  struct output output;
  struct sink *sink = output_to_stream(&output, text_open(&text), "memory");
  if (sweep->experiment.counts_variables)
    write_added_variables(sink, sweep->original_environment);
  write_variable(sink, "ASAN_OPTIONS", sanitized ? getenv("ASAN_OPTIONS") : NULL);
  write_variable(sink, "LSAN_OPTIONS", sanitized || sweep->leaks ? getenv("LSAN_OPTIONS") : NULL);
  write_variable(sink, "LD_PRELOAD",
                 sweep->heap || sweep->leaks || sanitized || sweep->experiment.counts_variables
                     ? trials_preload()
                     : NULL);
  write_variable(sink, "INSTR_LEAKS", getenv("INSTR_LEAKS"));
  write_variable(sink, "INSTR_CALL_FAILURES", getenv("INSTR_CALL_FAILURES"));
  sink_flush(sink);
  sweep->variables = text_close(&text);
}

static void plan_hit(struct sweep *sweep, const struct traced_process *process, int64_t hit) {
  const struct attempt *last = sweep->planned ? &sweep->plan[sweep->planned - 1] : NULL;
  if (hit < sweep->range.first || hit > sweep->range.last ||
      (last && last->process == process && last->hit == hit))
    return;
  sweep->plan = make_room(sweep->plan, sweep->planned, sizeof *sweep->plan);
  sweep->plan[sweep->planned++] = (struct attempt){process, hit};
}

static int hit_order(const void *left, const void *right) {
  return COMPARE_NUMBERS(*(const int64_t *)left, *(const int64_t *)right);
}

static void plan_process(struct sweep *sweep, const struct traced_process *process) {
  sweep->total += process->hit_limit - process->first_hit;
  if (process->stack_hit_count && !(process->flags & TRACE_STACKS_LOST)) {
    qsort(process->stack_hits, process->stack_hit_count, sizeof(int64_t), hit_order);
    for (size_t i = 0; i < process->stack_hit_count; i++)
      plan_hit(sweep, process, process->stack_hits[i]);
  } else {
    for (int64_t hit = process->first_hit; hit < process->hit_limit && hit <= sweep->range.last;
         hit++)
      plan_hit(sweep, process, hit);
  }
}

/* Exits if there is nothing to try. */
static void make_plan(struct sweep *sweep, const char *spec) {
  int64_t limit = 0;
  for (size_t i = 0; i < sweep->clean.count; i++) {
    plan_process(sweep, &sweep->clean.processes[i]);
    limit =
        sweep->clean.processes[i].hit_limit > limit ? sweep->clean.processes[i].hit_limit : limit;
  }
  struct snapshot run;
  trial_load(sweep->trials, &run);
  /* A program that was linked with an earlier release leaves no trace. */
  static struct traced_process untraced = {.program = ""};
  if (spec && !limit && hits_seen(&run, spec)) {
    untraced.command = sweep->experiment.setup.command;
    untraced.hit_limit = limit = hits_seen(&run, spec);
    plan_process(sweep, &untraced);
  }
  if (!sweep->total && sweep->heap)
    explain_no_allocations(sweep);
  else if (!sweep->total)
    explain_no_hits(&sweep->experiment, &run);
  snapshot_free(&run);
  if (!sweep->total)
    exit(STATUS_TROUBLE);
  if (sweep->range.first >= limit)
    die("--range starts at %" PRId64 ", but the last hit is %" PRId64, sweep->range.first,
        limit - 1);
}

static void set_times(struct sweep *sweep, double clean_seconds) {
  double timeout = clean_seconds * timeout_factor * (double)sweep->jobs;
  if (sweep->experiment.setup.timeout == 0)
    sweep->experiment.setup.timeout = timeout > least_timeout ? timeout : least_timeout;
  double expected = clean_seconds * (double)sweep->planned / (double)sweep->jobs;
  if (expected > long_sweep)
    complain("%zu runs will take about %.0f minutes%s", sweep->planned, expected / 60 + 0.5,
             sweep->by_stack ? "" : "; --by-stack tries only the first and last hit of each stack");
}

static enum status run_sweep(struct sweep *sweep) {
  char *spec =
      sweep->heap ? NULL : hit_set_spec(&(struct hit_set){0}, sweep->experiment.counter, false);
  struct trace earlier;
  learn_clean_run(sweep, spec, &earlier);
  const struct trial *clean = sweep->trials;
  bool usable = clean->outcome.kind == OUTCOME_EXIT;
  if (!outcome_is_ok(clean->outcome)) {
    complain("with no hit skipped, the outcome is already '%s'%s",
             name_outcome(clean->outcome).text, usable ? "" : "; mend that first");
    trial_show_output(clean);
  }
  if (usable) {
    trace_choose_selectors(&sweep->clean, &earlier);
    warn_of_clean_run(sweep, &earlier);
    choose_replay_variables(sweep);
    make_plan(sweep, spec);
    set_times(sweep, clean->seconds);
    trial_discard(sweep->trials);
    sweep->experiment.setup.when_interrupted = report_interruption;
    run_trials(sweep);
  }
  trace_free(&earlier);
  free(spec);
  write_sweep_report(sweep);
  return !usable || sweep->crashes || sweep->leaky_runs ? STATUS_FOUND : STATUS_DONE;
}

/* By asking the loader, since loading it here would start it. */
static void check_leak_checker(void) {
  char *command =
      format_text("LD_PRELOAD=%s LD_TRACE_LOADED_OBJECTS=1 /bin/sh 2>&1 | grep -q '%s =>'",
                  leak_checker, leak_checker);
  if (system(command) != 0) // NOLINT: all of it is constant
    die("--leaks needs GCC's LeakSanitizer, %s; install liblsan0 (Fedora: liblsan)", leak_checker);
  free(command);
}

static void set_variables(const struct sweep *sweep) {
  if (sweep->leaks)
    check_leak_checker();
  /* AddressSanitizer would turn a crash into an orderly exit. */
  add_options("ASAN_OPTIONS", "abort_on_error=1", sweep->leaks ? "detect_leaks=1" : "");
  setenv("INSTR_LEAKS", sweep->leaks ? leak_checker : NO_VALUE, true);
  unsetenv("INSTR_TRACE_STACKS");
  setenv(sweep->heap ? "INSTR_HEAP_BREAK" : "INSTR_BREAK", NO_VALUE, true);
  char *failures = sweep->heap ? NULL : call_failures_for(sweep->experiment.counter);
  setenv(failures ? "INSTR_CALL_FAILURES" : "INSTR_HEAP", failures ? failures : "none", true);
  free(failures);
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
    else if (option == 'K')
      sweep->keep = optarg;
    else
      experiment_option(&sweep->experiment, option);
  }
  if (sweep->heap == (sweep->experiment.typed_counter != NULL))
    die("%s; usage: instr sweep --heap|--counter=NAME -- COMMAND...",
        sweep->heap ? "give only one of --heap and --counter" : "--counter is missing, or --heap");
  if (sweep->heap)
    sweep->experiment.typed_counter = "heap";
  experiment_finish_options(&sweep->experiment, argv, "sweep");
}

static enum status run(int argc, char **argv) {
  struct sweep *sweep = &the_sweep;
  read_options(sweep, argc, argv);
  size_t count = 0;
  while (environ[count])
    count++;
  sweep->original_environment =
      memcpy(allocate(count + 1, sizeof *environ), environ, count * sizeof *environ);
  struct stat status;
  if (sweep->keep && mkdir(sweep->keep, 0777) != 0 &&
      (errno != EEXIST || stat(sweep->keep, &status) != 0 || !S_ISDIR(status.st_mode)))
    die("cannot create the folder %s: %s", sweep->keep, strerror(errno));
  struct trial_setup *setup = &sweep->experiment.setup;
  setup->replaces_heap = sweep->heap;
  setup->inspects_hangs = setup->logs_reports = true;
  sweep->trials = allocate(sweep->jobs, sizeof *sweep->trials);
  sweep->trial_runs = allocate(sweep->jobs, sizeof *sweep->trial_runs);
  trials_prepare(setup, sweep->trials, sweep->jobs);
  set_variables(sweep);
  return run_sweep(sweep);
}

const struct subcommand sweep_subcommand = {
    "sweep", "fail each allocation or call in turn, and list the bugs",
    "usage: instr sweep --heap|--counter=NAME [OPTION...] -- COMMAND...\n"
    "\n"
    "Runs COMMAND once for each allocation, or each hit of a counter, in each of its\n"
    "processes, and fails that one. It prints each distinct crash, hang, leak and\n"
    "sanitizer's report once. --heap needs no rebuild. For --counter, build with\n"
    "-fplugin-arg-instr-gate-calls=NAME or gate=NAME. A call to libc fails as its\n"
    "manual says, and others return zero, unless return= or INSTR_RETURN is given.\n"
    "\n"
    "  --heap             fail every allocation, by whatever route\n" EXPERIMENT_HELP
    "  --leaks            find the blocks that a failure leaves unreachable\n"
    "  --by-stack         try only the first and last hit of each call stack\n"
    "  --keep=DIR         keep the output of one run for each finding\n"
    "  --persistent       fail all later hits too\n"
    "  --range=FIRST-LAST try only these hits\n"
    "  -j, --jobs=N       run N trials at once\n"
    "  --timeout=SECONDS  a longer run has hung (default: 20 clean runs, at least 5)\n"
    "\n"
    "The status is 1 if there is a finding. A non-zero exit is not one.\n"
    "\n"
    "example: instr sweep --heap --leaks --by-stack -- make check\n",
    run};
