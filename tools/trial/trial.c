#include "trial.h"

#include "base/cli.h"
#include "base/files.h"
#include "hang.h"
#include "load/load.h"
#include "base/progress.h"
#include "reports.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { LARGEST_PIPED_INPUT = 256 << 20, PATIENCE_MS = 1000 };

static int copy_pipe(void) {
  int copy = memfd_create("input", MFD_CLOEXEC);
  char buffer[65536];
  size_t total = 0;
  for (ssize_t size; (size = read(STDIN_FILENO, buffer, sizeof buffer)) != 0; total += size) {
    if (size < 0 || write(copy, buffer, (size_t)size) != size)
      die("cannot keep a copy of the piped input: %s", strerror(errno));
    if (total > LARGEST_PIPED_INPUT)
      die("the piped input is over 256 MiB; save it to a file, and give that with <");
  }
  if (total)
    complain("every run gets the piped input; pipe it to the replay commands too");
  return copy;
}

/* Every trial gets the same input. It opens this path to read ours from its start: the file
   that it is, a copy of what was piped in, or else /dev/null. */
static char *trial_input_path(void) {
  struct stat status = {0};
  fstat(STDIN_FILENO, &status);
  if (S_ISREG(status.st_mode))
    return format_text("/proc/%d/fd/%d", getpid(), STDIN_FILENO);
  /* A build system may hand down a pipe that nobody ever writes to or closes. */
  if (S_ISFIFO(status.st_mode)) {
    if (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, PATIENCE_MS) > 0)
      return format_text("/proc/%d/fd/%d", getpid(), copy_pipe());
    complain("nothing was piped in within a second, so the command gets no input");
  }
  return format_text("/dev/null");
}

static struct {
  const struct trial_setup *setup;
  struct trial *trials;
  size_t count;
  size_t started;
  char *folder;
  char *input;
  char *other_counters;
  char *preload;
  int signals;
  sigset_t awaited;
  sigset_t original_mask;
} runner;

/* The leader is reaped last, so the group's number cannot have been reused. */
static bool has_exited(const struct trial *trial) {
  siginfo_t child = {0};
  return waitid(P_PID, (id_t)trial->pid, &child, WEXITED | WNOHANG | WNOWAIT) != 0 || child.si_pid;
}

static int end_group(struct trial *trial) {
  int status = 0;
  if (!has_exited(trial))
    kill(-trial->pid, SIGKILL);
  waitpid(trial->pid, &status, 0);
  trial->was_outlived = kill(-trial->pid, SIGKILL) == 0;
  trial->leader = trial->pid;
  trial->pid = 0;
  trial->seconds = seconds_now() - trial->started;
  capture_read(&trial->output, trial->pipe, runner.setup->wanted_line, true);
  close(trial->pipe);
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
  if (runner.setup->when_interrupted && signal_number != SIGPIPE)
    runner.setup->when_interrupted();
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
  runner.signals = signalfd(-1, &runner.awaited, SFD_CLOEXEC | SFD_NONBLOCK);
}

/* The loader splits LD_PRELOAD at colons and spaces, and has no escape for them. */
static char *preload_setting(const char *name) {
  char *own = realpath("/proc/self/exe", NULL);
  char *library = format_text("%.*s%s", own ? (int)(basename(own) - own) : 0, own ? own : "", name);
  if (access(library, R_OK) != 0)
    die("cannot use %s: %s; link to this program instead of copying it", library, strerror(errno));
  char *link = strpbrk(library, ": ") ? format_text("%s/%s", runner.folder, name) : NULL;
  if (link && (strpbrk(link, ": ") || symlink(library, link) != 0))
    die("cannot preload %s, whose path has a space or a colon", library);
  if (link && runner.setup->logs_reports)
    complain("%s has a space or a colon in its path, so a replay's LD_PRELOAD needs a link to it",
             library);
  const char *others = getenv("LD_PRELOAD");
  char *setting =
      format_text("%s%s%s", link ? link : library, others ? ":" : "", others ? others : "");
  free(link);
  free(library);
  free(own);
  return setting;
}

const char *trials_preload(void) { return runner.preload; }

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
  unsetenv("INSTR_HEAP");
  unsetenv("INSTR_HEAP_BREAK");
  runner.preload = preload_setting(setup->replaces_heap ? "libinstr-heap.so" : "libinstr-probe.so");
  setenv("LD_PRELOAD", runner.preload, true);
  if (setup->program)
    setenv("INSTR_PROGRAM", setup->program, true);
  /* Most trials are meant to crash. */
  struct rlimit core;
  getrlimit(RLIMIT_CORE, &core);
  core.rlim_cur = 0;
  setrlimit(RLIMIT_CORE, &core);
}

char *full_counter_setting(const char *spec) {
  int length = (int)strlen(runner.other_counters);
  return format_text("%.*s%s", length - (length && !spec), runner.other_counters, spec ? spec : "");
}

static char *output_path(const struct trial *trial) {
  return format_text("%s/" TRACE_OUTPUT_FILE, trial->folder);
}

