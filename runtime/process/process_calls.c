/* The hooks around the calls that make, end or reap a process behind the runtime's back: libc runs
   no fork handler for _Fork and clone, and no destructor for _exit and exec.

   A program may end this way because a sandbox allows it nothing else. So the usual ending makes no
   system call here. */
#include "os/system.h"
#include "process/fork.h"
#include "process/module.h"
#include "store/endings.h"

#include <linux/prctl.h>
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

static enum abi_process_call kind_of_prctl(uint64_t option) {
  return (int)option == PR_SET_SECCOMP ? ABI_CALL_SANDBOX : ABI_CALL_OTHER;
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
  case SYS_prctl:
    return kind_of_prctl(argument);
  case SYS_seccomp:
    return ABI_CALL_SANDBOX;
  default:
    return ABI_CALL_OTHER;
  }
}

/* A child of vfork sees its parent's header. Code without instr may have made that child, so before
   an exec this always asks. */
static void set_ending(enum process_ending ending, uint64_t exit_status) {
  bool may_be_vfork_child = process->vforks_under_way || ending == ENDED_BY_EXEC;
  if (!notice_unseen_fork() && (!may_be_vfork_child || SYSTEM(getpid) == process->pid))
    store_set_ending(ending, exit_status);
}

EXPORTED uint64_t ABI_BEFORE_PROCESS_CALL(uint64_t kind, uint64_t first, uint64_t second) {
  if (!copy_has_started || hooks_are_off())
    return ABI_CALL_OTHER;
  uint64_t exit_status = kind == ABI_CALL_SYSCALL ? second : first;
  /* Libc refuses a clone with no function. */
  if (kind == ABI_CALL_CLONE)
    kind = second ? kind_of_clone((unsigned)first) : ABI_CALL_OTHER;
  else if (kind == ABI_CALL_SYSCALL)
    kind = kind_of_system_call((long)first, second);
  else if (kind == ABI_CALL_PRCTL)
    kind = kind_of_prctl(first);

  if (kind == ABI_CALL_FORK)
    before_any_fork();
  else if (kind == ABI_CALL_VFORK)
    process->vforks_under_way++;
  else if (kind == ABI_CALL_EXEC)
    set_ending(ENDED_BY_EXEC, 0);
  else if (kind == ABI_CALL_EXIT)
    set_ending(ENDED_BY_EXIT_CALL, exit_status);
  else if (kind == ABI_CALL_SANDBOX)
    modules_prepare_for_sandbox();
  return kind;
}

static void after_wait(long pid, int status) {
  if (WIFEXITED(status))
    store_note_reaped_child(pid, ENDED_BY_EXIT_CALL, (uint64_t)WEXITSTATUS(status));
  else if (WIFSIGNALED(status))
    store_note_reaped_child(pid, ENDED_BY_SIGNAL, 0);
}

static void after_waitid(const siginfo_t *info) {
  if (info->si_code == CLD_EXITED)
    after_wait(info->si_pid, W_EXITCODE(info->si_status, 0));
  else if (info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED)
    after_wait(info->si_pid, W_EXITCODE(0, info->si_status));
}

EXPORTED void ABI_AFTER_PROCESS_CALL(uint64_t kind, long result, const void *status) {
  if (kind == ABI_CALL_FORK) {
    (result == 0 ? after_fork_in_child : after_fork_in_parent)();
  } else if (kind == ABI_CALL_VFORK) {
    process->vforks_under_way -= result != 0;
  } else if (kind == ABI_CALL_EXEC || kind == ABI_CALL_EXIT) {
    set_ending(END_UNSEEN, 0);
  } else if (kind == ABI_CALL_WAIT && result > 0) {
    after_wait(result, *(const int *)status);
  } else if (kind == ABI_CALL_WAITID && result == 0 && status) {
    after_waitid(status);
  }
}

static void start_cloned_child(void *unused) {
  (void)unused;
  after_fork_in_child();
}

/* The stack that the program gave to clone may be too small for making a file. */
EXPORTED int ABI_CLONE_CHILD(void *start_in_parent) {
  enum { STACK_SIZE = 64 * 1024 };
  struct abi_clone_start start = *(struct abi_clone_start *)start_in_parent;
  uint64_t signals = signals_block();
  char *stack = required(pages_allocate(STACK_SIZE));
  call_on_stack(start_cloned_child, NULL, stack + STACK_SIZE);
  pages_free(stack, STACK_SIZE);
  signals_restore(signals);
  int status = start.function(start.argument);
  set_ending(ENDED_BY_EXIT_CALL, (uint64_t)status);
  return status;
}
