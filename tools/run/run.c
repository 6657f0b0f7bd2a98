/* instr run */
#include "run.h"

#include "base/words.h"
#include "load/load.h"
#include "report/views.h"
#include "shared/spec/pattern.h"

#include <dirent.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

/* Work on the folder takes at most a twentieth of the time. */
enum { RESTS_PER_WORK = 20 };

struct job {
  const char *output;
  struct command command;
  struct run_place place;
  struct tidying tidying;
  bool expects_times;
  size_t earlier_files; /* in a folder that is used again */
  bool has_stragglers;  /* processes that outlive the command */
};

static void choose_timers(struct job *job, const char *list) {
  if (is_blank_text(list))
    die("--time= needs a pattern, auto or none; see 'instr run --help'");
  struct arena scratch = {0};
  struct span rest = span_of(list);
  for (struct span item; span_next_item(&rest, &item);) {
    struct parse_error error;
    if (!pattern_parse(&(struct pattern){0}, item, &scratch, &error))
      die("bad --time=%s: %s", list, error.message);
    job->expects_times |= !span_is_word(item, "none");
  }
  arena_free(&scratch);
  setenv("INSTR_TIME", list, true);
}

static void read_options(struct job *job, int argc, char **argv) {
  static const struct option options[] = {{"output", required_argument, NULL, 'o'},
                                          {"test", required_argument, NULL, 't'},
                                          {"time", optional_argument, NULL, 'T'},
                                          HELP_OPTION,
                                          {0}};
  for (int option; (option = next_option(argc, argv, "+:ho:", options, &run_subcommand)) != -1;) {
    if (option == 'T')
      choose_timers(job, optarg ? optarg : "auto");
    else if (is_blank_text(optarg))
      die("%s needs a name; see 'instr run --help'", option == 'o' ? "--output" : "--test");
    else if (option == 'o')
      job->output = optarg;
    else
      setenv("INSTR_TEST", optarg, true);
  }
  job->command.words = argv + optind;
  if (!*job->command.words)
    die("give a command to run, as in 'instr run -- make check'");
}

static size_t count_live_data(const char *path) {
  DIR *folder = opendir(path);
  size_t count = 0;
  for (const struct dirent *entry; folder && (entry = readdir(folder));)
    count += is_live_data_name(entry->d_name);
  if (folder)
    closedir(folder);
  return count;
}

