/* instr diff */
#include "load/load.h"
#include "changes.h"
#include "report/doubts.h"
#include "load/metrics.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct request {
  bool as_json;
  const char *path;
  struct words metrics; /* the value of each --metric */
  struct page_request page;
  struct filter filter;
  struct limit limit;
  bool allows_incomplete;
  bool sorts_by_growth;
  char **paths; /* the old runs', and then the new one's */
  size_t path_count;
};

static void read_percent(struct limit *limit, const char *text) {
  char *end;
  limit->text = text;
  limit->percent = strtold(text, &end);
  bool is_decimal = end > text && end == text + strspn(text, "0123456789.");
  if (!is_decimal || (*end && strcmp(end, "%") != 0))
    die("--fail-above needs a percentage, such as 5 or 0.5, not '%s'", text);
}

static void read_options(struct request *request, int argc, char **argv) {
  static const struct option options[] = {{"fail-above", required_argument, NULL, 'a'},
                                          {"min-calls", required_argument, NULL, 'm'},
                                          {"allow-incomplete", no_argument, NULL, 'i'},
                                          {"metric", required_argument, NULL, 'M'},
                                          {"sort", required_argument, NULL, 's'},
                                          {"format", required_argument, NULL, 'f'},
                                          {"output", required_argument, NULL, 'o'},
                                          FILTER_OPTIONS,
                                          PAGE_OPTIONS,
                                          HELP_OPTION,
                                          {0}};
  for (int option; (option = next_option(argc, argv, ":ho:", options, &diff_subcommand)) != -1;) {
    if (option >= OPTION_TOP)
      read_page_option(&request->page, option, optarg);
    else if (option >= OPTION_FILTER)
      filter_add(&request->filter, option - OPTION_FILTER, optarg);
    else if (option == 'a')
      read_percent(&request->limit, optarg);
    else if (option == 'm')
      request->limit.least_growth = positive_number("--min-calls", optarg);
    else if (option == 'i')
      request->allows_incomplete = true;
    else if (option == 'M')
      words_add(&request->metrics, optarg);
    else if (option == 's')
      request->sorts_by_growth = choose("sort key", optarg, "change, growth");
    else if (option == 'f')
      request->as_json = is_json_format(optarg);
    else
      request->path = optarg;
  }
  if (argc - optind < 2)
    die("diff needs at least two runs, OLD and NEW; see 'instr diff --help'");
  request->paths = argv + optind;
  request->path_count = (size_t)(argc - optind);
}

static bool load_side(const struct request *request, struct snapshot *snapshot, char **path) {
  bool all_read =
      request->limit.text ? load_whole_runs(snapshot, path, 1) : load_run(snapshot, *path);
  snapshot_finish(snapshot);
  return all_read;
}

/* A wildcard for the old runs easily takes in the new one. Every row that changed would then differ
   among the old runs, and be excused as unstable. Returns that old run's path, or NULL. */
static const char *new_run_among_old(const struct comparison *comparison) {
  struct stat new_run;
  if (comparison->old_count == 1 || stat(comparison->paths[comparison->old_count], &new_run) != 0)
    return NULL;
  for (size_t r = 0; r < comparison->old_count; r++) {
    struct stat old_run;
    if (stat(comparison->paths[r], &old_run) == 0 && old_run.st_dev == new_run.st_dev &&
        old_run.st_ino == new_run.st_ino)
      return comparison->paths[r];
  }
  return NULL;
}

/* Names on stderr whatever makes the runs poor evidence. Returns one reason why a check can give no
   verdict, or NULL. */
static const char *weigh_evidence(const struct request *request, struct comparison *comparison,
                                  struct arena *arena) {
  const char *reason = NULL;
  size_t *cut_short = arena_allocate(arena, request->path_count * sizeof *cut_short);
  comparison->endings = count_endings(comparison, cut_short);
  /* The old runs are repeats, so the first speaks for them all. */
  warn_of_unmatched_patterns(comparison->runs[0], "instr: old run: ");
  warn_of_unmatched_patterns(new_run_of(comparison), "instr: new run: ");
  for (size_t r = 0; r < request->path_count; r++) {
    if (!cut_short[r])
      continue;
    const char *doubt =
        arena_format(arena, "%s: %zu of its processes did not finish or lost counts",
                     request->paths[r], cut_short[r]);
    complain("%s, so its counts may be low; 'instr report' names them", doubt);
    reason = request->allows_incomplete ? NULL : doubt;
  }
  const char *twice = new_run_among_old(comparison);
  if (twice)
    reason = arena_format(arena,
                          "the old run %s is the new run, so all that changed looks unstable; "
                          "leave it out of the old runs",
                          twice);
  const char *missed = filter_warn(&request->filter);
  if (missed)
    reason = arena_format(arena, "'%s' matches nothing in %s run", missed,
                          comparison->old_count > 1 ? "any" : "either");
  return reason ? reason : why_nothing_compared(comparison, arena);
}

static bool has_overhead_left(const struct table *scopes) {
  for (size_t i = 0; i < scopes->count; i++)
    if (((const struct scope_row *)scopes->rows[i])->overhead_left)
      return true;
  return false;
}

static void put_overhead_back(const struct table *scopes) {
  for (size_t i = 0; i < scopes->count; i++) {
    struct scope_row *row = scopes->rows[i];
    row->flat = raw_flat(row);
    row->overhead_left = all_overhead(row);
    row->overhead = 0;
  }
}

