#include "trial.h"

#include "cli.h"
#include "load.h"
#include "progress.h"
#include "trial_input.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static struct {
  const struct trial_setup *setup;
  struct trial *trials;
  size_t count;
  size_t started;
  char *folder;
  char *input;
  char *other_counters;
  sigset_t awaited;
  sigset_t original_mask;
} runner;

double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
  (void)status, (void)type, (void)walk;
  remove(path);
  return 0;
}

static void remove_tree(const char *path) { nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS); }

/* The leader is reaped last, so the group's number cannot have been reused. */
static int end_group(struct trial *trial) {
  int status = 0;
  kill(-trial->pid, SIGKILL);
  waitpid(trial->pid, &status, 0);
  trial->leader = trial->pid;
  trial->pid = 0;
  trial->seconds = seconds_now() - trial->started;
  return status;
}

static void clean_up(void) {
  progress_clear();
  for (size_t i = 0; i < runner.count; i++)
    if (runner.trials[i].pid)
      end_group(&runner.trials[i]);
  remove_tree(runner.folder);
}

static _Noreturn void stop_for(int signal_number) {
  clean_up();
  complain("interrupted");
  signal(signal_number, SIG_DFL);
  raise(signal_number);
  sigprocmask(SIG_UNBLOCK, &runner.awaited, NULL);
  _exit(STATUS_TROUBLE);
}

static void block_signals(void) {
  static const int signals[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
  sigemptyset(&runner.awaited);
  for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
    sigaddset(&runner.awaited, signals[i]);
  /* Under nohup, a hangup is not a request to stop. */
  struct sigaction hangup;
  if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler == SIG_IGN)
    sigdelset(&runner.awaited, SIGHUP);
  signal(SIGCHLD, SIG_DFL);
  sigprocmask(SIG_BLOCK, &runner.awaited, &runner.original_mask);
}

void trials_prepare(const struct trial_setup *setup, struct trial *trials, size_t count) {
  runner.setup = setup;
  runner.trials = trials;
  runner.count = count;
  runner.input = trial_input_path();
  block_signals();
  const char *temporary = getenv("TMPDIR");
  char *folder = format_text("%s/instr-XXXXXX", temporary && *temporary ? temporary : "/tmp");
  if (!mkdtemp(folder) || !(runner.folder = realpath(folder, NULL)))
    die("cannot create %s: %s", folder, strerror(errno));
  free(folder);
  atexit(clean_up);

  const char *others = getenv("INSTR_COUNTER");
  runner.other_counters = others && *others ? format_text("%s,", others) : format_text("%s", "");
  setenv("INSTR_REPORT", "none", true);
  unsetenv("INSTR_BREAK");
  if (setup->program)
    setenv("INSTR_PROGRAM", setup->program, true);
  /* Most trials are meant to crash. */
  struct rlimit core;
  getrlimit(RLIMIT_CORE, &core);
  core.rlim_cur = 0;
  setrlimit(RLIMIT_CORE, &core);
}

char *full_counter_setting(const char *spec) {
  return format_text("%s%s", runner.other_counters, spec);
}

static char *output_path(const struct trial *trial) {
  return format_text("%s/output", trial->folder);
}

static int spawn(struct trial *trial) {
  char *output = output_path(trial);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, runner.input, O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, output, O_WRONLY | O_CREAT | O_APPEND,
                                   0600);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
  posix_spawnattr_setsigmask(&attributes, &runner.original_mask);
  char **command = runner.setup->command;
  int error = posix_spawnp(&trial->pid, command[0], &files, &attributes, command, environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  free(output);
  return error;
}

void trial_start(struct trial *trial, const char *spec, const char *watch) {
  *trial = (struct trial){.folder = format_text("%s/%zu", runner.folder, runner.started++)};
  if (mkdir(trial->folder, 0700) != 0)
    die("cannot create %s: %s", trial->folder, strerror(errno));
  char *counters = full_counter_setting(spec);
  setenv("INSTR_COUNTER", counters, true);
  setenv("INSTR_WATCH", watch ? watch : "", true);
  setenv("INSTR_OUTPUT", trial->folder, true);
  free(counters);
  trial->started = seconds_now();
  int error = spawn(trial);
  if (error) {
    trial->pid = 0;
    die("cannot run %s: %s", runner.setup->command[0], strerror(error));
  }
}

