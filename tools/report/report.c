/* instr report */
#include "by_test.h"
#include "callers.h"
#include "coverage.h"
#include "doubts.h"
#include "export.h"
#include "html/html.h"
#include "load/load.h"
#include "load/metrics.h"
#include "load/objects.h"
#include "views.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum format {
  FORMAT_TEXT,
  FORMAT_JSON,
  FORMAT_CSV,
  FORMAT_HTML,
  FORMAT_CALLGRIND,
  FORMAT_FOLDED,
  FORMAT_LCOV
};

struct job {
  enum format format;
  const char *path;
  struct page_request page;
  struct selection selection;
  enum sort_key sort_key;
  struct callers_view callers;
  struct tests_view tests;
  struct words objects;
  bool as_tree;
  bool per_process;
  bool list_processes;
  bool without_source;
  char *source_root;
  uint64_t pid;
  /* What has been gathered and written so far. */
  struct snapshot sum;
  struct process_list processes;
  size_t parts_taken;
  struct output output;
};

static void read_source_root(struct job *job, const char *folder) {
  if (job->source_root)
    die("give --source-root only once");
  job->source_root = realpath(folder, NULL);
  if (!job->source_root)
    die("--source-root: %s: %s", folder, strerror(errno));
}

static void read_option(struct job *job, int option) {
  struct selection *selection = &job->selection;
  if (option >= OPTION_TOP)
    read_page_option(&job->page, option, optarg);
  else if (option >= OPTION_FILTER)
    filter_add(&selection->filter, option - OPTION_FILTER, optarg);
  else if (option == 'f')
    job->format = choose("format", optarg, "text, json, csv, html, callgrind, folded, lcov");
  else if (option == 's')
    job->sort_key = 1 + choose("sort key", optarg, "calls, flat, accumulated, mean, name, file");
  else if (option == 'g')
    selection->grouping = 1 + choose("grouping", optarg, "file, template");
  else if (option == 'o')
    job->path = optarg;
  else if (option == 'm')
    selection->metric = optarg;
  else if (option == 'c')
    filter_add(&job->callers.subjects, INCLUDE, optarg);
  else if (option == 'T')
    filter_add(&job->tests.subjects, INCLUDE, optarg);
  else if (option == 'O')
    words_add(&job->objects, optarg);
  else if (option == 'i')
    job->pid = positive_number("--pid", optarg);
  else if (option == 't')
    job->as_tree = selection->with_callers = true;
  else if (option == 'n')
    selection->never_called = true;
  else if (option == 'S')
    job->without_source = true;
  else if (option == 'r')
    read_source_root(job, optarg);
  else if (option == 'e')
    job->per_process = true;
  else
    job->list_processes = true;
}

static void check_options(const struct job *job) {
  const struct selection *selection = &job->selection;
  bool by_test = job->tests.subjects.included;
  bool by_caller = job->callers.subjects.included;
  bool by_process = job->per_process || job->list_processes;
  if (job->format != FORMAT_TEXT && (job->as_tree || by_process))
    die("--tree, --processes and --per-process are views of --format=text");
  if (job->without_source && job->format != FORMAT_HTML)
    die("--no-source goes with --format=html, the only format that holds source");
  if (job->source_root && job->format != FORMAT_HTML && job->format != FORMAT_LCOV)
    die("--source-root goes with --format=html or --format=lcov");
  if (job->as_tree + selection->never_called + job->list_processes + by_caller + by_test > 1 ||
      (job->per_process && (job->list_processes || by_test)))
    die("choose one view; see 'instr report --help'");
  if (selection->never_called && selection->grouping)
    die("--never-called lists single functions, so it cannot go with --group-by");
  if (job->format == FORMAT_LCOV && selection->grouping == GROUP_BY_FILE)
    die("--format=lcov lists single functions, so it cannot go with --group-by=file");
  if (by_test && job->format != FORMAT_TEXT && job->format != FORMAT_JSON &&
      job->format != FORMAT_CSV)
    die("--tests goes with --format=text, json or csv");
  if (by_test && (selection->grouping || selection->metric))
    die("--tests adds up each test's calls, so it cannot go with --group-by or --metric");
  if (by_process && job->objects.count)
    die("--objects adds to the whole run, so it cannot go with --processes or --per-process");
}

