/* instr merge */
#include "base/cli.h"
#include "load.h"
#include "base/replace.h"
#include "metrics.h"
#include "shared/render/report.h"

#include <string.h>
#include <sys/stat.h>

static void save(const char *path, const struct snapshot *snapshot) {
  struct stat status;
  bool is_stream = strcmp(path, "-") == 0 || (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
  struct output output;
  report_json(output_open(&output, is_stream ? path : replace_begin(path)), snapshot);
  output.name = is_stream ? output.name : path;
  output_close(&output);
  if (!is_stream)
    replace_commit();
}

static enum status run(int argc, char **argv) {
  static const struct option options[] = {
      {"output", required_argument, NULL, 'o'}, HELP_OPTION, {0}};
  const char *path = NULL;
  while (next_option(argc, argv, ":ho:", options, &merge_subcommand) != -1)
    path = optarg;
  if (!path || optind == argc)
    die("merge needs some runs and -o FILE; see 'instr merge --help'");

  struct snapshot snapshot = {0};
  bool all_read = load_whole_runs(&snapshot, argv + optind, (size_t)(argc - optind));
  snapshot_finish(&snapshot);
  if (strcmp(clock_of_run(&snapshot.scopes), SEVERAL_CLOCKS) == 0)
    complain("the runs have " SEVERAL_CLOCKS " time, which are kept apart");
  if (all_read)
    save(path, &snapshot);
  else
    complain("%s was not written, since it would lack what could not be read", path);
  snapshot_free(&snapshot);
  return all_read ? STATUS_DONE : STATUS_TROUBLE;
}

const struct subcommand merge_subcommand = {
    "merge", "add runs up into one JSON report",
    "usage: instr merge RUN... -o FILE\n"
    "\n"
    "Adds up run folders and JSON reports, call trees included, into one JSON report\n"
    "that serves as a RUN. Their order does not matter, and FILE may be one of them.\n"
    "\n"
    "  -o, --output=FILE  where to write; - is stdout\n"
    "\n"
    "If anything cannot be read or written, FILE stays as it was and the status is 2.\n"
    "\n"
    "example: instr merge total.json instr.out/latest -o total.json\n",
    run};
