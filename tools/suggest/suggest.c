/* instr suggest */
#include "base/cli.h"
#include "load/load.h"
#include "suggestion.h"

#include <string.h>

#define DEFAULT_BUDGET "15"

static void suggest(struct suggestion *suggestion, const struct snapshot *snapshot,
                    const char *run_path) {
  gather_candidates(suggestion, snapshot);
  if (!suggestion->candidates.count)
    die("%s has no counted function; build the program with the plugin", run_path);
  if (suggestion->plain_time == 0 && !estimate_plain_time(suggestion, snapshot))
    die("%s does not say how long it took, as when a process crashed or is still running;"
        " give --seconds",
        run_path);
  if (suggestion->plain_time_is_rough)
    complain("much of this run went on measuring, so the prediction is rough;"
             " --seconds gives the time of a plain run");
  choose_fates(suggestion);
  if (!suggestion->functions[TIMED])
    complain("no function that ran can be timed within the budget; raise --budget");
}

static enum status run(int argc, char **argv) {
  static const struct option options[] = {{"budget", required_argument, NULL, 'b'},
                                          {"seconds", required_argument, NULL, 's'},
                                          {"output", required_argument, NULL, 'o'},
                                          HELP_OPTION,
                                          {0}};
  struct suggestion suggestion = {0};
  const char *budget = DEFAULT_BUDGET;
  const char *path = "-";
  for (int option;
       (option = next_option(argc, argv, ":ho:", options, &suggest_subcommand)) != -1;) {
    if (option == 'o')
      path = optarg;
    else if (option == 'b')
      budget = optarg;
    else
      suggestion.plain_time = 1e9 * positive_real("--seconds", optarg, "s");
  }
  suggestion.budget = positive_real("--budget", budget, "%") / 100;
  if (argc - optind > 1)
    die("suggest reads one run; 'instr merge' makes one of several");

  /* Calls that are missing would make the prediction too low. */
  const char *run_path = optind < argc ? argv[optind] : DEFAULT_RUN;
  struct snapshot snapshot = {0};
  if (!load_run(&snapshot, run_path))
    return STATUS_TROUBLE;
  snapshot_finish(&snapshot);
  suggest(&suggestion, &snapshot, run_path);
  if (strcmp(path, "-") != 0)
    keep_earlier_exclusions(&suggestion, path);
  struct output output;
  write_config(output_open(&output, path), &suggestion);
  output_close(&output);
  arena_free(&suggestion.arena);
  snapshot_free(&snapshot);
  return STATUS_DONE;
}

const struct subcommand suggest_subcommand = {
    "suggest", "choose the functions to time, within a budget",
    "usage: instr suggest [RUN] [--budget=PERCENT] [--seconds=SECONDS] [-o FILE]\n"
    "\n"
    "Writes a config= file for the plugin that times what matters, and excludes the\n"
    "tiny, very frequent functions. Its comments give the predicted overhead and the\n"
    "reasons. A run with only counts will do, and a timed one gives a better choice.\n"
    "The default RUN is " DEFAULT_RUN ".\n"
    "\n"
    "  --budget=PERCENT   how much longer a run may take; the default is " DEFAULT_BUDGET "\n"
    "  --seconds=SECONDS  how long this run takes without instr; by default that is\n"
    "                     estimated from the run\n"
    "  -o, --output=FILE  write there instead of to stdout; an earlier suggestion in\n"
    "                     FILE keeps its exclusions of functions that are not in RUN\n"
    "\n"
    "example: instr suggest --budget=10 -o instr.conf\n",
    run};