static bool has_exited(const struct trial *trial) {
  siginfo_t child = {0};
  return waitid(P_PID, (id_t)trial->pid, &child, WEXITED | WNOHANG | WNOWAIT) != 0 || child.si_pid;
}

static void await_signal(double seconds) {
  struct timespec limit = {(time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9)};
  int received = sigtimedwait(&runner.awaited, NULL, &limit);
  if (received > 0 && received != SIGCHLD)
    stop_for(received);
}

struct trial *trials_wait(void) {
  const double longest_wait = 3600;
  double timeout = runner.setup->timeout;
  for (double wait = 0;;) {
    await_signal(wait);
    wait = longest_wait;
    bool any_running = false;
    for (struct trial *trial = runner.trials; trial < runner.trials + runner.count; trial++) {
      if (!trial->pid)
        continue;
      double left = timeout > 0 ? trial->started + timeout - seconds_now() : longest_wait;
      bool exited = has_exited(trial);
      if (exited || left <= 0) {
        int status = end_group(trial);
        trial->outcome = !exited ? (struct outcome){OUTCOME_TIMEOUT, 0}
                         : WIFSIGNALED(status)
                             ? (struct outcome){OUTCOME_SIGNAL, WTERMSIG(status)}
                             : (struct outcome){OUTCOME_EXIT, WEXITSTATUS(status)};
        return trial;
      }
      any_running = true;
      wait = left < wait ? left : wait;
    }
    if (!any_running)
      return NULL;
  }
}

void trial_load(const struct trial *trial, struct snapshot *snapshot) {
  size_t file_count = 0;
  *snapshot = (struct snapshot){0};
  load_folder(snapshot, trial->folder, &file_count);
  snapshot_finish(snapshot);
}

static FILE *open_output(const struct trial *trial) {
  char *path = output_path(trial);
  FILE *output = fopen(path, "re");
  if (!output)
    die("cannot read %s: %s", path, strerror(errno));
  free(path);
  return output;
}

bool trial_output_matches(const struct trial *trial, const regex_t *regex) {
  FILE *output = open_output(trial);
  char *line = NULL;
  size_t capacity = 0;
  bool found = false;
  for (ssize_t length; !found && (length = getline(&line, &capacity, output)) > 0;) {
    regmatch_t whole = {0, (regoff_t)(length - (line[length - 1] == '\n'))};
    found = regexec(regex, line, 1, &whole, REG_STARTEND) == 0;
  }
  free(line);
  fclose(output);
  return found;
}

void trial_show_output(const struct trial *trial) {
  FILE *output = open_output(trial);
  char tail[600] = {0};
  fseek(output, -(long)(sizeof tail - 1), SEEK_END);
  size_t size = fread(tail, 1, sizeof tail - 1, output);
  fclose(output);
  if (size)
    complain("the command's output ended with:");
  char *rest = NULL;
  for (char *line = strtok_r(tail, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
    complain("  | %s", line);
}

void trial_discard(struct trial *trial) {
  if (trial->folder)
    remove_tree(trial->folder);
  free(trial->folder);
  trial->folder = NULL;
}

int64_t hits_seen(const struct snapshot *snapshot, const char *spec) {
  for (size_t i = 0; i < snapshot->counters.count; i++) {
    const struct counter_row *row = snapshot->counters.rows[i];
    if (strcmp(row->spec, spec) == 0)
      return (int64_t)row->hit_limit;
  }
  return 0;
}

bool outcome_is_ok(struct outcome outcome) {
  return outcome.kind == OUTCOME_EXIT && outcome.number == 0;
}

struct outcome_name name_outcome(struct outcome outcome) {
  struct outcome_name name = {"ok"};
  const char *signal_name = outcome.kind == OUTCOME_SIGNAL ? sigabbrev_np(outcome.number) : NULL;
  if (outcome.kind == OUTCOME_TIMEOUT)
    snprintf(name.text, sizeof name.text, "timeout");
  else if (signal_name)
    snprintf(name.text, sizeof name.text, "SIG%s", signal_name);
  else if (!outcome_is_ok(outcome))
    snprintf(name.text, sizeof name.text, outcome.kind == OUTCOME_EXIT ? "exit %d" : "SIG%d",
             outcome.number);
  return name;
}
