/* instr top */
#include "base/cli.h"
#include "load/load.h"
#include "view.h"

#include <curses.h>
#include <stdlib.h>
#include <unistd.h>

/* The first rates come early, so that the screen is soon of use. */
static const double first_interval = 0.25;
static const double longest_wait = 3600;

/* Gives ERR when the time comes, or a signal does. */
static int wait_for_key(double until) {
  double wait = until - seconds_now();
  timeout(wait <= 0 ? 0 : (int)(1000 * (wait < longest_wait ? wait : longest_wait)) + 1);
  return getch();
}

static void watch(struct view *view, struct sample *sample, double interval) {
  double due = seconds_now() + (interval < first_interval ? interval : first_interval);
  /* Once the terminal has gone, getch no longer waits. */
  for (enum request request = REQUEST_ARRANGE; request != REQUEST_QUIT && isatty(STDIN_FILENO);) {
    if (request == REQUEST_SAMPLE) {
      sample_update(sample, view->run);
      due = seconds_now() + interval;
    }
    if (request != REQUEST_DRAW)
      view_arrange(view, sample);
    screen_draw(view, sample);
    int key = wait_for_key(view->paused ? seconds_now() + longest_wait : due);
    request = view_press(view, key);
    if (request != REQUEST_QUIT && !view->paused && seconds_now() >= due)
      request = REQUEST_SAMPLE;
  }
}

static enum status run(int argc, char **argv) {
  static const struct option options[] = {
      {"interval", required_argument, NULL, 'i'}, HELP_OPTION, {0}};
  double interval = 1;
  while (next_option(argc, argv, ":h", options, &top_subcommand) != -1)
    interval = positive_real("--interval", optarg, "s");
  if (argc - optind > 1)
    die("top watches one run; see 'instr top --help'");
  if (!isatty(STDOUT_FILENO) || !isatty(STDIN_FILENO))
    die("top needs a terminal, and %s is not one; 'instr report' can read a running program too",
        isatty(STDOUT_FILENO) ? "stdin" : "stdout");

  /* Resolved once, since the next program to start moves `latest`. */
  const char *named = optind < argc ? argv[optind] : DEFAULT_RUN;
  char *resolved = realpath(named, NULL);
  char *here = getcwd(NULL, 0);
  struct view view = {.run = resolved ? resolved : named, .base_folder = here};
  struct sample sample = {0};
  if (!sample_update(&sample, view.run))
    die("%s", sample.problem);
  screen_open();
  watch(&view, &sample, interval);
  sample_free(&sample);
  free(view.rows);
  free(here);
  free(resolved);
  return STATUS_DONE;
}

const struct subcommand top_subcommand = {
    "top", "watch the call rates of a running program",
    "usage: instr top [RUN] [--interval=SECONDS]\n"
    "\n"
    "Shows how often each function is being called, without stopping the program.\n"
    "The default RUN is the one that " DEFAULT_RUN " names at the start.\n"
    "\n"
    "  --interval=SECONDS  the time between updates; the default is 1\n"
    "\n"
    "Keys:\n"
    "  r, c, n, f  sort by rate, calls, name or file\n"
    "  Up, Down    scroll; so do k, j, PgUp, PgDn, Home and End\n"
    "  /           show only the names and files that hold some text; Esc clears it\n"
    "  p, Space    pause the view, or go on\n"
    "  u           update now\n"
    "  q           quit\n"
    "\n"
    "example: instr top --interval=0.5\n",
    run};
