/* instr report */
#include "export/callgrind.h"
#include "export/csv_report.h"
#include "export/folded.h"
#include "export/html.h"
#include "load.h"
#include "views/views.h"

#include <stdlib.h>
#include <string.h>

enum format { FORMAT_TEXT, FORMAT_JSON, FORMAT_CSV, FORMAT_HTML, FORMAT_CALLGRIND, FORMAT_FOLDED };

struct job {
  enum format format;
  const char *path;
  struct page_request page;
  struct selection selection;
  enum sort_key sort_key;
  bool as_tree;
  bool per_process;
  bool list_processes;
  uint64_t pid;
  /* What has been gathered and written so far. */
  struct snapshot sum;
  struct process_list processes;
  size_t parts_taken;
  struct output output;
};

static void read_option(struct job *job, int option) {
  struct selection *selection = &job->selection;
  if (option >= OPTION_TOP)
    read_page_option(&job->page, option, optarg);
  else if (option >= OPTION_FILTER)
    filter_add(&selection->filter, option - OPTION_FILTER, optarg);
  else if (option == 'f')
    job->format = choose("format", optarg, "text, json, csv, html, callgrind, folded");
  else if (option == 's')
    job->sort_key = 1 + choose("sort key", optarg, "calls, flat, accumulated, mean, name, file");
  else if (option == 'g')
    selection->grouping = 1 + choose("grouping", optarg, "file, template");
  else if (option == 'o')
    job->path = optarg;
  else if (option == 'm')
    selection->metric = optarg;
  else if (option == 'i')
    job->pid = positive_number("--pid", optarg);
  else if (option == 't')
    job->as_tree = selection->with_callers = true;
  else if (option == 'n')
    selection->never_called = true;
  else if (option == 'e')
    job->per_process = true;
  else
    job->list_processes = true;
}

static void read_options(struct job *job, int argc, char **argv) {
  static const struct option options[] = {{"format", required_argument, NULL, 'f'},
                                          {"output", required_argument, NULL, 'o'},
                                          {"sort", required_argument, NULL, 's'},
                                          {"group-by", required_argument, NULL, 'g'},
                                          {"metric", required_argument, NULL, 'm'},
                                          {"pid", required_argument, NULL, 'i'},
                                          {"tree", no_argument, NULL, 't'},
                                          {"never-called", no_argument, NULL, 'n'},
                                          {"per-process", no_argument, NULL, 'e'},
                                          {"processes", no_argument, NULL, 'p'},
                                          FILTER_OPTIONS,
                                          PAGE_OPTIONS,
                                          HELP_OPTION,
                                          {0}};
  for (int option; (option = next_option(argc, argv, ":ho:", options, &report_subcommand)) != -1;)
    read_option(job, option);
  if (job->format != FORMAT_TEXT && (job->as_tree || job->per_process || job->list_processes))
    die("--tree, --processes and --per-process are views of --format=text");
  if (job->as_tree + job->selection.never_called + job->list_processes > 1 ||
      (job->list_processes && job->per_process))
    die("choose one view; see 'instr report --help'");
  if (job->selection.never_called && job->selection.grouping)
    die("--never-called lists single functions, so it cannot go with --group-by");
  if (job->selection.never_called && !job->sort_key)
    job->sort_key = SORT_FILE;
}

static void check_metric(const struct table *scopes, const char *metric) {
  if (!metric || strcmp(metric, "calls") == 0)
    return;
  struct text known;
  FILE *list = text_open(&known);
  bool found = false;
  for (size_t i = 0; i < scopes->count; i++) {
    const struct scope_row *row = scopes->rows[i];
    found |= strcmp(row->metric, metric) == 0;
    if (!i || !is_same_metric(scopes->rows[i - 1], row))
      fprintf(list, ", %s", row->metric);
  }
  char *names = text_close(&known);
  if (!found)
    die("this run has no metric '%s'; choose from calls%s", metric, names);
  free(names);
}

static void write_text(struct job *job, const struct snapshot *chosen,
                       const struct snapshot *whole) {
  static const char *const nouns[] = {NULL, "file", NULL};
  static const char *const titles[] = {NULL, "Files: ", "Functions, with instances together: "};
  enum grouping grouping = job->selection.grouping;
  struct text_options options = {.whole = chosen == whole ? NULL : whole,
                                 .function_noun = nouns[grouping],
                                 .function_title = titles[grouping]};
  write_page(&job->output, &job->page, options,
             job->as_tree                  ? write_call_tree
             : job->selection.never_called ? write_never_called
                                           : write_overview,
             &(struct view){chosen, &job->selection, job->sort_key});
}