static void read_options(struct job *job, int argc, char **argv) {
  static const struct option options[] = {{"format", required_argument, NULL, 'f'},
                                          {"output", required_argument, NULL, 'o'},
                                          {"sort", required_argument, NULL, 's'},
                                          {"group-by", required_argument, NULL, 'g'},
                                          {"metric", required_argument, NULL, 'm'},
                                          {"pid", required_argument, NULL, 'i'},
                                          {"callers", required_argument, NULL, 'c'},
                                          {"tests", required_argument, NULL, 'T'},
                                          {"objects", required_argument, NULL, 'O'},
                                          {"tree", no_argument, NULL, 't'},
                                          {"never-called", no_argument, NULL, 'n'},
                                          {"per-process", no_argument, NULL, 'e'},
                                          {"processes", no_argument, NULL, 'p'},
                                          {"no-source", no_argument, NULL, 'S'},
                                          {"source-root", required_argument, NULL, 'r'},
                                          FILTER_OPTIONS,
                                          PAGE_OPTIONS,
                                          HELP_OPTION,
                                          {0}};
  for (int option; (option = next_option(argc, argv, ":ho:", options, &report_subcommand)) != -1;)
    read_option(job, option);
  check_options(job);
  if (job->selection.never_called && !job->sort_key)
    job->sort_key = SORT_FILE;
}

static void write_text(struct job *job, const struct snapshot *chosen,
                       const struct snapshot *whole) {
  enum grouping grouping = job->selection.grouping;
  struct text_options options = {.whole = chosen == whole ? NULL : whole};
  if (grouping == GROUP_BY_FILE)
    options.write_functions = write_files;
  else if (grouping == GROUP_BY_TEMPLATE)
    options.function_title = "Functions, with instances together: ";
  write_page(&job->output, &job->page, options,
             job->as_tree                  ? write_call_tree
             : job->selection.never_called ? write_never_called
                                           : write_overview,
             &(struct view){chosen, &job->selection, job->sort_key, job->objects.count > 0});
}

/* Returns the sorted selection, which is in `copy` unless it is all of `from`. */
static struct snapshot *narrow(struct snapshot *from, struct selection *selection,
                               enum sort_key key, struct snapshot *copy) {
  if (!takes_everything(selection)) {
    filter_prepare(&selection->filter, (const struct snapshot *[]){from, NULL});
    select_rows(copy, from, selection);
    snapshot_sort(copy);
    from = copy;
  }
  sort_snapshot(from, key);
  return from;
}

/* Opened late, so that a failure to read leaves the file as it was. */
static struct sink *open_once(struct job *job) {
  return job->output.file ? &job->output.sink : output_open(&job->output, job->path);
}

/* The format has no place for this. */
static void explain_folded_time(const struct table *scopes) {
  if (strcmp(clock_of_run(scopes), SEVERAL_CLOCKS) == 0) {
    complain("the runs have " SEVERAL_CLOCKS " time, and only cpu time is written");
  } else if (isatty(STDERR_FILENO) || has_sleepers(scopes)) {
    struct output notes;
    write_time_notes(output_to_stream(&notes, stderr, "stderr"), "instr: ", scopes);
    sink_flush(&notes.sink);
  }
}

static bool leaves_rows_out(const struct job *job) {
  const struct selection *selection = &job->selection;
  return !filter_is_empty(&selection->filter) || selection->metric || selection->never_called ||
         job->callers.subjects.included || job->page.top;
}

static void write_lists(struct job *job, const struct report_lists *lists) {
  (job->format == FORMAT_JSON ? report_lists_json : export_csv)(open_once(job), lists);
}

static void write_rows(struct job *job, const struct snapshot *chosen,
                       const struct snapshot *whole) {
  struct arena scratch = {0};
  struct report_lists lists = lists_of(chosen);
  if (job->selection.grouping == GROUP_BY_FILE)
    lists.each[ROW_KIND_functions] =
        list_files(&chosen->functions, whole, &job->selection.filter, &scratch);
  write_lists(job, &lists);
  arena_free(&scratch);
}

static void warn_of_coverage(const struct job *job, const struct snapshot *whole) {
  struct output errors;
  write_coverage_doubts(output_to_stream(&errors, stderr, "stderr"), whole, job->objects.count > 0,
                        "instr: ");
  sink_flush(&errors.sink);
}

