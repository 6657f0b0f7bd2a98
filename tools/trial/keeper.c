#include "keeper.h"

#include "base/cli.h"
#include "base/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

enum { TICK_MS = 20 };

/* The folder follows, and the words of the command and the environment. With none, it asks for the
 * kill. */
struct request {
  size_t command_count;
  size_t size;
};

union passed_files {
  struct cmsghdr header;
  char bytes[CMSG_SPACE(2 * sizeof(int))];
};

/* Processes */

struct listed_process {
  pid_t pid, parent;
};

static struct listed_process *list_processes(size_t *count) {
  struct listed_process *list = NULL;
  *count = 0;
  DIR *listing = opendir("/proc");
  for (const struct dirent *entry; listing && (entry = readdir(listing));) {
    char *path = format_text("/proc/%s/stat", entry->d_name);
    char *text = is_digit(*entry->d_name) ? (char *)read_file(path).begin : NULL;
    /* It is PID (NAME) STATE PARENT, and the name may hold anything. */
    const char *state = text && strrchr(text, ')') ? strrchr(text, ')') + strlen(") ") : NULL;
    if (state) {
      list = make_room(list, *count, sizeof *list);
      list[(*count)++] = (struct listed_process){(pid_t)strtol(text, NULL, 10),
                                                 (pid_t)strtol(state + 1, NULL, 10)};
    }
    free(text);
    free(path);
  }
  if (listing)
    closedir(listing);
  return list;
}

pid_t *descendants_of(pid_t ancestor, size_t *count) {
  size_t listed;
  struct listed_process *list = list_processes(&listed);
  pid_t *found = allocate(listed, sizeof *found);
  *count = 0;
  for (size_t next = 0; next <= *count; next++)
    for (size_t i = 0; i < listed && *count < listed; i++)
      if (list[i].parent == (next ? found[next - 1] : ancestor))
        found[(*count)++] = list[i].pid;
  free(list);
  return found;
}

/* The keeper's side */

static struct {
  pid_t master;
  int line;
  sigset_t blocked_in_runs;
  double grace;
  bool has_run;
  pid_t group;
  bool runs_part; /* of the user's command, whose parent would have been another part */
  /* Both are negative if there is no terminal. */
  int terminal, terminal_master;
  struct termios modes;
  bool has_typed_end;
} own = {.terminal = -1, .terminal_master = -1};

static void tell(struct keeper_news news) { send(own.line, &news, sizeof news, MSG_NOSIGNAL); }

static bool has_terminal_input(void) {
  return poll(&(struct pollfd){own.terminal, POLLIN, 0}, 1, 0) != 0;
}

/* The news of all that has ended goes in one piece. instr then never sees the command's end without
   that of the run, and so never looks for processes that are not there. */
