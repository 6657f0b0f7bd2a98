/* Whoever started us takes us for the command. So we pass on its signals, and end as it does.

   A signal to the whole process group, as from Ctrl-C or `timeout`, has reached the command already
   and must not come twice. Nothing in a signal says whether it was sent to a group. So we keep a
   witness: an idle child in the same group, which we ask whether it has had the signal too. */
#include "run.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* As a shell gives them. */
enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127, STATUS_SIGNAL_BASE = 128 };

static sigset_t awaited_signals(void) {
  static const int numbers[] = {SIGCHLD, SIGINT,  SIGQUIT, SIGTERM,
                                SIGHUP,  SIGUSR1, SIGUSR2, SIGALRM};
  sigset_t signals;
  sigemptyset(&signals);
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
    sigaddset(&signals, numbers[i]);
  return signals;
}

static sigset_t only_signal(int number) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, number);
  return signals;
}

static _Noreturn void be_witness(int socket) {
  /* `pkill instr` is meant for the command, so it must not reach the witness. */
  prctl(PR_SET_NAME, "signal-witness");
  dup2(socket, STDIN_FILENO);
  closefrom(STDIN_FILENO + 1);
  for (int number; recv(STDIN_FILENO, &number, sizeof number, 0) == sizeof number;) {
    sigset_t asked = only_signal(number);
    bool has_had = sigtimedwait(&asked, NULL, &(struct timespec){0}) == number;
    send(STDIN_FILENO, &has_had, sizeof has_had, 0);
  }
  _exit(0);
}

static void start_witness(struct command *command) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0 ||
      (command->witness = fork()) < 0)
    die("cannot run %s: %s", *command->words, strerror(errno));
  if (!command->witness)
    be_witness(ends[1]);
  close(ends[1]);
  command->witness_socket = ends[0];
}

/* The kernel goes through a group from its newest member, so the witness had the signal first. */
static bool witness_has_had(const struct command *command, int number) {
  bool has_had = false;
  if (send(command->witness_socket, &number, sizeof number, 0) == sizeof number)
    recv(command->witness_socket, &has_had, sizeof has_had, 0);
  return has_had;
}

static _Noreturn void become_command(const struct command *command, union run_mark mark) {
  struct rlimit locks;
  if (mark.limit && getrlimit(RLIMIT_LOCKS, &locks) == 0)
    setrlimit(RLIMIT_LOCKS, &(struct rlimit){mark.limit, locks.rlim_max});
  /* This is the one signal that we cannot pass on. */
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  sigprocmask(SIG_SETMASK, &command->own_mask, NULL);
  /* Unlike posix_spawnp, execvp runs a script that has no #! line, as a shell would. */
  execvp(*command->words, command->words);
  int error = errno;
  complain("cannot run %s: %s", *command->words, strerror(error));
  _exit(error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

void command_start(struct command *command, union run_mark mark) {
  sigset_t blocked = awaited_signals();
  /* A write that fails must not cost us the command's status. */
  sigaddset(&blocked, SIGPIPE);
  sigaddset(&blocked, SIGXFSZ);
  sigprocmask(SIG_BLOCK, &blocked, &command->own_mask);
  struct sigaction own_child_action;
  sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &own_child_action);
  start_witness(command);
  if ((command->pid = fork()) < 0)
    die("cannot run %s: %s", *command->words, strerror(errno));
  if (command->pid)
    return;
  sigaction(SIGCHLD, &own_child_action, NULL);
  become_command(command, mark);
}

/* What the command sends to its parent, as a server does when it is ready, is meant for ours. */
static void pass_on(const struct command *command, const siginfo_t *signal) {
  bool was_for_group = witness_has_had(command, signal->si_signo);
  if (signal->si_pid != command->pid && !(was_for_group && getpgid(command->pid) == getpgrp()))
    kill(command->pid, signal->si_signo);
  else if (!was_for_group && getppid())
    kill(getppid(), signal->si_signo);
}

bool command_await(struct command *command, double seconds) {
  sigset_t signals = awaited_signals();
  for (siginfo_t signal; waitpid(command->pid, &command->status, WNOHANG) == 0;) {
    if (sigtimedwait(&signals, &signal, &(struct timespec){(time_t)seconds, 0}) < 0)
      return false;
    if (signal.si_signo != SIGCHLD)
      pass_on(command, &signal);
  }
  close(command->witness_socket);
  kill(command->witness, SIGKILL);
  waitpid(command->witness, NULL, 0);
  return true;
}

/* A harness tells a death from a status, and a shell ends a loop only if Ctrl-C killed its child.
 */
void command_imitate_end(const struct command *command) {
  if (WIFEXITED(command->status))
    exit(WEXITSTATUS(command->status));
  int number = WTERMSIG(command->status);
  sigset_t fatal = only_signal(number);
  /* Our own core would replace the command's. */
  prctl(PR_SET_DUMPABLE, 0);
  signal(number, SIG_DFL);
  sigprocmask(SIG_UNBLOCK, &fatal, NULL);
  raise(number);
  /* The first process of a container cannot signal itself. */
  exit(STATUS_SIGNAL_BASE + number);
}