static void write_format(struct job *job, struct snapshot *chosen, const struct snapshot *whole) {
  struct snapshot first_rows = {0};
  if (job->format == FORMAT_FOLDED)
    explain_folded_time(&chosen->scopes);
  chosen = narrow(chosen, &(struct selection){.most_rows = job->page.top},
                  job->page.top ? job->sort_key : SORT_NONE, &first_rows);
  if (job->format == FORMAT_HTML)
    export_html(
        open_once(job), chosen,
        &(struct html_options){whole, leaves_rows_out(job), job->without_source, job->source_root});
  else if (job->format == FORMAT_LCOV)
    export_lcov(open_once(job), chosen, job->source_root);
  else if (job->format == FORMAT_CALLGRIND)
    export_callgrind(open_once(job), chosen);
  else if (job->format == FORMAT_FOLDED)
    export_folded(open_once(job), chosen);
  else
    write_rows(job, chosen, whole);
  if (job->format == FORMAT_LCOV || job->selection.never_called)
    warn_of_coverage(job, whole);
  snapshot_free(&first_rows);
}

/* The pattern names groups, and the filter chooses among their callers and callees. */
static void write_callers_report(struct job *job, struct snapshot *whole) {
  struct callers_view *view = &job->callers;
  struct snapshot grouped = {0};
  struct snapshot selected = {0};
  view->run =
      narrow(whole, &(struct selection){.grouping = job->selection.grouping}, SORT_NONE, &grouped);
  view->others = &job->selection.filter;
  view->selected = &selected;
  filter_prepare(&view->subjects, (const struct snapshot *[]){view->run, NULL});
  filter_prepare(&job->selection.filter, (const struct snapshot *[]){view->run, NULL});
  if (!job->per_process)
    check_callers(view);
  select_callers(&selected, view);
  snapshot_sort(&selected);
  sort_snapshot(&selected, job->sort_key);
  open_once(job);
  if (job->format == FORMAT_TEXT)
    write_page(&job->output, &job->page, (struct text_options){0}, write_callers, view);
  else
    write_format(job, &selected, view->run);
  snapshot_free(&selected);
  snapshot_free(&grouped);
}

static void write_report(struct job *job, struct snapshot *whole) {
  /* The overview has a place for this. */
  if (job->format != FORMAT_TEXT || job->as_tree || job->selection.never_called ||
      job->callers.subjects.included)
    warn_of_unmatched_patterns(whole, "instr: ");
  if (job->callers.subjects.included) {
    write_callers_report(job, whole);
    return;
  }
  struct snapshot selected = {0};
  struct snapshot *chosen = narrow(whole, &job->selection, job->sort_key, &selected);
  open_once(job);
  if (job->format == FORMAT_TEXT)
    write_text(job, chosen, whole);
  else
    write_format(job, chosen, whole);
  snapshot_free(&selected);
}

static void write_tests_report(struct job *job) {
  finish_tests(&job->tests, job->sort_key);
  open_once(job);
  if (job->format == FORMAT_TEXT) {
    write_page(&job->output, &job->page, (struct text_options){0}, write_tests, &job->tests);
  } else {
    struct report_lists lists = lists_with_tests(&job->tests, job->page.top);
    write_lists(job, &lists);
  }
}

static bool has_pid(const struct table *processes, uint64_t pid) {
  for (size_t i = 0; i < processes->count; i++)
    if (((const struct process_row *)processes->rows[i])->pid == pid)
      return true;
  return false;
}

static void take_part(struct snapshot *part, void *context) {
  struct job *job = context;
  if (job->pid && !has_pid(&part->processes, job->pid))
    return;
  if (part->processes.count > 1 && job->pid)
    die("a JSON report keeps only the sum of its processes; --pid needs the run folder");
  if (part->processes.count > 1 && job->per_process)
    complain("a JSON report keeps only the sum of its processes; name the run folder to part them");
  if (job->list_processes) {
    struct snapshot selected = {0};
    process_list_add(&job->processes, narrow(part, &job->selection, SORT_NONE, &selected));
    snapshot_free(&selected);
  } else if (job->tests.subjects.included) {
    add_part_to_tests(&job->tests, part);
  } else if (job->per_process) {
    sink_repeat(open_once(job), '\n', job->parts_taken > 0);
    write_report(job, part);
  } else {
    select_rows(&job->sum, part, &(struct selection){0});
  }
  job->parts_taken++;
}

