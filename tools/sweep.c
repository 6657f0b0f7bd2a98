/* instr sweep */
#include "common/hash.h"
#include "experiment.h"
#include "hit_set.h"
#include "progress.h"
#include "report/report.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_JOBS = 1024, MOST_RANGES_SHOWN = 6 };

/* Without --timeout, a trial hangs if it takes this much longer than a clean run. */
static const double least_timeout = 5;
static const double timeout_factor = 20;

struct group {
  struct outcome_name outcome;
  bool crashed; /* or hung */
  bool hidden_crash;
  bool ok;
  struct watched_row site;
  int64_t *hits;
  size_t count;
};

struct sweep {
  struct experiment experiment;
  struct hit_range range;
  bool persistent;
  size_t jobs;

  struct trial *trials;
  int64_t *trial_hits;
  int64_t total;
  size_t unfinished_when_clean;
  int64_t done;
  int64_t crashes;
  struct arena arena;
  struct table groups;
};

static char *spec_failing(const struct sweep *sweep, int64_t hit) {
  struct hit_range failed = {hit, sweep->persistent ? HIT_UNLIMITED : hit};
  return hit_set_spec(&(struct hit_set){&failed, 1}, sweep->experiment.counter, false);
}

/* Those that the command started. The command's own end is known from its status. */
static size_t unfinished_descendants(const struct trial *trial, const struct snapshot *run) {
  size_t count = 0;
  for (size_t i = 0; i < run->processes.count; i++) {
    const struct process_row *row = run->processes.rows[i];
    count += !row->finished && row->pid != (uint64_t)trial->leader;
  }
  return count;
}

/* A script or a parent turns a crash into an exit status. What shows it is a process
   that did not finish, beyond those that leave by _exit or exec in a clean run. */
static bool crashed(const struct sweep *sweep, const struct trial *trial,
                    const struct snapshot *run) {
  return trial->outcome.kind != OUTCOME_EXIT ||
         unfinished_descendants(trial, run) > sweep->unfinished_when_clean;
}

static int group_key_order(const void *left, const void *right) {
  const struct group *a = left;
  const struct group *b = right;
  int order = strcmp(a->outcome.text, b->outcome.text);
  order = order ? order : strcmp(a->site.file, b->site.file);
  order = order ? order : COMPARE_NUMBERS(a->site.line, b->site.line);
  order = order ? order : strcmp(a->site.caller, b->site.caller);
  return order ? order : strcmp(a->site.function, b->site.function);
}

static void record(struct sweep *sweep, struct trial *trial, int64_t hit) {
  struct snapshot run;
  trial_load(trial, &run);
  struct group key = {.outcome = name_outcome(trial->outcome),
                      .ok = outcome_is_ok(trial->outcome),
                      .site = *find_sites(&run, hit).likeliest};
  uint64_t hash = hash_string(hash_string(key.site.line, key.site.file), key.outcome.text);
  struct group *group = table_find(&sweep->groups, hash, &key, group_key_order);
  if (!group) {
    key.site.function = arena_string(&sweep->arena, key.site.function);
    key.site.caller = arena_string(&sweep->arena, key.site.caller);
    key.site.file = arena_string(&sweep->arena, key.site.file);
    group = table_add(&sweep->groups, &sweep->arena, hash, &key, sizeof key);
  }
  group->hits = make_room(group->hits, group->count, sizeof *group->hits);
  group->hits[group->count++] = hit;
  bool is_crash = crashed(sweep, trial, &run);
  group->crashed |= is_crash;
  group->hidden_crash |= is_crash && trial->outcome.kind == OUTCOME_EXIT;
  sweep->crashes += is_crash;
  sweep->done++;
  snapshot_free(&run);
  trial_discard(trial);
}

static void start(struct sweep *sweep, struct trial *trial, int64_t hit) {
  char *spec = spec_failing(sweep, hit);
  char *watch = format_text("%s=%" PRId64, sweep->experiment.counter, hit);
  sweep->trial_hits[trial - sweep->trials] = hit;
  trial_start(trial, spec, watch);
  free(watch);
  free(spec);
}

static void run_trials(struct sweep *sweep) {
  int64_t next = sweep->range.first;
  int64_t planned = sweep->range.last - next + 1;
  for (size_t i = 0; i < sweep->jobs && next <= sweep->range.last; i++)
    start(sweep, &sweep->trials[i], next++);
  progress_show(0, (uint64_t)planned, "");
  for (struct trial *trial; (trial = trials_wait());) {
    record(sweep, trial, sweep->trial_hits[trial - sweep->trials]);
    char *note = format_text("runs, %" PRId64 " crashed or hung", sweep->crashes);
    progress_show((uint64_t)sweep->done, (uint64_t)planned, note);
    free(note);
    if (next <= sweep->range.last)
      start(sweep, trial, next++);
  }
  progress_clear();
}