static void reap(bool gives_up) {
  struct keeper_news *news = NULL;
  size_t count = 0;
  int status;
  pid_t pid;
  while ((pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
    news = make_room(news, count, sizeof *news);
    news[count++] = (struct keeper_news){NEWS_ENDED, pid, status};
  }
  if (own.has_run && (pid < 0 || gives_up)) {
    if (own.has_typed_end && !has_terminal_input())
      tell((struct keeper_news){.kind = NEWS_READ_TERMINAL});
    news = make_room(news, count, sizeof *news);
    news[count++] = (struct keeper_news){.kind = NEWS_ALL_ENDED};
    own.has_run = false;
  }
  if (count)
    send(own.line, news, count * sizeof *news, MSG_NOSIGNAL);
  free(news);
}

static void await_child(void) {
  sigset_t child;
  sigemptyset(&child);
  sigaddset(&child, SIGCHLD);
  sigtimedwait(&child, NULL, &(struct timespec){0, TICK_MS * 1000000L});
}

/* make deletes the target that it was writing if it gets SIGTERM, which a shell does not have its
   background jobs ignore as it does SIGINT. */
static void ask_run_to_end(void) {
  if (!own.has_run || own.grace <= 0)
    return;
  kill(-own.group, SIGTERM);
  for (double end = seconds_now() + own.grace; own.has_run && seconds_now() < end; reap(false))
    await_child();
}

/* A process may fork between the listing and the kill. One of another user's cannot be killed. */
static void kill_run(void) {
  while (own.has_run) {
    size_t count;
    pid_t *alive = descendants_of(getpid(), &count);
    bool has_killed = false;
    for (size_t i = 0; i < count; i++)
      has_killed |= kill(alive[i], SIGKILL) == 0;
    free(alive);
    await_child();
    reap(!has_killed);
  }
}

static void open_terminal(void) {
  int users = open("/dev/tty", O_RDWR | O_CLOEXEC);
  struct winsize size = {0};
  bool is_wanted = users >= 0 || isatty(STDIN_FILENO);
  ioctl(users >= 0 ? users : STDIN_FILENO, TIOCGWINSZ, &size);
  close(users);
  setsid();
  int master = is_wanted ? posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC) : -1;
  if (master < 0 || unlockpt(master) != 0 ||
      (own.terminal = open(ptsname(master), O_RDWR | O_CLOEXEC)) < 0)
    return;
  own.terminal_master = master;
  ioctl(own.terminal, TIOCSWINSZ, &size);
  tcgetattr(own.terminal, &own.modes);
}

/* Nobody reads this terminal or types at it. A run that waits for input gets the end of it. */
static void serve_terminal(bool is_tick) {
  char ignored[4096];
  while (read(own.terminal_master, ignored, sizeof ignored) > 0)
    continue;
  if (!is_tick || has_terminal_input())
    return;
  if (own.has_typed_end)
    tell((struct keeper_news){.kind = NEWS_READ_TERMINAL});
  own.has_typed_end = write(own.terminal_master, &own.modes.c_cc[VEOF], 1) == 1;
}

static void start_run(struct request request, const int files[2]) {
  char *bytes = allocate(request.size, 1);
  recv(own.line, bytes, request.size, MSG_WAITALL);
  struct words all = split_words((struct span){bytes, bytes + request.size});
  const char *folder = all.items[0];
  struct words command = {0};
  words_add_all(&command, (struct words){all.items + 1, request.command_count});
  struct words environment = {all.items + 1 + command.count, all.count - 1 - command.count};
  own.runs_part = *folder;
  int nothing = files[1] < 0 && own.terminal < 0 ? open("/dev/null", O_RDONLY | O_CLOEXEC) : -1;
  int input = files[1] >= 0 ? files[1] : nothing >= 0 ? nothing : own.terminal;
  if (own.terminal >= 0)
    tcsetattr(own.terminal, TCSAFLUSH, &own.modes);
  own.has_typed_end = false;
  pid_t pid = spawn_program(&(struct spawn){command,
                                            environment,
                                            {input, files[0], files[0]},
                                            &own.blocked_in_runs,
                                            true,
                                            *folder ? folder : NULL});
  tell((struct keeper_news){pid < 0 ? NEWS_CANNOT_START : NEWS_STARTED, pid, errno});
  own.has_run = pid > 0;
  own.group = pid;
  /* If the run has been quick to use the terminal, it has been stopped for that. */
  if (pid > 0 && own.terminal >= 0 && tcsetpgrp(own.terminal, pid) == 0)
    kill(-pid, SIGCONT);
  close(nothing);
  close(files[0]);
  close(files[1]);
  free(command.items);
  free(all.items);
  free(bytes);
}