enum status write_default_report(const char *path, bool *has_times) {
  struct job job = {0};
  bool all_read = load_run(&job.sum, path);
  for (size_t i = 0; i < job.sum.scopes.count; i++) {
    const struct scope_row *scope = job.sum.scopes.rows[i];
    *has_times |= *scope->clock && *scope->file;
  }
  if (all_read || job.sum.processes.count) {
    snapshot_finish(&job.sum);
    write_report(&job, &job.sum);
    output_close(&job.output);
  }
  snapshot_free(&job.sum);
  return all_read ? STATUS_DONE : STATUS_TROUBLE;
}

static enum status run(int argc, char **argv) {
  struct job job = {0};
  read_options(&job, argc, argv);
  size_t run_count = (size_t)(argc - optind);
  bool by_test = job.tests.subjects.included;
  if (by_test)
    start_tests(&job.tests, &job.selection.filter, words_until_null(argv + optind), job.objects);
  /* A filter needs all the names, to tell a pattern that matches nothing. */
  bool only_what_ran = by_test || (job.list_processes && takes_everything(&job.selection));
  bool all_read = only_what_ran ? load_each_part_that_ran(argv + optind, run_count, take_part, &job)
                  : job.pid || job.per_process || job.list_processes
                      ? load_each_part(argv + optind, run_count, take_part, &job)
                      : load_runs(&job.sum, argv + optind, run_count);
  if (job.pid && all_read && !job.parts_taken)
    die("no process has pid %llu; --processes lists them", (unsigned long long)job.pid);
  if (job.list_processes && (all_read || job.parts_taken)) {
    process_list_sort(&job.processes, job.sort_key);
    open_once(&job);
    write_page(&job.output, &job.page, (struct text_options){0}, write_process_list,
               &job.processes);
  } else if (by_test && (all_read || job.parts_taken)) {
    write_tests_report(&job);
    all_read &= !job.tests.has_fault;
  } else if (!job.per_process && (all_read || job.sum.processes.count)) {
    all_read &= load_objects(&job.sum, job.objects);
    snapshot_finish(&job.sum);
    check_metric(job.selection.metric, (const struct snapshot *[]){&job.sum, NULL});
    write_report(&job, &job.sum);
  }
  if (job.output.file) {
    output_close(&job.output);
    filter_warn(&job.selection.filter);
    filter_warn(&job.callers.subjects);
    filter_warn(&job.tests.subjects);
  }
  snapshot_free(&job.sum);
  process_list_free(&job.processes);
  filter_free(&job.selection.filter);
  filter_free(&job.callers.subjects);
  free_tests(&job.tests);
  free(job.objects.items);
  free(job.source_root);
  return all_read ? STATUS_DONE : STATUS_TROUBLE;
}

const struct subcommand report_subcommand = {
    "report", "show what a run measured",
    "usage: instr report [RUN...] [OPTION...]\n"
    "\n"
    "Shows calls, callers, counters, statistics, events, scopes and loops. A RUN is a\n"
    "run folder or a JSON report, and several add up. The default is\n" DEFAULT_RUN
    ". The program may have crashed, or may still be running.\n"
    "\n"
    "  --format=FORMAT         text (default), json, csv, html, callgrind, folded\n"
    "                          or lcov\n"
    "  -o, --output=FILE       write there instead of to stdout\n"
    "  --no-source             leave the source files out of the html page\n"
    "  --source-root=DIR       let the html page show any file in this folder;\n"
    "                          for lcov, where relative source paths start\n"
    "  --sort=KEY              calls, flat, accumulated, mean, name or file\n"
    "  --group-by=WHAT         file or template: one row for each; a file's row says\n"
    "                          how many of its functions were called\n"
    "  --metric=NAME           time, memory or calls: only this metric's scopes, or\n"
    "                          for calls none; a program may define other metrics\n" FILTER_HELP
    "  --pid=PID               only this process\n"
    "  --never-called          only the functions that were never called\n"
    "  --objects=PATH          also list, with no calls, the functions of the\n"
    "                          objects, archives and programs in this file or folder\n"
    "  --tests=PATTERN         the tests that called these functions, and how often;\n"
    "                          INSTR_TEST, or else the program, names a test\n"
    "  --callers=PATTERN       who calls these functions, and what they call\n"
    "  --tree                  the call tree of the scopes\n"
    "  --processes             a line for each process\n"
    "  --per-process           a report for each process\n" PAGE_HELP "\n"
    "Text fits the screen and says what it left out. Other formats are complete.\n"
    "A damaged file is named on stderr, the rest are reported, and the status is 2.\n"
    "\n"
    "example: instr report --include-file='src/*' --sort=accumulated --top=10\n",
    run};