/* Returns the sorted selection, which is in `room` unless it is all of `from`. */
static struct snapshot *narrow(struct snapshot *from, const struct selection *selection,
                               enum sort_key key, struct snapshot *room) {
  if (!takes_everything(selection)) {
    select_rows(room, from, selection);
    snapshot_finish(room);
    from = room;
  }
  sort_snapshot(from, key);
  return from;
}

/* Opened late, so that a failure to read leaves the file as it was. */
static struct sink *open_once(struct job *job) {
  return job->output.file ? &job->output.sink : output_open(&job->output, job->path);
}

static void write_report(struct job *job, struct snapshot *whole) {
  static void (*const exporters[])(struct sink *, const struct snapshot *) = {
      NULL, report_json, export_csv, export_html, export_callgrind, export_folded};
  struct snapshot selected = {0};
  struct snapshot first_rows = {0};
  struct snapshot *chosen = narrow(whole, &job->selection, job->sort_key, &selected);
  struct sink *sink = open_once(job);
  if (job->format == FORMAT_TEXT)
    write_text(job, chosen, whole);
  else
    exporters[job->format](sink, narrow(chosen, &(struct selection){.most_rows = job->page.top},
                                        job->page.top ? job->sort_key : SORT_NONE, &first_rows));
  snapshot_free(&selected);
  snapshot_free(&first_rows);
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
  } else if (job->per_process) {
    sink_repeat(open_once(job), '\n', job->parts_taken > 0);
    write_report(job, part);
  } else {
    select_rows(&job->sum, part, &(struct selection){0});
  }
  job->parts_taken++;
}

static enum status run(int argc, char **argv) {
  struct job job = {0};
  read_options(&job, argc, argv);
  size_t run_count = (size_t)(argc - optind);
  bool all_read = job.pid || job.per_process || job.list_processes
                      ? load_each_part(argv + optind, run_count, take_part, &job)
                      : load_runs(&job.sum, argv + optind, run_count);
  if (job.pid && all_read && !job.parts_taken)
    die("no process has pid %llu; --processes lists them", (unsigned long long)job.pid);
  if (job.list_processes && (all_read || job.parts_taken)) {
    process_list_sort(&job.processes, job.sort_key);
    open_once(&job);
    write_page(&job.output, &job.page, (struct text_options){0}, write_process_list,
               &job.processes);
  } else if (!job.per_process && (all_read || job.sum.processes.count)) {
    snapshot_finish(&job.sum);
    check_metric(&job.sum.scopes, job.selection.metric);
    write_report(&job, &job.sum);
  }
  if (job.output.file)
    output_close(&job.output);
  snapshot_free(&job.sum);
  process_list_free(&job.processes);
  filter_free(&job.selection.filter);
  return all_read ? STATUS_DONE : STATUS_TROUBLE;
}

const struct subcommand report_subcommand = {
    "report", "show what a run measured",
    "usage: instr report [RUN...] [OPTION...]\n"
    "\n"
    "Shows calls, counters, statistics, events, scopes and loops. A RUN is a run\n"
    "folder or a JSON report, and several add up. The default is " DEFAULT_RUN ".\n"
    "The program may have crashed, or may still be running.\n"
    "\n"
    "  --format=FORMAT         text (default), json, csv, html, callgrind or folded\n"
    "  -o, --output=FILE       write there instead of to stdout\n"
    "  --sort=KEY              calls, flat, accumulated, mean, name or file\n"
    "  --group-by=WHAT         add up each file, or the instances of each template\n"
    "  --metric=NAME           only this metric's scopes; calls for none\n" FILTER_HELP
    "  --pid=PID               only this process\n"
    "  --never-called          only the functions that were never called\n"
    "  --tree                  the call tree of the scopes\n"
    "  --processes             a line for each process\n"
    "  --per-process           a report for each process\n" PAGE_HELP "\n"
    "Text fits the screen and says what it left out. Other formats are complete.\n"
    "A damaged file is named on stderr, the rest are reported, and the status is 2.\n"
    "\n"
    "example: instr report --include-file='src/*' --sort=accumulated --top=10\n",
    run};
