/* instr merge */
#include "base/cli.h"
#include "base/replace.h"
#include "load/load.h"
#include "load/metrics.h"
#include "results/results.h"
#include "shared/render/report.h"

#include <stdlib.h>
#include <sys/stat.h>

static bool is_stream(const char *path) {
  struct stat status;
  return strcmp(path, "-") == 0 || (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

static struct sink *begin_saving(struct output *output, const char *path) {
  return output_open(output, is_stream(path) ? path : replace_begin(path));
}

static void end_saving(struct output *output, const char *path) {
  output->name = is_stream(path) ? output->name : path;
  output_close(output);
  if (!is_stream(path))
    replace_commit();
}

static enum status merge_sweeps(char **paths, size_t count, const char *path,
                                enum results_format format) {
  static struct results results;
  results_merge(&results, paths, count);
  struct output output;
  write_results(begin_saving(&output, path), &results, format);
  end_saving(&output, path);
  if (format == RESULTS_TEXT)
    return status_of_sweep(&results);
  for (size_t i = 0; i < results.remarks.count; i++) {
    const struct remark *remark = results.remarks.rows[i];
    if (remark->leaves_untested)
      complain("%s", remark->text);
  }
  char *verdict = describe_verdict(&results);
  complain("%s", verdict);
  free(verdict);
  return status_of_sweep(&results);
}

static enum status merge_runs(char **paths, size_t count, const char *path) {
  struct snapshot snapshot = {0};
  bool all_read = load_whole_runs(&snapshot, paths, count);
  snapshot_finish(&snapshot);
  if (strcmp(clock_of_run(&snapshot.scopes), SEVERAL_CLOCKS) == 0)
    complain("the runs have " SEVERAL_CLOCKS " time, which are kept apart");
  if (all_read) {
    struct output output;
    report_json(begin_saving(&output, path), &snapshot);
    end_saving(&output, path);
  } else {
    complain("%s was not written, since it would lack what could not be read", path);
  }
  snapshot_free(&snapshot);
  return all_read ? STATUS_DONE : STATUS_TROUBLE;
}

static enum status run(int argc, char **argv) {
  static const struct option options[] = {{"output", required_argument, NULL, 'o'},
                                          {"format", required_argument, NULL, 'f'},
                                          HELP_OPTION,
                                          {0}};
  const char *path = NULL;
  enum results_format format = RESULTS_JSON;
  for (int option; (option = next_option(argc, argv, ":ho:", options, &merge_subcommand)) != -1;)
    if (option == 'o')
      path = optarg;
    else
      format = choose("format", optarg, RESULTS_FORMATS);
  if (!path || optind == argc)
    die("merge needs some runs and -o FILE; see 'instr merge --help'");
  size_t count = (size_t)(argc - optind);
  bool has_sweep = format != RESULTS_JSON;
  for (int i = optind; i < argc && !has_sweep; i++)
    has_sweep = is_sweep_json(argv[i]);
  return has_sweep ? merge_sweeps(argv + optind, count, path, format)
                   : merge_runs(argv + optind, count, path);
}

const struct subcommand merge_subcommand = {
    "merge", "add runs up, or the shards of a sweep, into one JSON report",
    "usage: instr merge RUN... -o FILE\n"
    "       instr merge SWEEP.json... -o FILE [--format=FORMAT]\n"
    "\n"
    "Adds up run folders and JSON reports, call trees included, into one JSON report\n"
    "that serves as a RUN. Their order does not matter, and FILE may be one of them.\n"
    "Given the JSON of a sweep's shards, it writes the whole sweep's report, and has\n"
    "its status: 1 for a new finding, and otherwise 3 if a shard is missing.\n"
    "\n"
    "  -o, --output=FILE  where to write; - is stdout\n"
    "  --format=FORMAT    for a sweep: json (the default), text or sarif\n"
    "\n"
    "If anything cannot be read or written, FILE stays as it was and the status is 2.\n"
    "\n"
    "example: instr merge total.json instr.out/latest -o total.json\n",
    run};
