/* Whoever started us takes us for the command. So we pass on its signals, and stop and end as it
   does.

   A signal to the whole process group, as from Ctrl-C or `timeout`, has reached the command already
   and must not come twice. Nothing in a signal says whether it was sent to a group. So we keep a
   helper: an idle child in the same group, which we ask whether it has had the signal too. It also
   holds the variables for processes that have lost them (run_mark.h). */
#include "run.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* As a shell gives them. */
enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127, STATUS_SIGNAL_BASE = 128 };

static sigset_t only_signal(int number) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, number);
  return signals;
}

/* `pkill instr` and `pidof instr` are meant for the command, so they must not find the helper. Our
   arguments lie one after another, and end with the command's. */
static void hide_name(char **words) {
  while (words[1])
    words++;
  memset(program_invocation_name, 0, (size_t)(strchr(*words, '\0') - program_invocation_name));
  prctl(PR_SET_NAME, "signal-witness");
}

static _Noreturn void be_helper(const struct command *command, int socket) {
  hide_name(command->words);
  dup2(socket, STDIN_FILENO);
  dup2(file_of_variables(), STDOUT_FILENO);
  closefrom(STDOUT_FILENO + 1);
  for (int number; recv(STDIN_FILENO, &number, sizeof number, 0) == sizeof number;) {
    sigset_t asked = only_signal(number);
    bool has_had = sigtimedwait(&asked, NULL, &(struct timespec){0}) == number;
    send(STDIN_FILENO, &has_had, sizeof has_had, 0);
  }
  _exit(0);
}

/* The kernel goes through a group from its newest member, so the helper had the signal first. */
static bool helper_has_had(const struct command *command, int number) {
  bool has_had = false;
  if (send(command->helper_socket, &number, sizeof number, 0) == sizeof number)
    recv(command->helper_socket, &has_had, sizeof has_had, 0);
  return has_had;
}

static void start_helper(struct command *command) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0 ||
      (command->helper = fork()) < 0)
    die("cannot run %s: %s", *command->words, strerror(errno));
  if (!command->helper)
    be_helper(command, ends[1]);
  /* If stderr is closed, the socket must not take its place. */
  command->helper_socket = fcntl(ends[0], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(ends[0]);
  close(ends[1]);
  /* Its first answer shows that it is ready. */
  helper_has_had(command, SIGCHLD);
}

static _Noreturn void become_command(const struct command *command, bool gathers) {
  take_mark(command->helper, gathers);
  /* We cannot pass SIGKILL on, so the kernel must. */
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  sigprocmask(SIG_SETMASK, &command->own_mask, NULL);
  /* Unlike posix_spawnp, execvp runs a script that has no #! line, as a shell would. */
  execvp(*command->words, command->words);
  int error = errno;
  complain("cannot run %s: %s", *command->words, strerror(error));
  _exit(error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

/* Whoever reads from the command must see the end of a pipe when the command closes it. Only stderr
   is kept, for the report. What we have opened ourselves is all close-on-exec. */
static void close_inherited_files(void) {
  int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
  dup2(nothing, STDIN_FILENO);
  dup2(nothing, STDOUT_FILENO);
  DIR *files = opendir("/proc/self/fd");
  for (const struct dirent *entry; files && (entry = readdir(files));) {
    int file = (int)strtol(entry->d_name, NULL, 10);
    if (file > STDERR_FILENO && fcntl(file, F_GETFD) == 0)
      close(file);
  }
  if (files)
    closedir(files);
}

void command_start(struct command *command, bool gathers) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &command->own_mask);
  struct sigaction own_child_action;
  sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &own_child_action);
  start_helper(command);
  if ((command->pid = fork()) < 0)
    die("cannot run %s: %s", *command->words, strerror(errno));
  if (!command->pid) {
    sigaction(SIGCHLD, &own_child_action, NULL);
    become_command(command, gathers);
  }
  close_inherited_files();
}

/* What the command sends to its parent, as a server does when it is ready, is meant for ours. */
static void pass_on(const struct command *command, const siginfo_t *signal) {
  /* A SIGSTOP to the group has stopped the helper too. */
  if (signal->si_signo == SIGCONT)
    kill(command->helper, SIGCONT);
  bool was_for_group = signal->si_signo != SIGCONT && helper_has_had(command, signal->si_signo);
  if (signal->si_pid != command->pid && !(was_for_group && getpgid(command->pid) == getpgrp()))
    kill(command->pid, signal->si_signo);
  else if (!was_for_group && signal->si_signo != SIGCONT && getppid())
    kill(getppid(), signal->si_signo);
}

/* Does to us what the signal does by default. */
static void suffer(int number) {
  sigset_t one = only_signal(number);
  signal(number, SIG_DFL);
  raise(number);
  sigprocmask(SIG_UNBLOCK, &one, NULL);
  sigprocmask(SIG_BLOCK, &one, NULL);
}

/* Whoever sends SIGSTOP to the command alone, as a debugger does, would not wake us again. */
static bool has_ended(struct command *command) {
  if (waitpid(command->pid, &command->status, WNOHANG | WUNTRACED) == 0)
    return false;
  if (WIFSTOPPED(command->status) && WSTOPSIG(command->status) != SIGSTOP)
    suffer(WSTOPSIG(command->status));
  return !WIFSTOPPED(command->status);
}

bool command_await(struct command *command, double seconds) {
  sigset_t all;
  sigfillset(&all);
  for (siginfo_t signal; !has_ended(command);) {
    if (sigtimedwait(&all, &signal, &(struct timespec){(time_t)seconds, 0}) < 0)
      return false;
    /* One of our own writes may have raised it. */
    if (signal.si_signo != SIGCHLD && signal.si_pid != getpid())
      pass_on(command, &signal);
  }
  return true;
}

void command_dismiss_helper(const struct command *command) {
  kill(command->helper, SIGKILL);
  waitpid(command->helper, NULL, 0);
}

/* A harness tells a death from a status. And a shell ends a loop at Ctrl-C only if the signal has
   killed its child. */
void command_imitate_end(const struct command *command) {
  if (WIFEXITED(command->status))
    exit(WEXITSTATUS(command->status));
  int number = WTERMSIG(command->status);
  /* Our own core would replace the command's. */
  prctl(PR_SET_DUMPABLE, 0);
  suffer(number);
  /* The first process of a container cannot signal itself. */
  exit(STATUS_SIGNAL_BASE + number);
}
