/* Makes a child in the way that the first argument names. Parent and child then call `step` at the
   same time, and the child ends in the way that the second argument names. */
#include <linux/sched.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STEPS = 5000000 };

/* In plain_children.c, which is built without the plugin. */
pid_t plain_fork(void);
pid_t plain_raw_fork(void);
void plain_exit(void);

static const char *ending;
static _Alignas(16) char small_stack[4096];
static pid_t (*volatile fork_by_pointer)(void) = _Fork;

static int is(const char *text, const char *name) { return strcmp(text, name) == 0; }
__attribute__((noinline)) static void step(void) { __asm__ volatile(""); }

static int work(void *unused) {
  for (long i = 0; i < STEPS; i++)
    step();
  return unused != NULL;
}

static void leave_by_handler(int number) { _exit(128 + number); }

static void end(void) {
  if (is(ending, "exit"))
    exit(0);
  if (is(ending, "_Exit"))
    _Exit(3);
  if (is(ending, "quick_exit"))
    quick_exit(0);
  if (is(ending, "exit_group"))
    syscall(SYS_exit_group, 0);
  if (is(ending, "exec"))
    execlp("true", "true", NULL);
  if (is(ending, "exec-then-kill"))
    execlp("sh", "sh", "-c", "kill -9 $$", NULL);
  if (is(ending, "plain_exit"))
    plain_exit();
  if (is(ending, "_exit"))
    _exit(0);
  if (is(ending, "failed-exec"))
    execl("/nowhere", "nowhere", NULL);
  if (is(ending, "handler"))
    signal(SIGABRT, leave_by_handler);
  abort();
}

static long make_child(const char *how) {
  char *top = small_stack + sizeof small_stack;
  struct clone_args arguments = {.exit_signal = SIGCHLD};
  return is(how, "_Fork")        ? _Fork()
         : is(how, "pointer")    ? fork_by_pointer()
         : is(how, "syscall")    ? syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)
         : is(how, "clone3")     ? syscall(SYS_clone3, &arguments, sizeof arguments)
         : is(how, "clone")      ? clone(work, top, SIGCHLD, NULL)
         : is(how, "clone-vm")   ? clone(work, top, SIGCHLD | CLONE_VM, NULL)
         : is(how, "clone-wait") ? clone(work, top, SIGCHLD | CLONE_VM | CLONE_VFORK, NULL)
         : is(how, "plain_fork") ? plain_fork()
         : is(how, "plain_Fork") ? plain_raw_fork()
         : is(how, "none")       ? 0
                                 : fork();
}

int main(int argc, char **argv) {
  ending = argv[2];
  if (argc > 3 && is(argv[3], "unwatched"))
    signal(SIGCHLD, SIG_IGN);
  long child = make_child(argv[1]);
  work(NULL);
  if (child == 0)
    end();
  siginfo_t info;
  /* Such a parent never learns the child's status. */
  if (argc > 3 && is(argv[3], "unwatched"))
    return wait(NULL) != -1;
  if (argc > 3)
    return waitid(P_PID, (id_t)child, &info, WEXITED);
  return wait(NULL) != child;
}