/* Counts the hits. Returns false if the command crashes with no help. */
static bool run_clean(struct sweep *sweep) {
  struct trial *trial = &sweep->trials[0];
  char *spec = hit_set_spec(&(struct hit_set){0}, sweep->experiment.counter, false);
  trial_start(trial, spec, NULL);
  trials_wait();
  struct snapshot run;
  trial_load(trial, &run);
  sweep->total = hits_seen(&run, spec);
  sweep->unfinished_when_clean = unfinished_descendants(trial, &run);
  bool usable = trial->outcome.kind == OUTCOME_EXIT;
  if (!outcome_is_ok(trial->outcome)) {
    complain("with no hit skipped, the outcome is already '%s'%s",
             name_outcome(trial->outcome).text, usable ? "" : "; mend that first");
    trial_show_output(trial);
  }
  if (usable && !sweep->total) {
    explain_no_hits(&sweep->experiment, &run);
    exit(STATUS_TROUBLE);
  }
  double timeout = trial->seconds * timeout_factor * (double)sweep->jobs;
  if (sweep->experiment.setup.timeout == 0)
    sweep->experiment.setup.timeout = timeout > least_timeout ? timeout : least_timeout;
  snapshot_free(&run);
  trial_discard(trial);
  free(spec);
  return usable;
}

static int hit_order(const void *left, const void *right) {
  return COMPARE_NUMBERS(*(const int64_t *)left, *(const int64_t *)right);
}

/* The worst first. */
static int group_rank_order(const void *left, const void *right) {
  const struct group *a = left;
  const struct group *b = right;
  int order = COMPARE_NUMBERS(a->ok - 2 * a->crashed, b->ok - 2 * b->crashed);
  return order ? order : hit_order(a->hits, b->hits);
}

static void write_json_group(struct sink *sink, const struct sweep *sweep,
                             const struct group *group) {
  char *site = describe_site(&group->site, false);
  char *spec = spec_failing(sweep, group->hits[0]);
  char *counters = full_counter_setting(spec);
  sink_text(sink, "{\"outcome\": ");
  json_write_string(sink, group->outcome.text);
  sink_text(sink, ", \"site\": ");
  json_write_string(sink, site);
  sink_text(sink, ", \"hits\": [");
  for (size_t i = 0; i < group->count; i++) {
    sink_text(sink, i ? ", " : "");
    sink_signed(sink, group->hits[i]);
  }
  sink_text(sink, "], \"spec\": ");
  json_write_string(sink, counters);
  sink_text(sink, "}");
  free(counters);
  free(spec);
  free(site);
}

static void write_json(struct sink *sink, const struct sweep *sweep) {
  sink_text(sink, "{\"counter\": ");
  json_write_string(sink, sweep->experiment.typed_counter);
  sink_text(sink, ", \"total\": ");
  sink_signed(sink, sweep->total);
  sink_text(sink, ", \"groups\": [");
  for (size_t i = 0; i < sweep->groups.count; i++) {
    sink_text(sink, i ? ",\n  " : "\n  ");
    write_json_group(sink, sweep, sweep->groups.rows[i]);
  }
  sink_text(sink, "]}\n");
}

static void write_hits(FILE *out, const struct group *group) {
  struct hit_set set = {0};
  for (size_t i = 0; i < group->count; i++)
    hit_set_append(&set, group->hits[i], group->hits[i]);
  for (size_t i = 0; i < set.count && i < MOST_RANGES_SHOWN; i++) {
    fprintf(out, "%s%" PRId64, i ? ", " : "", set.ranges[i].first);
    if (set.ranges[i].last > set.ranges[i].first)
      fprintf(out, "-%" PRId64, set.ranges[i].last);
  }
  fputs(set.count > MOST_RANGES_SHOWN ? ", ..." : "", out);
  hit_set_free(&set);
}

static void write_text_group(struct sink *sink, const struct sweep *sweep,
                             const struct group *group) {
  char *site = describe_site(&group->site, true);
  struct text line;
  FILE *out = text_open(&line);
  fprintf(out, "%6zu  %-8s  %s (hit%s ", group->count, group->outcome.text, site,
          group->count == 1 ? "" : "s");
  write_hits(out, group);
  fputs(group->hidden_crash ? "); a process that it started did not finish" : ")", out);
  char *text = text_close(&line);
  sink_printable(sink, text);
  sink_text(sink, "\n");
  if (!group->ok || group->crashed) {
    char *spec = spec_failing(sweep, group->hits[0]);
    sink_text(sink, "          ");
    write_replay(sink, &sweep->experiment, spec, NULL, false);
    free(spec);
  }
  free(text);
  free(site);
}