/* If one run has the cost of measuring left in its times, all get theirs back. */
static void align_overheads(const struct snapshot *const *runs) {
  bool any_left = false;
  for (size_t r = 0; runs[r]; r++)
    any_left |= has_overhead_left(&runs[r]->scopes);
  for (size_t r = 0; any_left && runs[r]; r++)
    put_overhead_back(&runs[r]->scopes);
}

/* If the runs' clocks differ, this says so on stderr, and exits if --metric names time. */
static bool clocks_differ(const struct comparison *comparison) {
  const char *first = "";
  for (size_t r = 0; shows_metric(&comparison->metrics, "time") && comparison->runs[r]; r++) {
    const char *clock = clock_of_run(&comparison->runs[r]->scopes);
    if (*first && *clock && (strcmp(first, clock) != 0 || strcmp(first, SEVERAL_CLOCKS) == 0)) {
      (comparison->metrics.count ? die : complain)(
          "times are not compared, since the old run has %s time and %s %s time; give both the "
          "same INSTR_CLOCK",
          first, r == comparison->old_count ? "the new one" : comparison->paths[r], clock);
      return true;
    }
    first = *first ? first : clock;
  }
  return false;
}

static enum status compare(const struct request *request, const struct snapshot *const *runs) {
  struct arena scratch = {0};
  struct comparison comparison = {
      .runs = runs,
      .paths = request->paths,
      .old_count = request->path_count - 1,
      .limit = request->limit,
      .metrics = choose_metrics(&request->metrics, request->limit.text, runs, &scratch),
      .sorts_by_growth = request->sorts_by_growth};
  align_overheads(runs);
  comparison.clocks_differ = clocks_differ(&comparison);
  compare_runs(&comparison, &request->filter);
  const char *doubt = weigh_evidence(request, &comparison, &scratch);
  comparison.no_verdict = request->limit.text ? doubt : NULL;
  struct output output;
  struct sink *sink = output_open(&output, request->path);
  if (request->as_json)
    write_changes_json(sink, &comparison, request->page.top);
  else
    write_page(&output, &request->page, (struct text_options){0}, write_changes, &comparison);
  output_close(&output);
  if (comparison.no_verdict)
    complain("--fail-above has no verdict: %s", comparison.no_verdict);
  enum status status = comparison.no_verdict           ? STATUS_TROUBLE
                       : comparison_fails(&comparison) ? STATUS_FOUND
                                                       : STATUS_DONE;
  arena_free(&scratch);
  comparison_free(&comparison);
  return status;
}

static enum status run(int argc, char **argv) {
  struct request request = {0};
  read_options(&request, argc, argv);
  struct snapshot *snapshots = allocate(request.path_count, sizeof *snapshots);
  const struct snapshot **runs = allocate(request.path_count + 1, sizeof *runs);
  bool all_read = true;
  for (size_t r = 0; r < request.path_count; r++) {
    all_read &= load_side(&request, &snapshots[r], &request.paths[r]);
    runs[r] = &snapshots[r];
  }
  if (all_read)
    filter_prepare(&request.filter, runs);
  enum status status = all_read ? compare(&request, runs) : STATUS_TROUBLE;
  for (size_t r = 0; r < request.path_count; r++)
    snapshot_free(&snapshots[r]);
  free(runs);
  free(snapshots);
  free(request.metrics.items);
  filter_free(&request.filter);
  return status;
}

const struct subcommand diff_subcommand = {
    "diff", "compare runs, or fail if calls, loops or memory have grown",
    "usage: instr diff OLD... NEW [--fail-above=PERCENT] [OPTION...]\n"
    "\n"
    "Shows what changed, is new or has vanished between run folders or JSON reports.\n"
    "Functions and loops match even if their lines or the build folder differ.\n"
    "Several OLD are repeats of one workload. A row that differs among them is listed\n"
    "as unstable, and cannot fail the check.\n"
    "Times have the cost of measuring taken out. On a busy machine, record every run\n"
    "with INSTR_CLOCK=cpu.\n"
    "\n"
    "  --fail-above=PERCENT    exit with 1 if any row that is checked, or their\n"
    "                          total, grew by more; inexact counts are left out\n"
    "  --metric=LIST           calls (the default), loops, memory, statistics or\n"
    "                          events: what to check, with commas between. Only the\n"
    "                          scopes of the metrics in LIST are shown, so it may\n"
    "                          also name time or a metric of your own.\n"
    "  --min-calls=N           growth of fewer than N calls, iterations, bytes or\n"
    "                          other units never fails\n"
    "  --allow-incomplete      give a verdict even if processes died or lost counts\n"
    "  --sort=KEY              change (the default) or growth: the ratio of new to\n"
    "                          old, which finds what is quadratic in the input\n"
    "  --format=FORMAT         text (the default) or json\n"
    "  -o, --output=FILE       write there instead of to stdout\n" FILTER_HELP PAGE_HELP "\n"
    "A check has no verdict, and exits with 2, if a run was cut short or a metric has\n"
    "nothing to compare.\n"
    "\n"
    "examples:\n"
    "  instr diff baseline.json instr.out/latest --fail-above=2\n"
    "  instr diff old1 old2 old3 new --fail-above=2 --metric=calls,loops,memory\n"
    "  instr diff small-input large-input --sort=growth\n",
    run};
