/* The hooks around the calls that make, end or reap a process behind the runtime's back: libc runs
   no fork handler for _Fork and clone, and no destructor for _exit and exec.

   A program may end this way because a sandbox allows it nothing else. So the usual ending makes no
   system call here. */
#include "os/system.h"
#include "process/fork.h"
#include "process/process.h"

#include <linux/sched.h>
#include <sys/single_threaded.h>
#include <sys/wait.h>

static enum abi_process_call kind_of_clone(uint64_t flags) {
  /* With a thread pointer of its own, the child is the program's to set up. */
  if (flags & CLONE_SETTLS)
    return ABI_CALL_OTHER;
  if (!(flags & CLONE_VM))
    return ABI_CALL_FORK;
  if (flags & CLONE_VFORK)
    return ABI_CALL_VFORK;
  store_note_race("clone made a child that shares both memory and thread-local storage; calls "
                  "that it and its parent made at once may be missing");
  return ABI_CALL_OTHER;
}

static enum abi_process_call kind_of_system_call(long number, uint64_t argument) {
  switch (number) {
#ifdef SYS_fork
  case SYS_fork:
    return ABI_CALL_FORK;
#endif
  case SYS_clone:
    return kind_of_clone(argument);
  case SYS_clone3: /* whose argument starts with the flags */
    return is_readable((void *)argument) ? kind_of_clone(*(uint64_t *)argument) : ABI_CALL_OTHER;
  case SYS_exit:
    return __libc_single_threaded ? ABI_CALL_EXIT : ABI_CALL_OTHER;
  case SYS_exit_group:
    return ABI_CALL_EXIT;
  case SYS_execve:
  case SYS_execveat:
    return ABI_CALL_EXEC;
  default:
    return ABI_CALL_OTHER;
  }
}

/* A child of vfork sees its parent's header. */
static void set_ending(enum process_ending ending) {
  if (!notice_unseen_fork() && (!process->vforks_under_way || SYSTEM(getpid) == process->pid))
    store->header->ending = ending;
}

/* A handler that prints a backtrace often ends with _exit(1). While it runs, its signal is blocked.
 */
static bool is_in_crash_handler(void) {
  enum { CRASHES = 1 << SIGSEGV | 1 << SIGBUS | 1 << SIGFPE | 1 << SIGILL | 1 << SIGABRT };
  uint64_t blocked = 0;
  SYSTEM(rt_sigprocmask, SIG_BLOCK, 0, &blocked, sizeof blocked);
  return blocked << 1 & CRASHES;
}

EXPORTED uint64_t ABI_BEFORE_PROCESS_CALL(uint64_t kind, uint64_t first, uint64_t second) {
  if (!copy_has_started || hooks_are_off())
    return ABI_CALL_OTHER;
  bool reports_failure = kind == ABI_CALL_EXIT && first && !process->forked;
  if (kind == ABI_CALL_CLONE)
    kind = kind_of_clone((unsigned)first);
  else if (kind == ABI_CALL_SYSCALL)
    kind = kind_of_system_call((long)first, second);

  if (kind == ABI_CALL_FORK)
    before_any_fork();
  else if (kind == ABI_CALL_VFORK)
    process->vforks_under_way++;
  else if (kind == ABI_CALL_EXEC)
    set_ending(ENDED_BY_EXEC);
  else if (kind == ABI_CALL_EXIT)
    set_ending(reports_failure && is_in_crash_handler() ? ENDED_BY_SIGNAL : ENDED_BY_EXIT_CALL);
  return kind;
}

/* The pid of the child that a wait has reaped, if a signal ended it; or else 0. */
static long killed_child(uint64_t kind, long result, const void *status) {
  if (kind == ABI_CALL_WAIT)
    return result > 0 && WIFSIGNALED(*(const int *)status) ? result : 0;
  const siginfo_t *info = kind == ABI_CALL_WAITID && result == 0 ? status : NULL;
  return info && (info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED) ? info->si_pid : 0;
}

EXPORTED void ABI_AFTER_PROCESS_CALL(uint64_t kind, long result, const void *status) {
  if (kind == ABI_CALL_FORK) {
    (result == 0 ? after_fork_in_child : after_fork_in_parent)();
  } else if (kind == ABI_CALL_VFORK) {
    process->vforks_under_way -= result != 0;
  } else if (kind == ABI_CALL_EXEC || kind == ABI_CALL_EXIT) {
    set_ending(END_UNSEEN);
  } else if (killed_child(kind, result, status)) {
    uint64_t signals = signals_block();
    store_note_killed_child(killed_child(kind, result, status));
    signals_restore(signals);
  }
}

/* The stack that the program gave to clone may be too small for making a file. */
EXPORTED int ABI_CLONE_CHILD(void *start_in_parent) {
  enum { STACK_SIZE = 64 * 1024 };
  struct abi_clone_start start = *(struct abi_clone_start *)start_in_parent;
  uint64_t signals = signals_block();
  char *stack = required(pages_allocate(STACK_SIZE));
  call_on_stack(after_fork_in_child, stack + STACK_SIZE);
  pages_free(stack, STACK_SIZE);
  signals_restore(signals);
  int status = start.function(start.argument);
  set_ending(ENDED_BY_EXIT_CALL);
  return status;
}
