/* instr sweep: its options, and its steps in order. */
#include "sweep.h"

#include "base/paths.h"
#include "base/keyed.h"
#include "shared/render/report.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { MOST_JOBS = 1024 };

/* It is all one sweep, and Ctrl-C must reach it. */
static struct sweep the_sweep = {.range = {0, HIT_UNLIMITED}, .jobs = 1};

/* Returns the status. */
static enum status report(struct sweep *sweep) {
  struct results *results = &sweep->results;
  for (int64_t i = 0; i < results->planned; i++) {
    const struct attempt *attempt = &sweep->plan[sweep->order[i]];
    keyed_add(&results->planned_sites, attempt->place->site_id, &results->arena);
    if (!attempt->is_done || attempt->missing)
      keyed_add(&results->open_sites, attempt->place->site_id, &results->arena);
  }
  warn_of_bystanders(sweep);
  list_left_files(sweep);
  results_finish(results);
  name_kept_outputs(sweep);
  struct output output;
  write_results(output_open(&output, NULL), results, sweep->format);
  output_close(&output);
  return status_of_sweep(results);
}

static void report_interruption(void) {
  struct results *results = &the_sweep.results;
  results->interrupted = true;
  add_untested(results, "the sweep was interrupted", results->command,
               results->planned - results->runs);
  report(&the_sweep);
}

static void undo_trial(const struct trial *trial) { restore_files(&the_sweep, &trial->trace); }

static bool hangs_in_known_way(const struct trial *trial) {
  return is_known_hang(&the_sweep, trial);
}

/* Whether the hits may be missing only because of something that can be mended for another sweep.
 */
static bool may_have_missed_hits(const struct sweep *sweep) {
  for (size_t i = 0; i < sweep->results.remarks.count; i++) {
    const struct remark *remark = sweep->results.remarks.rows[i];
    if (remark->leaves_untested && !remark->is_beyond_reach)
      return true;
  }
  return false;
}

static const char *mode_of(const struct sweep *sweep) {
  return uses_gates(sweep) ? "--counter="
         : !sweep->io      ? "--heap"
         : sweep->heap     ? "--heap --io"
                           : "--io";
}

