/* instr diff */
#include "load/load.h"
#include "changes.h"
#include "report/doubts.h"
#include "load/metrics.h"

#include <stdlib.h>
#include <string.h>

struct request {
  bool as_json;
  const char *path;
  const char *metric;
  struct page_request page;
  struct filter filter;
  struct limit limit;
  bool allows_incomplete;
  char **paths; /* the old run's, and the new one's */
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
      request->metric = optarg;
    else if (option == 'f')
      request->as_json = is_json_format(optarg);
    else
      request->path = optarg;
  }
  if (argc - optind != 2)
    die("diff needs two runs, OLD and NEW; see 'instr diff --help'");
  request->paths = argv + optind;
}

static bool load_side(const struct request *request, struct snapshot *snapshot, char **path) {
  bool all_read =
      request->limit.text ? load_whole_runs(snapshot, path, 1) : load_run(snapshot, *path);
  snapshot_finish(snapshot);
  return all_read;
}

/* Names on stderr whatever makes the runs poor evidence. Returns one reason why a check can give no
   verdict, or NULL. */
static const char *weigh_evidence(const struct request *request, struct comparison *comparison,
                                  struct arena *arena) {
  const struct snapshot *runs[] = {comparison->old_run, comparison->new_run};
  const char *reason = NULL;
  count_endings(comparison);
  for (size_t side = 0; side < 2; side++) {
    warn_of_unmatched_patterns(runs[side], side ? "instr: new run: " : "instr: old run: ");
    if (!comparison->endings[side].cut_short)
      continue;
    const char *doubt =
        arena_format(arena, "%s: %zu of its processes did not finish or lost counts",
                     request->paths[side], comparison->endings[side].cut_short);
    complain("%s, so its counts may be low; 'instr report' names them", doubt);
    reason = request->allows_incomplete ? NULL : doubt;
  }
  const char *missed = filter_warn(&request->filter);
  if (missed)
    reason = arena_format(arena, "'%s' matches nothing in either run", missed);
  return reason ? reason : why_nothing_compared(comparison);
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

/* Returns false if the times cannot be compared. */
static bool align_times(const struct request *request, const struct table *olds,
                        const struct table *news) {
  if (has_overhead_left(olds) || has_overhead_left(news)) {
    put_overhead_back(olds);
    put_overhead_back(news);
  }
  const char *old_clock = clock_of_run(olds);
  const char *new_clock = clock_of_run(news);
  bool is_time = request->metric && strcmp(request->metric, "time") == 0;
  if (!*old_clock || !*new_clock || (request->metric && !is_time) ||
      (strcmp(old_clock, new_clock) == 0 && strcmp(old_clock, SEVERAL_CLOCKS) != 0))
    return true;
  (is_time ? die : complain)("times are not compared, since the old run has %s time and the new "
                             "one %s time; give both the same INSTR_CLOCK",
                             old_clock, new_clock);
  return false;
}

static enum status compare(const struct request *request, const struct snapshot *old_run,
                           const struct snapshot *new_run) {
  check_metric(request->metric, (const struct snapshot *[]){old_run, new_run, NULL});
  struct comparison comparison = {
      .limit = request->limit, .metric = request->metric, .old_run = old_run, .new_run = new_run};
  comparison.clocks_differ = !align_times(request, &old_run->scopes, &new_run->scopes);
  compare_runs(&comparison, &request->filter);
  struct arena scratch = {0};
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
  struct snapshot old_run = {0};
  struct snapshot new_run = {0};
  bool all_read = load_side(&request, &old_run, request.paths);
  all_read &= load_side(&request, &new_run, request.paths + 1);
  if (all_read)
    filter_prepare(&request.filter, (const struct snapshot *[]){&old_run, &new_run, NULL});
  enum status status = all_read ? compare(&request, &old_run, &new_run) : STATUS_TROUBLE;
  snapshot_free(&old_run);
  snapshot_free(&new_run);
  filter_free(&request.filter);
  return status;
}

const struct subcommand diff_subcommand = {
    "diff", "compare two runs, or fail if calls have grown",
    "usage: instr diff OLD NEW [--fail-above=PERCENT] [OPTION...]\n"
    "\n"
    "Shows what changed, is new or has vanished between two run folders or JSON\n"
    "reports. Functions match even if their lines or the build folder differ.\n"
    "Times have the cost of measuring taken out. On a busy machine, record both runs\n"
    "with INSTR_CLOCK=cpu.\n"
    "\n"
    "  --fail-above=PERCENT    exit with 1 if the calls of any function, or of all\n"
    "                          together, grew by more; inexact counts are left out\n"
    "  --min-calls=N           growth of fewer than N calls never fails\n"
    "  --allow-incomplete      give a verdict even if processes died or lost counts\n"
    "  --metric=NAME           only this metric's scopes; calls for none\n"
    "  --format=FORMAT         text (the default) or json\n"
    "  -o, --output=FILE       write there instead of to stdout\n" FILTER_HELP PAGE_HELP "\n"
    "A check has no verdict, and exits with 2, if a run was cut short or there was\n"
    "nothing to compare.\n"
    "\n"
    "example: instr diff baseline.json instr.out/latest --fail-above=2\n",
    run};
