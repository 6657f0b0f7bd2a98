/* instr run */
#include "run.h"

#include "base/files.h"
#include "load/load.h"
#include "report/views.h"
#include "shared/base/run_mark.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* Says that the process is within `instr run`, and holds that run's folder. */
#define ENCLOSING_RUN "INSTR_RUN"

/* As a shell gives them. */
enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127, STATUS_SIGNAL_BASE = 128 };

struct job {
  const char *output;
  char **command;
  struct run_place place;
  struct tidying tidying;
  pid_t pid;
  int status; /* from waitpid */
  /* What we were started with, which the command must get too. */
  sigset_t own_mask;
  struct sigaction own_child_action;
};

static bool is_blank(const char *text) { return !text || !span_length(span_trim(span_of(text))); }

static void read_options(struct job *job, int argc, char **argv) {
  static const struct option options[] = {{"output", required_argument, NULL, 'o'},
                                          {"test", required_argument, NULL, 't'},
                                          HELP_OPTION,
                                          {0}};
  for (int option; (option = next_option(argc, argv, "+:ho:", options, &run_subcommand)) != -1;) {
    if (is_blank(optarg))
      die("%s needs a name; see 'instr run --help'", option == 'o' ? "--output" : "--test");
    if (option == 'o')
      job->output = optarg;
    else
      setenv("INSTR_TEST", optarg, true);
  }
  job->command = argv + optind;
  if (!*job->command)
    die("give a command to run, as in 'instr run -- make check'");
}