static void write_text(struct sink *sink, const struct sweep *sweep) {
  sink_text(sink, "  runs  outcome   site of the failed call\n");
  for (size_t i = 0; i < sweep->groups.count; i++)
    write_text_group(sink, sweep, sweep->groups.rows[i]);
  char *summary = format_text(
      "Failed %" PRId64 " of %" PRId64 " hits of %s in turn: %" PRId64 " crashed or hung.",
      sweep->done, sweep->total, sweep->experiment.typed_counter, sweep->crashes);
  sink_text(sink, "\n");
  sink_printable(sink, summary);
  sink_text(sink, "\n");
  free(summary);
}

static enum status run_sweep(struct sweep *sweep) {
  if (!run_clean(sweep))
    return STATUS_FOUND;
  if (sweep->range.first >= sweep->total)
    die("--range starts at %" PRId64 ", but the last hit is %" PRId64, sweep->range.first,
        sweep->total - 1);
  if (sweep->range.last >= sweep->total)
    sweep->range.last = sweep->total - 1;
  run_trials(sweep);
  for (size_t i = 0; i < sweep->groups.count; i++) {
    struct group *group = sweep->groups.rows[i];
    qsort(group->hits, group->count, sizeof *group->hits, hit_order);
  }
  sort_rows(sweep->groups.rows, sweep->groups.count, group_rank_order);
  struct output output;
  (sweep->experiment.as_json ? write_json : write_text)(output_open(&output, NULL), sweep);
  output_close(&output);
  return sweep->crashes ? STATUS_FOUND : STATUS_DONE;
}

static struct hit_range range_option(const char *value) {
  struct hit_range range;
  struct parse_error error;
  if (!hit_range_parse(&range, span_of(value), &error))
    die("bad --range '%s': %s; write FIRST-LAST, FIRST- or one hit", value, error.message);
  return range;
}

static enum status run(int argc, char **argv) {
  static const struct option options[] = {EXPERIMENT_OPTIONS,
                                          {"jobs", required_argument, NULL, 'j'},
                                          {"range", required_argument, NULL, 'r'},
                                          {"persistent", no_argument, NULL, 'P'},
                                          {0}};
  static struct sweep sweep = {.range = {0, HIT_UNLIMITED}, .jobs = 1};
  for (int option; (option = next_option(argc, argv, "+:hj:", options, &sweep_subcommand)) != -1;) {
    if (option == 'j')
      sweep.jobs = (size_t)number_option("-j", optarg, 1, MOST_JOBS);
    else if (option == 'r')
      sweep.range = range_option(optarg);
    else if (option == 'P')
      sweep.persistent = true;
    else
      experiment_option(&sweep.experiment, option);
  }
  experiment_finish_options(&sweep.experiment, argv, "sweep");
  /* AddressSanitizer would turn a crash into an orderly exit. */
  const char *sanitizer = getenv("ASAN_OPTIONS");
  char *aborting = format_text("abort_on_error=1:%s", sanitizer ? sanitizer : "");
  setenv("ASAN_OPTIONS", aborting, true);
  free(aborting);
  sweep.trials = allocate(sweep.jobs, sizeof *sweep.trials);
  sweep.trial_hits = allocate(sweep.jobs, sizeof *sweep.trial_hits);
  trials_prepare(&sweep.experiment.setup, sweep.trials, sweep.jobs);
  return run_sweep(&sweep);
}

const struct subcommand sweep_subcommand = {
    "sweep", "fail each call in turn, and group what happens",
    "usage: instr sweep --counter=NAME [OPTION...] -- COMMAND...\n"
    "\n"
    "Runs COMMAND once for each hit of a counter, skipping that hit, and groups the\n"
    "outcomes by the site of the failed call. Build the program with\n"
    "-fplugin-arg-instr-gate-calls=NAME or gate=NAME. A skipped call returns zero,\n"
    "unless return= or INSTR_RETURN gives another value.\n"
    "\n" EXPERIMENT_HELP "  --persistent       fail all later hits too\n"
    "  --range=FIRST-LAST try only these hits\n"
    "  -j, --jobs=N       run N trials at once\n"
    "  --timeout=SECONDS  a longer run has hung (default: 20 clean runs, at least 5)\n"
    "\n"
    "The status is 1 if any run crashed or hung. A non-zero exit is not a crash.\n"
    "\n"
    "example: instr sweep --counter=malloc,realloc -j4 -- ./convert in.png out.png\n",
    run};
