#include "run.h"

#include "base/cli.h"
#include "base/files.h"
#include "base/progress.h"
#include "hang.h"
#include "load/load.h"
#include "shared/base/assertion.h"
#include "usage.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Each process maps the whole journal, so a limit on its address space must leave room for it. */
enum { FIRST_JOURNAL_SIZE = 4 << 20, JOURNAL_GROWTH = 8 };

static const double second_look = 0.05;
static const double between_weighings = 0.02;

static struct {
  const struct runner_setup *setup;
  struct trial *trials;
  struct keeper *keepers;
  size_t count;
  size_t started;
  char *folder; /* NULL if TMPDIR had no room for it */
  uint64_t journal_size;
  uint64_t largest_journal;
  int signals;
  sigset_t awaited;
  sigset_t original_mask;
} runner = {.journal_size = FIRST_JOURNAL_SIZE};

static struct keeper keeper_of(const struct trial *trial) {
  return runner.keepers[trial - runner.trials];
}

static void clean_up(void) {
  progress_clear();
  size_t count = runner.count;
  while (runner.count)
    keeper_dismiss(runner.keepers[--runner.count]);
  for (struct trial *trial = runner.trials; trial < runner.trials + count; trial++)
    if (runner.setup->when_cut_short && trial_is_running(trial)) {
      trial_read_so_far(trial);
      runner.setup->when_cut_short(trial);
    }
  if (runner.folder)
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
}

static bool is_out_of_space(int error) { return error == ENOSPC || error == EDQUOT; }

void trials_prepare(const struct runner_setup *setup, struct trial *trials, size_t count) {
  stdin_prepare();
  runner.setup = setup;
  runner.trials = trials;
  /* Most trials are meant to crash. */
  struct rlimit limit;
  getrlimit(RLIMIT_CORE, &limit);
  limit.rlim_cur = 0;
  setrlimit(RLIMIT_CORE, &limit);
  getrlimit(RLIMIT_FSIZE, &limit);
  runner.largest_journal = limit.rlim_cur < LARGEST_JOURNAL ? limit.rlim_cur : LARGEST_JOURNAL;
  block_signals();
  runner.keepers = allocate(count, sizeof *runner.keepers);
  atexit(clean_up);
  for (; runner.count < count; runner.count++)
    runner.keepers[runner.count] = keeper_start(&runner.original_mask, setup->grace);
  runner.signals = signalfd(-1, &runner.awaited, SFD_CLOEXEC | SFD_NONBLOCK);
  runner.folder =
      setup->folder ? format_text("%s", setup->folder) : make_temporary_folder("instr-");
  if (!runner.folder && !is_out_of_space(errno))
    die("cannot create a folder in %s: %s", folder_for_temporaries(), strerror(errno));
  settings_prepare(runner.folder ? runner.folder : "");
}

/* Starting */

static const char *path_in(struct trial *trial, const char *name) {
  return ARENA_JOIN(&trial->arena, trial->folder, "/", name);
}