static int spawn(struct trial *trial) {
  char *output = output_path(trial);
  if (mkfifo(output, 0600) != 0 ||
      (trial->pipe = open(output, O_RDWR | O_NONBLOCK | O_CLOEXEC)) < 0)
    die("cannot create %s: %s", output, strerror(errno));
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, runner.input, O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, output, O_WRONLY, 0);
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

enum { SANITIZER_COUNT = 4 };
static const char *const sanitizer_variables[SANITIZER_COUNT] = {"ASAN_OPTIONS", "LSAN_OPTIONS",
                                                                 "TSAN_OPTIONS", "UBSAN_OPTIONS"};

/* These come last, and so win. Naming the frames here is quicker, and is done once. */
static int spawn_logging_reports(struct trial *trial) {
  char *before[SANITIZER_COUNT];
  for (int i = 0; i < SANITIZER_COUNT; i++) {
    const char *given = getenv(sanitizer_variables[i]);
    before[i] = format_text("%s", given ? given : "");
    char *options = format_text(
        "%s:log_path='%s/" REPORT_FILE "':log_exe_name=0:symbolize=%d:print_summary=1:color=never:"
        "fast_unwind_on_malloc=0:stack_trace_format='#%%n (%%m+%%o)':strip_path_prefix=''%s",
        before[i], trial->folder, strstr(before[i], "suppressions") != NULL,
        i == SANITIZER_COUNT - 1 ? ":print_stacktrace=1:report_error_type=1" : "");
    setenv(sanitizer_variables[i], options, true);
    free(options);
  }
  int error = spawn(trial);
  for (int i = 0; i < SANITIZER_COUNT; i++) {
    setenv(sanitizer_variables[i], before[i], true);
    free(before[i]);
  }
  return error;
}

void trial_start(struct trial *trial, const char *spec, const char *watch) {
  *trial = (struct trial){.folder = format_text("%s/%zu", runner.folder, runner.started++)};
  if (mkdir(trial->folder, 0700) != 0)
    die("cannot create %s: %s", trial->folder, strerror(errno));
  char *counters = full_counter_setting(spec);
  setenv("INSTR_COUNTER", *counters ? counters : NO_VALUE, true);
  setenv("INSTR_WATCH", watch ? watch : NO_VALUE, true);
  setenv("INSTR_OUTPUT", trial->folder, true);
  setenv("INSTR_TRACE", trial->folder, true);
  setenv("INSTR_PROCESS", runner.setup->process ? runner.setup->process : NO_VALUE, true);
  free(counters);
  trial->started = seconds_now();
  int error = (runner.setup->logs_reports ? spawn_logging_reports : spawn)(trial);
  if (error) {
    trial->pid = 0;
    die("cannot run %s: %s", runner.setup->command[0], strerror(error));
  }
}

static void await_signal_or_output(double seconds) {
  struct pollfd *sources = allocate(runner.count + 1, sizeof *sources);
  for (size_t i = 0; i < runner.count; i++)
    sources[i] = (struct pollfd){runner.trials[i].pid ? runner.trials[i].pipe : -1, POLLIN, 0};
  sources[runner.count] = (struct pollfd){runner.signals, POLLIN, 0};
  poll(sources, runner.count + 1, seconds > 0 ? (int)(seconds * 1000) + 1 : 0);
  for (size_t i = 0; i < runner.count; i++)
    if (sources[i].revents)
      capture_read(&runner.trials[i].output, sources[i].fd, runner.setup->wanted_line, false);
  free(sources);
  for (struct signalfd_siginfo received; read(runner.signals, &received, sizeof received) > 0;)
    if (received.ssi_signo != SIGCHLD)
      stop_for((int)received.ssi_signo);
}

struct trial *trials_wait(void) {
  const double longest_wait = 3600;
  double timeout = runner.setup->timeout;
  for (double wait = 0;;) {
    await_signal_or_output(wait);
    wait = longest_wait;
    bool any_running = false;
    for (struct trial *trial = runner.trials; trial < runner.trials + runner.count; trial++) {
      if (!trial->pid)
        continue;
      double left = timeout > 0 ? trial->started + timeout - seconds_now() : longest_wait;
      bool exited = has_exited(trial);
      if (exited || left <= 0) {
        if (!exited && runner.setup->inspects_hangs)
          note_and_end_hung_processes(trial->folder);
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

void trial_trace(const struct trial *trial, struct trace *trace) {
  trace_load(trace, trial->folder);
}

bool trial_output_matches(const struct trial *trial, const regex_t *regex) {
  return regex == runner.setup->wanted_line ? trial->output.has_wanted_line
                                            : capture_matches(&trial->output, regex);
}

void trial_show_output(const struct trial *trial) {
  char tail[600] = {0};
  size_t size = trial->output.size < sizeof tail ? trial->output.size : sizeof tail - 1;
  memcpy(tail, trial->output.bytes + trial->output.size - size, size);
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
  capture_free(&trial->output);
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