/* See run_mark.h. If this fails, a process that has lost the variables starts a run of its own. */
static void leave_mark(void) {
  static const char *const variables[] = {"INSTR_OUTPUT", "INSTR_REPORT", "INSTR_TEST"};
  int first = memfd_create(RUN_SETTINGS_NAME, MFD_CLOEXEC);
  /* If stderr is closed, the file must not take its place. */
  int file = fcntl(first, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(first);
  for (size_t i = 0; i < sizeof variables / sizeof *variables; i++)
    if (!is_blank(getenv(variables[i])))
      dprintf(file, "%s=%s%c", variables[i], getenv(variables[i]), '\0');
  union run_mark mark = {.pid = (uint32_t)getpid(), .file = (uint16_t)file, .tag = RUN_MARK_TAG};
  struct rlimit locks;
  if (file == mark.file && getrlimit(RLIMIT_LOCKS, &locks) == 0)
    setrlimit(RLIMIT_LOCKS, &(struct rlimit){mark.limit, locks.rlim_max});
}

static void set_variables(const char *folder) {
  setenv("INSTR_OUTPUT", folder, true);
  setenv(ENCLOSING_RUN, folder, true);
  if (is_blank(getenv("INSTR_REPORT")))
    setenv("INSTR_REPORT", "none", true);
  leave_mark();
}

/* Unlike posix_spawnp, execvp runs a script that has no #! line, as a shell would. */
static void start_command(struct job *job) {
  if ((job->pid = fork()) < 0)
    die("cannot run %s: %s", *job->command, strerror(errno));
  if (job->pid)
    return;
  sigaction(SIGCHLD, &job->own_child_action, NULL);
  sigprocmask(SIG_SETMASK, &job->own_mask, NULL);
  execvp(*job->command, job->command);
  int error = errno;
  complain("cannot run %s: %s", *job->command, strerror(error));
  _exit(error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

/* We outlive the command, so that even an interrupted run is gathered. */
static sigset_t take_over_signals(struct job *job) {
  static const int numbers[] = {SIGCHLD, SIGINT,  SIGQUIT, SIGTERM,
                                SIGHUP,  SIGUSR1, SIGUSR2, SIGALRM};
  sigset_t signals;
  sigemptyset(&signals);
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
    sigaddset(&signals, numbers[i]);
  sigset_t blocked = signals;
  /* A write that fails must not cost us the command's status. */
  sigaddset(&blocked, SIGPIPE);
  sigaddset(&blocked, SIGXFSZ);
  sigprocmask(SIG_BLOCK, &blocked, &job->own_mask);
  sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &job->own_child_action);
  return signals;
}

/* A terminal sends these to the whole group, so the command has had its own. */
static bool is_from_keyboard(const siginfo_t *signal) {
  return signal->si_code == SI_KERNEL &&
         (signal->si_signo == SIGINT || signal->si_signo == SIGQUIT);
}

/* Tidying takes at most a twentieth of the time. */
static void await_command(struct job *job, const sigset_t *signals) {
  enum { SHORTEST_REST = 2, RESTS_PER_WORK = 20 };
  struct timespec rest = {SHORTEST_REST, 0};
  while (waitpid(job->pid, &job->status, WNOHANG) == 0) {
    siginfo_t signal;
    if (sigtimedwait(signals, &signal, &rest) < 0) {
      double start = seconds_now();
      if (job->tidying.folder)
        tidy_some(&job->tidying);
      rest.tv_sec = SHORTEST_REST + (time_t)(RESTS_PER_WORK * (seconds_now() - start));
    } else if (signal.si_signo != SIGCHLD && !is_from_keyboard(&signal)) {
      kill(job->pid, signal.si_signo);
    }
  }
}

static enum status gather(struct job *job) {
  place_gather(&job->place, tidy_all(&job->tidying, job->pid, job->status));
  return STATUS_DONE;
}

static bool has_live_data(const char *path) {
  DIR *folder = opendir(path);
  const struct dirent *entry = NULL;
  while (folder && (entry = readdir(folder)) && !is_live_data_name(entry->d_name))
    continue;
  if (folder)
    closedir(folder);
  return entry;
}

static enum status report(struct job *job) {
  sigprocmask(SIG_SETMASK, &job->own_mask, NULL);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  enum status status = write_default_report(job->place.final);
  complain("the run is %s; see it again with 'instr report%s%s'",
           job->output ? job->output : DEFAULT_RUN, job->output ? " " : "",
           job->output ? job->output : "");
  return status;
}

/* A step may exit when it fails, and we must still give the command's status. */
static bool step_succeeds(enum status (*step)(struct job *), struct job *job) {
  pid_t child = fork();
  if (!child)
    _exit((int)step(job));
  int status;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

static void finish_run(struct job *job) {
  bool has_run = has_live_data(job->place.live);
  if (!step_succeeds(gather, job))
    complain("what could not be moved is still in %s", job->place.live);
  else if (has_run)
    step_succeeds(report, job);
  else
    complain("no instrumented program ran; build with instr-gcc or instr-g++ as the compiler");
}

static enum status run(int argc, char **argv) {
  static struct job job;
  read_options(&job, argc, argv);
  sigset_t signals = take_over_signals(&job);
  /* Within another `instr run`, this one only names a test. The outer one gathers and reports. */
  const char *enclosing = job.output ? NULL : getenv(ENCLOSING_RUN);
  if (is_blank(enclosing) || access(enclosing, F_OK) != 0) {
    place_choose(&job.place, job.output, *job.command);
    job.tidying.folder = job.place.live;
  }
  set_variables(job.place.live ? job.place.live : enclosing);
  start_command(&job);
  await_command(&job, &signals);
  if (job.place.live)
    finish_run(&job);
  return WIFEXITED(job.status) ? WEXITSTATUS(job.status)
                               : STATUS_SIGNAL_BASE + WTERMSIG(job.status);
}

const struct subcommand run_subcommand = {
    "run", "run a command, and gather all its processes in one run",
    "usage: instr run [--output=DIR] [--test=NAME] -- COMMAND...\n"
    "\n"
    "Runs the command, gathers every instrumented process that it starts, and prints\n"
    "the report on stderr. Nothing appears in the working tree until the command has\n"
    "ended. The run is then " DEFAULT_RUN ".\n"
    "\n"
    "  -o, --output=DIR  the run folder; one that is used again adds up\n"
    "  --test=NAME       the test that these processes belong to, for\n"
    "                    'instr report --tests'; it sets INSTR_TEST\n"
    "\n"
    "The status is the command's, or 128 plus the signal that ended it.\n"
    "\n"
    "example: instr run -- make check\n",
    run};