static void start_run(struct job *job) {
  struct timeval now;
  gettimeofday(&now, NULL);
  job->command.started = (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_usec;
  place_choose(&job->place, job->output, *job->command.words, job->command.started);
  job->tidying.folder = job->place.live;
  job->earlier_files = count_live_data(job->place.live);
  setenv("INSTR_OUTPUT", job->place.live, true);
  setenv(ENCLOSING_RUN, job->place.live, true);
  if (is_blank_text(getenv("INSTR_REPORT")))
    setenv("INSTR_REPORT", "none", true);
}

static void await_command(struct job *job) {
  enum { SHORTEST_REST = 2 };
  for (double work = 0; !command_await(&job->command, SHORTEST_REST + RESTS_PER_WORK * work);) {
    double start = seconds_now();
    if (job->tidying.folder)
      tidy(&job->tidying, false);
    work = seconds_now() - start;
  }
}

static enum status gather(struct job *job) {
  record_end_of_command(job->place.live, &job->command);
  tidy(&job->tidying, true);
  place_gather(&job->place, job->has_stragglers);
  return STATUS_DONE;
}

/* Other runs may share a folder that the user chose, so only the stage's name tells ours. */
static uint64_t stragglers_of(const struct job *job) {
  return sum_of_stragglers(job->command.helper, job->place.stage);
}

/* Returns whether files have come into the watched folder. */
static bool await_new_files(int watch, int milliseconds) {
  char events[4096];
  bool has_any = poll(&(struct pollfd){watch, POLLIN, 0}, 1, milliseconds) > 0;
  while (read(watch, events, sizeof events) > 0)
    continue;
  return has_any;
}

/* The stragglers know only the stage. So a process of ours stays in the background, brings what
   they write into the run, and removes the stage after the last of them. It works from inside the
   final folder, so if the user deletes that, nothing goes into a later one of the same name. */
static enum status follow_stragglers(struct job *job) {
  enum { LONGEST_REST_MS = 2000 };
  if ((job->place.stage && chdir(job->place.final) != 0) || daemon(true, false) != 0)
    return STATUS_TROUBLE;
  sigprocmask(SIG_SETMASK, &job->command.own_mask, NULL);
  int watch = inotify_init1(IN_NONBLOCK);
  inotify_add_watch(watch, job->place.live, IN_MOVED_TO);
  uint64_t stragglers = UINT64_MAX;
  /* The rests grow, since a daemon may stay for days. */
  for (int rest_ms = 20; stragglers; rest_ms += rest_ms < LONGEST_REST_MS ? rest_ms / 20 : 0) {
    bool has_new_files = await_new_files(watch, rest_ms);
    uint64_t before = stragglers;
    double start = seconds_now();
    if (has_new_files)
      place_update(&job->place, true);
    stragglers = stragglers_of(job);
    if (stragglers != before) {
      tidy(&job->tidying, !stragglers);
      place_update(&job->place, stragglers);
    }
    if (stragglers)
      poll(NULL, 0, (int)(1000 * RESTS_PER_WORK * (seconds_now() - start)));
  }
  return STATUS_DONE;
}

static enum status report(struct job *job) {
  sigprocmask(SIG_SETMASK, &job->command.own_mask, NULL);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  bool has_times = false;
  enum status status = write_default_report(job->place.final, &has_times);
  if (job->expects_times && !has_times)
    complain("no function was timed; --time chooses among those that were compiled with time=, as "
             "by INSTR_FLAGS='time=*'");
  char *again =
      command_text(job->output ? WORDS("instr", "report", job->output) : WORDS("instr", "report"));
  complain("the run is %s; see it again with: %s", job->output ? job->output : DEFAULT_RUN, again);
  free(again);
  return status;
}

/* A step may exit when it fails, and we must still end as the command did. */
static bool step_succeeds(enum status (*step)(struct job *), struct job *job) {
  pid_t child = fork();
  if (!child)
    _exit((int)step(job));
  int status;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

static void finish_run(struct job *job) {
  job->has_stragglers = stragglers_of(job);
  bool has_run = count_live_data(job->place.live) > job->earlier_files;
  bool is_gathered = step_succeeds(gather, job);
  if (!is_gathered)
    job->output = job->place.final = job->place.live;
  if (has_run)
    step_succeeds(report, job);
  else
    complain(job->has_stragglers ? "no instrumented program has run yet"
                                 : "no instrumented program ran; build with instr-gcc or instr-g++ "
                                   "as the compiler");
  if (job->has_stragglers)
    complain("the command has left processes running; what they count is added to the run");
  if (job->has_stragglers && is_gathered)
    step_succeeds(follow_stragglers, job);
}

static enum status run(int argc, char **argv) {
  static struct job job;
  read_options(&job, argc, argv);
  recover_variables();
  /* Within another `instr run`, this one only names a test. The outer one gathers and reports. */
  const char *enclosing = job.output ? NULL : getenv(ENCLOSING_RUN);
  bool gathers = is_blank_text(enclosing) || access(enclosing, F_OK) != 0;
  if (gathers)
    start_run(&job);
  else
    setenv("INSTR_OUTPUT", enclosing, false);
  command_start(&job.command, gathers);
  await_command(&job);
  if (gathers)
    finish_run(&job);
  if (!job.has_stragglers)
    command_dismiss_helper(&job.command);
  command_imitate_end(&job.command);
}

const struct subcommand run_subcommand = {
    "run", "run a command, and gather all its processes in one run",
    "usage: instr run [--output=DIR] [--test=NAME] [--time[=PATTERN]] -- COMMAND...\n"
    "\n"
    "Runs the command, gathers every instrumented process that it starts, and prints\n"
    "the report on stderr. Nothing appears in the working tree until the command has\n"
    "ended. The run is then " DEFAULT_RUN ".\n"
    "\n"
    "  -o, --output=DIR  the run folder; one that is used again adds up\n"
    "  --test=NAME       the test that these processes belong to, for\n"
    "                    'instr report --tests'; it sets INSTR_TEST\n"
    "  --time[=PATTERN]  which of the functions compiled with time= to time: those\n"
    "                    that match, none, or by default auto, which stops timing\n"
    "                    those that prove too short; it sets INSTR_TIME\n"
    "\n"
    "It ends as the command did: with its status, or by its signal.\n"
    "\n"
    "example: instr run -- make check\n",
    run};
