/* instr report */
#include "report/report.h"
#include "cli.h"
#include "demangle.h"
#include "export/html.h"
#include "load.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void write_text(struct sink *sink, const struct snapshot *snapshot) {
  char *here = getcwd(NULL, 0);
  report_text(sink, snapshot, &(struct text_options){here, signature_of});
  free(here);
}

static enum status run(int argc, char **argv) {
  static const struct option options[] = {{"format", required_argument, NULL, 'f'},
                                          {"output", required_argument, NULL, 'o'},
                                          HELP_OPTION,
                                          {0}};
  bool as_json = false;
  bool as_html = false;
  const char *path = NULL;
  for (int option; (option = next_option(argc, argv, ":ho:", options, &report_subcommand)) != -1;) {
    if (option == 'o')
      path = optarg;
    else if (strcmp(optarg, "html") == 0)
      as_html = true;
    else
      as_json = is_json_format(optarg);
  }

  struct snapshot snapshot = {0};
  bool all_read = optind < argc || load_run(&snapshot, DEFAULT_RUN);
  for (int i = optind; i < argc; i++)
    all_read &= load_run(&snapshot, argv[i]);
  snapshot_finish(&snapshot);
  if (all_read || snapshot.processes.count) {
    struct output output;
    (as_html   ? export_html
     : as_json ? report_json
               : write_text)(output_open(&output, path), &snapshot);
    output_close(&output);
  }
  snapshot_free(&snapshot);
  return all_read ? STATUS_DONE : STATUS_TROUBLE;
}

const struct subcommand report_subcommand = {
    "report", "show what a run measured",
    "usage: instr report [RUN...] [--format=text|json] [-o FILE]\n"
    "\n"
    "Shows the functions ranked by calls, and the debug counters. A RUN is a run\n"
    "folder or a JSON report, and several add up. The default is " DEFAULT_RUN ".\n"
    "The program may have crashed, or may still be running.\n"
    "\n"
    "  --format=FORMAT    text (the default) or json\n"
    "  -o, --output=FILE  write there instead of to stdout\n"
    "\n"
    "A damaged file is named on stderr, the rest are reported, and the status is 2.\n"
    "\n"
    "example: instr report --format=json -o calls.json\n",
    run};