static bool make_journal(struct trial *trial) {
  struct journal journal = {JOURNAL_VERSION, trial->journal_size, trial->settings.survey,
                            .used = sizeof journal};
  for (enum trial_variable each = 0; each < TRIAL_VARIABLE_COUNT; each++)
    if ((trial->settings.variables[each] || each == VARIABLE_PROGRAM) && each != VARIABLE_RETURN &&
        each != VARIABLE_DETAILS)
      journal.variables[each] = hash_of_value(trial->settings.variables[each]);
  int file = open(path_in(trial, JOURNAL_FILE), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  bool is_made = file >= 0 && write(file, &journal, sizeof journal) == sizeof journal &&
                 ftruncate(file, (off_t)journal.size) == 0;
  if (file >= 0)
    close(file);
  return is_made;
}

/* Returns the end that the run writes to, or -1 with errno set. */
static int make_files(struct trial *trial) {
  const char *output = path_in(trial, OUTPUT_FILE);
  errno = ENOSPC;
  if (!runner.folder || mkdir(trial->folder, 0700) != 0 || mkfifo(output, 0600) != 0 ||
      (trial->settings.library != NO_LIBRARY && !make_journal(trial)) ||
      (trial->pipe = open(output, O_RDWR | O_NONBLOCK | O_CLOEXEC)) < 0)
    return -1;
  return open(output, O_WRONLY | O_CLOEXEC);
}

static void launch(struct trial *trial) {
  trial->journal_size =
      runner.journal_size < runner.largest_journal ? runner.journal_size : runner.largest_journal;
  bool has_room =
      trial->settings.library == NO_LIBRARY || trial->journal_size > sizeof(struct journal);
  int output = has_room ? make_files(trial) : -1;
  if (output < 0 && has_room && !is_out_of_space(errno))
    die("cannot create files in %s: %s", trial->folder, strerror(errno));
  if (output < 0) {
    trial->trace.losses = has_room ? LOST_TO_NO_SPACE : LOST_TO_SIZE;
    trial->stage = TRIAL_OVER;
    return;
  }
  const struct origin *origin = trial->settings.origin;
  if (trial->settings.survey.is_rehearsal || trial->settings.survey.guards_files)
    write_file(path_in(trial, LIST_FILE), trial->settings.list, 0);
  trial->input = stdin_open(origin ? origin->input : NULL);
  trial->started = seconds_now();
  trial->next_look = trial->settings.first_look;
  trial->next_weighing = trial->settings.most.resident ? between_weighings : 0;
  trial->written_before = trial->next_weighing > 0 ? written_by(keeper_of(trial).pid) : 0;
  trial->next_reminder = trial->settings.timeout > 0 ? 0 : runner.setup->seconds_to_reminder;
  trial->stage = TRIAL_RUNNING;
  struct words environment = trial_environment(&trial->settings, trial->folder, &trial->arena);
  keeper_run(keeper_of(trial), origin ? origin->folder : NULL, trial->settings.command, environment,
             trial->input.file, output);
  free(environment.items);
  close(output);
}

static void discard(struct trial *trial) {
  ASSERT(trial->stage == TRIAL_IDLE);
  if (trial->folder && runner.folder)
    remove_tree(trial->folder);
  free(trial->folder);
  capture_free(&trial->output);
  trace_free(&trial->trace);
  free(trial->seen.ends);
  free(trial->seen.threads);
  arena_free(&trial->arena);
  *trial = (struct trial){0};
}

void trial_start(struct trial *trial, const struct trial_settings *settings) {
  discard(trial);
  trial->settings = *settings;
  trial->folder = format_text("%s/%zu", runner.folder ? runner.folder : "", runner.started++);
  launch(trial);
}

/* Ending */

static void add_end(struct trial *trial, struct observed_end end) {
  trial->seen.ends = make_room(trial->seen.ends, trial->seen.end_count, sizeof end);
  trial->seen.ends[trial->seen.end_count++] = end;
}

static void load_trace(struct trial *trial) {
  trace_free(&trial->trace);
  trial->seen.command = trial->settings.command.items[0];
  trial->seen.leader = trial->leader;
  trial->seen.birth = trial->settings.origin ? trial->settings.origin->birth : 0;
  if (trial->settings.library != NO_LIBRARY)
    trace_load(&trial->trace, trial->folder, &trial->seen);
}

static void look_at_threads(struct trial *trial) {
  size_t count;
  pid_t *alive = descendants_of(keeper_of(trial).pid, &count);
  trial->seen.thread_count = 0;
  for (size_t i = 0; i < count; i++)
    observe_threads(&trial->seen, alive[i], &trial->arena);
  free(alive);
}

static void kill_rest(struct trial *trial) {
  pid_t *alive = descendants_of(keeper_of(trial).pid, &trial->killed);
  for (size_t i = 0; i < trial->killed; i++)
    add_end(trial, (struct observed_end){alive[i], END_KILLED_BY_US, SIGKILL});
  free(alive);
  keeper_kill(keeper_of(trial));
  trial->stage = TRIAL_BEING_KILLED;
}

static void cut_short(struct trial *trial, struct outcome why) {
  trial->outcome = why;
  trial->seconds = seconds_now() - trial->started;
  kill_rest(trial);
}

/* A limit on its address space would stop a sanitizer, or any program that reserves much. */
static void weigh(struct trial *trial) {
  struct usage now = usage_below(keeper_of(trial).pid);
  now.written -= trial->written_before;
  raise_usage(&trial->usage, now);
  trial->next_weighing = seconds_now() - trial->started + between_weighings;
  if (trial->usage.resident > trial->settings.most.resident)
    cut_short(trial, (struct outcome){OUTCOME_TOO_MUCH_MEMORY, 0});
  else if (trial->usage.written > trial->settings.most.written)
    cut_short(trial, (struct outcome){OUTCOME_TOO_MUCH_OUTPUT, 0});
}

/* A command that is merely slow gets one reminder, and not one in every run. */
static void remind_of_timeout(struct trial *trial) {
  static bool has_reminded;
  if (!has_reminded)
    complain("this run has taken %.0f s; if it hangs, stop it and give --timeout",
             trial->next_reminder);
  has_reminded = true;
  trial->next_reminder = 0;
}

/* One look could catch a slow run as it passes the place of a known hang, so it takes two. */
static void look_for_known_hang(struct trial *trial, double elapsed) {
  look_at_threads(trial);
  load_trace(trial);
  bool is_known = runner.setup->is_known_hang(trial);
  if (is_known && trial->seemed_known_hang) {
    cut_short(trial, (struct outcome){OUTCOME_TIMEOUT, 0});
    return;
  }
  trial->seen.thread_count = 0;
  trial->seemed_known_hang = is_known;
  trial->next_look = is_known ? elapsed + second_look : 2 * elapsed;
}

static void finish(struct trial *trial) {
  capture_read(&trial->output, trial->pipe, runner.setup->wanted_line, true);
  close(trial->pipe);
  trial->left_input_unread = stdin_is_unread(&trial->input);
  stdin_close(&trial->input);
  load_trace(trial);
  trial->stage = TRIAL_OVER;
  trial->filled_disk = trial->settings.library != NO_LIBRARY && is_disk_full(trial->folder, 0);
  trial->will_fit_next_time =
      trial->trace.losses == LOST_TO_SIZE && trial->journal_size < runner.largest_journal;
  /* Only a clean run's outputs earn more room, since a trial may write without end. */
  bool wants_room = trial->trace.has_cut_outputs && trial->settings.survey.limit &&
                    trial->journal_size < LARGEST_JOURNAL / 2;
  if ((trial->will_fit_next_time || wants_room) && runner.journal_size == trial->journal_size)
    runner.journal_size *= JOURNAL_GROWTH;
}

static void take_news(struct trial *trial, struct keeper_news news) {
  bool is_signal = WIFSIGNALED(news.number);
  /* A part of the command may be gone once the command has ended. It then leaves no trace. */
  if (news.kind == NEWS_ALL_ENDED || (news.kind == NEWS_CANNOT_START && trial->settings.origin))
    finish(trial);
  else if (news.kind == NEWS_CANNOT_START)
    die("cannot run %s: %s", trial->settings.command.items[0], strerror(news.number));
  else if (news.kind == NEWS_STARTED)
    trial->leader = news.pid;
  else if (news.kind == NEWS_READ_TERMINAL)
    trial->read_terminal = true;
  else
    add_end(trial, (struct observed_end){news.pid, is_signal ? END_SIGNAL : END_EXIT,
                                         is_signal ? WTERMSIG(news.number) : 0});
  if (news.kind != NEWS_ENDED || news.pid != trial->leader || trial->stage != TRIAL_RUNNING)
    return;
  trial->outcome = is_signal ? (struct outcome){OUTCOME_SIGNAL, WTERMSIG(news.number)}
                             : (struct outcome){OUTCOME_EXIT, WEXITSTATUS(news.number)};
  trial->seconds = seconds_now() - trial->started;
  trial->stage = TRIAL_LINGERING;
}

static bool is_active(const struct trial *trial) {
  return trial->stage != TRIAL_IDLE && trial->stage != TRIAL_OVER;
}

static double sooner(double deadline, double other) {
  return other > 0 && other < deadline ? other : deadline;
}

/* Does what is due, and returns the seconds until more will be. */
static double keep_time(struct trial *trial) {
  const double longest_wait = 3600;
  const struct trial_settings *settings = &trial->settings;
  double elapsed = seconds_now() - trial->started;
  double deadline = elapsed + longest_wait;
  if (trial->stage == TRIAL_LINGERING) {
    deadline = trial->seconds + settings->linger;
    if (elapsed >= deadline)
      kill_rest(trial);
  } else if (trial->stage == TRIAL_RUNNING) {
    if (settings->timeout > 0 && elapsed >= settings->timeout) {
      if (runner.setup->is_known_hang)
        look_at_threads(trial);
      cut_short(trial, (struct outcome){OUTCOME_TIMEOUT, 0});
    } else if (trial->next_look > 0 && elapsed >= trial->next_look) {
      look_for_known_hang(trial, elapsed);
    } else if (trial->next_weighing > 0 && elapsed >= trial->next_weighing) {
      weigh(trial);
    } else if (trial->next_reminder > 0 && elapsed >= trial->next_reminder) {
      remind_of_timeout(trial);
    }
    deadline = sooner(sooner(deadline, settings->timeout), trial->next_look);
    deadline = sooner(sooner(deadline, trial->next_weighing), trial->next_reminder);
  }
  return deadline - elapsed;
}

enum { NEWS, OUTPUT, INPUT, SOURCES_OF_TRIAL };

static void await_events(double seconds) {
  size_t count = runner.count * SOURCES_OF_TRIAL;
  struct pollfd *sources = allocate(count + 1, sizeof *sources);
  for (size_t i = 0; i < runner.count; i++) {
    const struct trial *trial = &runner.trials[i];
    struct pollfd *own = &sources[i * SOURCES_OF_TRIAL];
    own[NEWS] = (struct pollfd){is_active(trial) ? keeper_of(trial).line : -1, POLLIN, 0};
    own[OUTPUT] = (struct pollfd){is_active(trial) ? trial->pipe : -1, POLLIN, 0};
    own[INPUT] = is_active(trial) ? stdin_awaits(&trial->input) : own[OUTPUT];
  }
  sources[count] = (struct pollfd){runner.signals, POLLIN, 0};
  poll(sources, count + 1, seconds > 0 ? (int)(seconds * 1000) + 1 : 0);
  for (struct signalfd_siginfo received; read(runner.signals, &received, sizeof received) > 0;)
    if (received.ssi_signo != SIGCHLD)
      stop_for((int)received.ssi_signo);
  for (size_t i = 0; i < runner.count; i++) {
    struct trial *trial = &runner.trials[i];
    const struct pollfd *own = &sources[i * SOURCES_OF_TRIAL];
    if (own[OUTPUT].revents)
      capture_read(&trial->output, trial->pipe, runner.setup->wanted_line, false);
    if (own[INPUT].revents)
      stdin_feed(&trial->input);
    for (struct keeper_news news; is_active(trial) && keeper_news(keeper_of(trial), &news);)
      take_news(trial, news);
  }
  free(sources);
}

struct trial *trials_wait(void) {
  for (double wait = 0;;) {
    await_events(wait);
    bool any_active = false;
    for (struct trial *trial = runner.trials; trial < runner.trials + runner.count; trial++) {
      if (trial->stage == TRIAL_OVER) {
        trial->stage = TRIAL_IDLE;
        return trial;
      }
      if (!is_active(trial))
        continue;
      double left = keep_time(trial);
      wait = !any_active || left < wait ? left : wait;
      any_active = true;
    }
    if (!any_active)
      return NULL;
  }
}

void trial_run(struct trial *trial, const struct trial_settings *settings) {
  do {
    trial_start(trial, settings);
    struct trial *ended = trials_wait();
    ASSERT(ended == trial);
  } while (trial->will_fit_next_time);
  if (trial_losses(trial))
    die("%s", explain_losses(trial_losses(trial)));
}

/* What it showed */

uint64_t trial_losses(const struct trial *trial) {
  return trial->trace.losses | (trial->filled_disk ? LOST_TO_NO_SPACE : 0);
}

bool trial_is_running(const struct trial *trial) { return trial->stage != TRIAL_IDLE; }

void trial_read_so_far(struct trial *trial) {
  if (is_active(trial))
    load_trace(trial);
}

void trial_copy_trace(const struct trial *trial, struct trace *copy) {
  *copy = (struct trace){0};
  if (trial->trace.count || trial->trace.unseen_count)
    trace_load(copy, trial->folder, &trial->seen);
}

void trial_load(const struct trial *trial, struct snapshot *snapshot) {
  size_t file_count = 0;
  *snapshot = (struct snapshot){0};
  load_folder(snapshot, trial->folder, &file_count);
  snapshot_finish(snapshot);
}

bool trial_output_matches(const struct trial *trial, const regex_t *regex) {
  return regex == runner.setup->wanted_line ? trial->output.has_wanted_line
                                            : capture_matches(&trial->output, regex);
}

void trial_show_output(const struct trial *trial) {
  char tail[600] = {0};
  size_t size = trial->output.size < sizeof tail ? trial->output.size : sizeof tail - 1;
  if (!size)
    return;
  memcpy(tail, trial->output.bytes + trial->output.size - size, size);
  complain("the command's output ended with:");
  char *rest = NULL;
  for (char *line = strtok_r(tail, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
    complain("  | %s", line);
}

bool outcome_is_ok(struct outcome outcome) {
  return outcome.kind == OUTCOME_EXIT && outcome.number == 0;
}

bool is_same_outcome(struct outcome a, struct outcome b) {
  return a.kind == b.kind && a.number == b.number;
}

int shell_status(struct outcome outcome) {
  return outcome.kind == OUTCOME_EXIT     ? outcome.number
         : outcome.kind == OUTCOME_SIGNAL ? SIGNALLED + outcome.number
                                          : SIGNALLED + SIGKILL;
}

struct outcome_name name_outcome(struct outcome outcome) {
  struct outcome_name name = {"ok"};
  const char *signal_name = outcome.kind == OUTCOME_SIGNAL ? sigabbrev_np(outcome.number) : NULL;
  static const char *const limits[] = {[OUTCOME_TIMEOUT] = "timeout",
                                       [OUTCOME_TOO_MUCH_MEMORY] = "too much memory",
                                       [OUTCOME_TOO_MUCH_OUTPUT] = "too much output"};
  if (limits[outcome.kind])
    snprintf(name.text, sizeof name.text, "%s", limits[outcome.kind]);
  else if (signal_name)
    snprintf(name.text, sizeof name.text, "SIG%s", signal_name);
  else if (!outcome_is_ok(outcome))
    snprintf(name.text, sizeof name.text, outcome.kind == OUTCOME_EXIT ? "exit %d" : "SIG%d",
             outcome.number);
  return name;
}