/* Returns false once instr has gone. */
static bool serve_request(void) {
  struct request request;
  union passed_files passed = {0};
  struct msghdr message = {.msg_iov = &(struct iovec){&request, sizeof request},
                           .msg_iovlen = 1,
                           .msg_control = passed.bytes,
                           .msg_controllen = sizeof passed};
  if (recvmsg(own.line, &message, MSG_WAITALL | MSG_CMSG_CLOEXEC) != sizeof request)
    return false;
  int files[2] = {-1, -1};
  if (message.msg_controllen)
    memcpy(files, CMSG_DATA(&passed.header), passed.header.cmsg_len - CMSG_LEN(0));
  if (request.size)
    start_run(request, files);
  else
    kill_run();
  return true;
}

static _Noreturn void keep(void) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, NULL);
  int signals = signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  open_terminal();
  for (bool goes_on = true; goes_on;) {
    struct pollfd sources[] = {
        {own.line, POLLIN, 0}, {signals, POLLIN, 0}, {own.terminal_master, POLLIN, 0}};
    int ready = poll(sources, 3, own.has_run && own.terminal >= 0 ? TICK_MS : -1);
    if (own.terminal >= 0)
      serve_terminal(!ready);
    /* A script that asks its parent to stop means instr. */
    for (struct signalfd_siginfo got; read(signals, &got, sizeof got) > 0;)
      if (!own.runs_part && (got.ssi_signo == SIGINT || got.ssi_signo == SIGTERM))
        kill(own.master, (int)got.ssi_signo);
    reap(false);
    goes_on = !sources[0].revents || serve_request();
  }
  ask_run_to_end();
  kill_run();
  _exit(0);
}

/* instr's side */

struct keeper keeper_start(const sigset_t *blocked_signals, double grace) {
  int line[2];
  own.grace = grace;
  own.master = getpid();
  own.blocked_in_runs = *blocked_signals;
  pid_t pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, line) == 0 ? fork() : -1;
  if (pid < 0)
    die("cannot start a process: %s", strerror(errno));
  close(line[pid ? 1 : 0]);
  own.line = line[1];
  if (!pid)
    keep();
  return (struct keeper){pid, line[0]};
}

static _Noreturn void lose_keeper(void) {
  die("the command has killed the process that started it");
}

void keeper_run(struct keeper keeper, const char *folder, struct words command,
                struct words environment, int input, int output) {
  struct words all = {0};
  words_add(&all, folder ? folder : "");
  words_add_all(&all, command);
  words_add_all(&all, environment);
  struct span bytes = join_words(all);
  struct request request = {command.count, span_length(bytes)};
  size_t size = (input < 0 ? 1 : 2) * sizeof(int);
  union passed_files passed = {0};
  passed.header = (struct cmsghdr){CMSG_LEN(size), SOL_SOCKET, SCM_RIGHTS};
  memcpy(CMSG_DATA(&passed.header), (int[]){output, input}, size);
  struct iovec parts[] = {{&request, sizeof request}, {(char *)bytes.begin, request.size}};
  if (sendmsg(keeper.line,
              &(struct msghdr){.msg_iov = parts,
                               .msg_iovlen = 2,
                               .msg_control = passed.bytes,
                               .msg_controllen = CMSG_SPACE(size)},
              MSG_NOSIGNAL) != (ssize_t)(sizeof request + request.size))
    lose_keeper();
  free((char *)bytes.begin);
  free(all.items);
}

bool keeper_news(struct keeper keeper, struct keeper_news *news) {
  if (poll(&(struct pollfd){keeper.line, POLLIN, 0}, 1, 0) <= 0)
    return false;
  if (recv(keeper.line, news, sizeof *news, MSG_WAITALL) != sizeof *news)
    lose_keeper();
  return true;
}

void keeper_kill(struct keeper keeper) {
  send(keeper.line, &(struct request){0}, sizeof(struct request), MSG_NOSIGNAL);
}

/* Later keepers have inherited our end of the line, so closing it would tell this one nothing. */
void keeper_dismiss(struct keeper keeper) {
  shutdown(keeper.line, SHUT_RDWR);
  waitpid(keeper.pid, NULL, 0);
  close(keeper.line);
}