static _Noreturn void explain_nothing_to_fail(const struct sweep *sweep) {
  for (size_t i = 0; i < sweep->results.remarks.count; i++)
    complain("%s", ((const struct remark *)sweep->results.remarks.rows[i])->text);
  bool has_entered = false;
  for (size_t i = 0; i < sweep->clean->trace.count; i++)
    has_entered |= sweep->clean->trace.processes[i]->flags & PROCESS_NUMBERS_HITS;
  bool has_others = false;
  for (size_t i = 0; i < sweep->clean->trace.count; i++)
    has_others |= sweep->clean->trace.processes[i]->foreign_hits;
  if (sweep->within.typed && has_others) {
    complain("no call has code of '%s' on its stack; --within names source files and folders, "
             "which need -g, or shared libraries",
             sweep->within.typed);
  } else if (uses_gates(sweep)) {
    struct snapshot run;
    trial_load(sweep->trials, &run);
    explain_no_hits(&sweep->experiment, &run,
                    hit_set_spec(&(struct hit_set){0}, sweep->experiment.counter, false));
  } else if (has_entered) {
    complain("the command made no %s that %s can fail", sweep->io ? "call" : "allocation",
             mode_of(sweep));
  } else if (!sweep->experiment.settings.variables[VARIABLE_PROGRAM]) {
    complain("%s entered no program; it leaves the system's out, unless --program names them",
             mode_of(sweep));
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

static void list_processes(struct sweep *sweep) {
  struct results *results = &sweep->results;
  for (size_t i = 0; i < sweep->clean->trace.count; i++) {
    const struct traced_process *process = sweep->clean->trace.processes[i];
    struct part_member *member =
        sweep->parts.members ? &sweep->parts.members[i] : &(struct part_member){0};
    if (!own_hits(process))
      continue;
    member->row = (int64_t)results->process_count;
    results->processes =
        make_room(results->processes, results->process_count, sizeof *results->processes);
    results->processes[results->process_count++] =
        (struct swept_process){process->program, process->command, own_hits(process),
                               member->part ? member->part->why_not_alone : NULL};
  }
}

static void find_project_of_plan(struct sweep *sweep) {
  struct table seen = {0};
  struct words files = {0};
  for (size_t i = 0; i < sweep->planned; i++) {
    const char *file = sweep->plan[i].place->file;
    if (*file && keyed_add(&seen, hash_string(0, file), &sweep->arena))
      words_add(&files, file);
  }
  sweep->results.project =
      sweep->source_root ? sweep->source_root : choose_project(files, &sweep->arena);
  free(files.items);
}

static void warn_of_unmatched_patterns(struct sweep *sweep) {
  for (size_t i = 0; i < sweep->within.count; i++)
    if (!sweep->within.items[i].has_matched)
      warn(sweep, ARENA_JOIN(&sweep->arena, "no call has code of --within='",
                             sweep->within.items[i].pattern.text, "' on its stack"));
}

static enum status run_sweep(struct sweep *sweep) {
  struct results *results = &sweep->results;
  keep_files(sweep, NULL);
  bool is_usable = learn_clean_runs(sweep);
  if (is_usable) {
    if (sweep->check.command)
      check_clean_run(sweep);
    find_parts(sweep);
    make_plan(sweep);
    if (!results->total && !may_have_missed_hits(sweep))
      explain_nothing_to_fail(sweep);
    if (results->total)
      check_range(sweep);
    warn_of_unmatched_patterns(sweep);
  }
  list_processes(sweep);
  find_project_of_plan(sweep);
  sweep->experiment.setup.when_interrupted = report_interruption;
  if (results->planned) {
    run_trials(sweep);
    check_state(sweep);
  }
  results->clean_run_fails = !is_usable && !sweep->clean->trace.losses;
  if (results->clean_run_fails)
    leave_untested(sweep, "nothing was failed, since the clean run crashes or hangs",
                   results->command, 0);
  if ((results->crashes || results->wrong_runs || results->leaky_runs) &&
      sweep->experiment.settings.counts_variables && !sweep->unlike_count)
    warn(sweep, "the hits may depend on the environment, so replay from this shell");
  return report(sweep);
}

/* Options */

static void shard_option(struct sweep *sweep, const char *value) {
  struct span number = {value, strchrnul(value, '/')};
  struct parse_error error;
  if (!*number.end || !span_to_integer(number, &sweep->shard, &error) ||
      !span_to_integer(span_of(number.end + 1), &sweep->shard_count, &error) || sweep->shard < 1 ||
      sweep->shard > sweep->shard_count || sweep->shard_count > MOST_SHARDS)
    die("bad --shard '%s'; write I/N, where I is from 1 to N, and N is at most %d", value,
        MOST_SHARDS);
}

static struct hit_range range_option(const char *value) {
  struct hit_range range;
  struct parse_error error;
  if (!hit_range_parse(&range, span_of(value), &error))
    die("bad --range '%s': %s; write FIRST-LAST, FIRST- or one hit", value, error.message);
  return range;
}

static void take_value(struct sweep *sweep, int option, const char **baseline) {
  if (option == 'j')
    sweep->jobs = (size_t)number_option("-j", optarg, 1, MOST_JOBS);
  else if (option == 'r')
    sweep->range = range_option(optarg);
  else if (option == 'R')
    sweep->reset = optarg;
  else if (option == 'C' && (sweep->check.command || is_blank_text(optarg)))
    die("give --check once, with a shell command; && joins several");
  else if (option == 'C')
    sweep->check.command = optarg;
  else if (option == 'K')
    sweep->keep = optarg;
  else if (option == 'f')
    sweep->format = choose("format", optarg, RESULTS_FORMATS);
  else if (option == 'w')
    within_add(&sweep->within, optarg);
  else if (option == 'N')
    sweep->most_runs = (size_t)number_option("--max-runs", optarg, 1, INT32_MAX);
  else if (option == 'T')
    sweep->most_seconds = positive_real("--max-time", optarg, "s");
  else if (option == 'b' && *baseline)
    die("give --baseline once");
  else if (option == 'b')
    *baseline = optarg;
  else if (option == 's')
    shard_option(sweep, optarg);
  else if (option == 'o' && !(sweep->source_root = realpath(optarg, NULL)))
    die("cannot find --source-root %s: %s", optarg, strerror(errno));
  else
    experiment_option(&sweep->experiment, option);
}

/* Two sweeps with the same one look for the same bugs. */
static const char *describe_scope(struct sweep *sweep) {
  const char *program = sweep->experiment.settings.variables[VARIABLE_PROGRAM];
  struct text text;
  FILE *out = text_open(&text);
  fprintf(out, "%s%s%s%s%s", mode_of(sweep),
          uses_gates(sweep) ? sweep->experiment.typed_counter : "", sweep->leaks ? " --leaks" : "",
          sweep->by_stack ? " --by-stack" : "", sweep->persistent ? " --persistent" : "");
  if (sweep->range.first || sweep->range.last != HIT_UNLIMITED)
    fprintf(out, " --range=%" PRId64 "-%" PRId64, sweep->range.first, sweep->range.last);
  if (program)
    fprintf(out, " --program=%s", program);
  /* The command may hold a secret, or a folder's name. */
  fputs(sweep->check.command ? " --check" : "", out);
  for (size_t i = 0; i < sweep->within.count; i++)
    fprintf(out, " --within=%s", path_below(sweep->within.items[i].pattern.text, current_folder()));
  return text_close(&text);
}

static void start_results(struct sweep *sweep, const char *baseline) {
  struct results *results = &sweep->results;
  *results = (struct results){sweep->experiment.typed_counter,
                              sweep->heap,
                              sweep->io,
                              sweep->leaks,
                              sweep->by_stack,
                              describe_scope(sweep),
                              sweep->experiment.settings.command,
                              .shard_count = sweep->shard_count};
  if (sweep->shard)
    keyed_add(&results->shards, (uint64_t)sweep->shard, &results->arena);
  if (baseline)
    results_load_baseline(results, baseline);
}

static void read_options(struct sweep *sweep, int argc, char **argv) {
  static const struct option options[] = {EXPERIMENT_OPTIONS,
                                          {"jobs", required_argument, NULL, 'j'},
                                          {"range", required_argument, NULL, 'r'},
                                          {"keep", required_argument, NULL, 'K'},
                                          {"persistent", no_argument, NULL, 'P'},
                                          {"heap", no_argument, NULL, 'H'},
                                          {"io", no_argument, NULL, 'I'},
                                          {"check", required_argument, NULL, 'C'},
                                          {"by-stack", no_argument, NULL, 'S'},
                                          {"leaks", no_argument, NULL, 'L'},
                                          {"reset", required_argument, NULL, 'R'},
                                          {"within", required_argument, NULL, 'w'},
                                          {"max-runs", required_argument, NULL, 'N'},
                                          {"max-time", required_argument, NULL, 'T'},
                                          {"baseline", required_argument, NULL, 'b'},
                                          {"shard", required_argument, NULL, 's'},
                                          {"source-root", required_argument, NULL, 'o'},
                                          {0}};
  const char *baseline = NULL;
  for (int option; (option = next_option(argc, argv, "+:hj:", options, &sweep_subcommand)) != -1;) {
    sweep->persistent |= option == 'P';
    sweep->heap |= option == 'H';
    sweep->io |= option == 'I';
    sweep->by_stack |= option == 'S';
    sweep->leaks |= option == 'L';
    take_value(sweep, option, &baseline);
  }
  if (uses_gates(sweep) != (sweep->experiment.typed_counter != NULL))
    die("%s; usage: instr sweep --heap|--io|--counter=NAME -- COMMAND...",
        uses_gates(sweep) ? "--counter is missing, or --heap or --io"
        : sweep->heap     ? "give only one of --heap and --counter"
                          : "give only one of --io and --counter");
  if ((sweep->reset || sweep->check.command) && sweep->jobs > 1) {
    complain(sweep->reset
                 ? "--reset would disturb the trials that are running, so they run one at a time"
                 : "--check must see what one trial has left, so they run one at a time");
    sweep->jobs = 1;
  }
  if (!uses_gates(sweep))
    sweep->experiment.typed_counter = !sweep->io ? "heap" : sweep->heap ? "heap,io" : "io";
  experiment_finish_options(&sweep->experiment, argv, "sweep --heap|--io|--counter=NAME");
  start_results(sweep, baseline);
}

/* The value of INSTR_CALL_FAILURES for the functions that a counter names, or NULL. */
static const char *call_failures_for(const char *counter) {
  struct arena scratch = {0};
  struct pattern pattern;
  struct parse_error error;
  if (!pattern_parse(&pattern, span_of(counter), &scratch, &error))
    die("bad --counter '%s': %s", counter, error.message);
  struct text text;
  FILE *out = text_open(&text);
  const struct call_failure *failure;
  for (size_t i = 0; (failure = call_failure_at(i)); i++) {
    struct span list = span_of(failure->functions);
    for (struct span item; span_next_item(&list, &item);) {
      const char *name = arena_copy(&scratch, item.begin, span_length(item));
      if (pattern_matches(&pattern, name) ||
          pattern_matches(&pattern, ARENA_JOIN(&scratch, "std::", name)))
        fprintf(out, "%s%s:%d%s%s", ftell(out) ? "," : "", name, failure->value,
                failure->error ? ":" : "", failure->error ? strerrorname_np(failure->error) : "");
    }
  }
  arena_free(&scratch);
  return *text_close(&text) ? text.string : NULL;
}

static enum status run(int argc, char **argv) {
  struct sweep *sweep = &the_sweep;
  if (argc == 2 && strcmp(argv[1], SHOW_JOURNAL_OPTION) == 0) {
    show_journal();
    return STATUS_DONE;
  }
  sweep->started = seconds_now();
  read_options(sweep, argc, argv);
  struct stat status;
  if (sweep->keep && mkdir(sweep->keep, 0777) != 0 &&
      (errno != EEXIST || stat(sweep->keep, &status) != 0 || !S_ISDIR(status.st_mode)))
    die("cannot create the folder %s: %s", sweep->keep, strerror(errno));
  struct experiment *experiment = &sweep->experiment;
  const char **variables = experiment->settings.variables;
  experiment->settings.library = HEAP_LIBRARY;
  variables[VARIABLE_LEAKS] = sweep->leaks ? "1" : NULL;
  if (uses_gates(sweep)) {
    variables[VARIABLE_TRACED] = experiment->counter;
    variables[VARIABLE_CALL_FAILURES] = call_failures_for(experiment->counter);
  }
  experiment->setup.when_cut_short = undo_trial;
  experiment->setup.is_known_hang = hangs_in_known_way;
  size_t count = sweep->jobs + (sweep->check.command != NULL);
  sweep->trials = allocate(count, sizeof *sweep->trials);
  trials_prepare(&experiment->setup, sweep->trials, count);
  return run_sweep(sweep);
}

const struct subcommand sweep_subcommand = {
    "sweep", "fail each allocation or call in turn, and list the bugs",
    "usage: instr sweep --heap|--io|--counter=NAME [OPTION...] -- COMMAND...\n"
    "\n"
    "Runs COMMAND once for each allocation, I/O call or hit of a counter, in each of\n"
    "its processes, and fails that one. It prints each distinct crash, hang, bad free,\n"
    "leak, sanitizer's report, ignored error and wrong output once. New code comes\n"
    "first, and a test that needs nothing else of COMMAND is run alone. --heap and --io\n"
    "need no rebuild, and can be given together. For --counter, use\n"
    "-fplugin-arg-instr-gate-calls=NAME or gate=NAME. A call to libc fails as its\n"
    "manual says, and others return zero, unless return= or INSTR_RETURN is given.\n"
    "\n"
    "  --heap             fail every allocation, by whatever route\n"
    "  --io               fail every call on a file, a descriptor or a stream\n" EXPERIMENT_HELP
    "  --format=FORMAT    text (the default), json or sarif\n"
    "  --leaks            find the blocks and descriptors that a failure leaks\n"
    "  --check=COMMAND    a shell command that judges what each trial has left\n"
    "  --within=PATTERN   fail only calls under these source files or libraries\n"
    "  --by-stack         try only the first and last hit of each call stack\n"
    "  --max-time=SECONDS stop after this long, and say how much was covered\n"
    "  --max-runs=N       the same, after N calls\n"
    "  --baseline=FILE    accept the findings of this earlier sweep's JSON\n"
    "  --shard=I/N        do the Ith of N parts, for instr merge to join\n"
    "  --source-root=DIR  the folder that SARIF's paths start from\n"
    "  --keep=DIR         keep the output of one run for each finding\n"
    "  --persistent       fail all later hits too\n"
    "  --range=FIRST-LAST try only these hits\n"
    "  --reset=COMMAND    a shell command to run before every run\n"
    "  -j, --jobs=N       run N trials at once, unless they write the same file\n"
    "  --timeout=SECONDS  a longer run has hung (default: 20 clean runs, at least 5)\n"
    "\n"
    "The status is 1 if there is a new finding. A non-zero exit is not one. With none,\n"
    "it is 0 only if every call asked for was seen to be tested, and otherwise 3.\n"
    "\n"
    "example: instr sweep --heap --leaks --by-stack --within=src -- make check\n",
    run};
