/* Stops a process's other threads, to read their registers. A signal would not reach a thread that
   blocks it, and no thread may trace another of its own process. So a helper process does that. */
#include "heap/preloaded.h"

#include "os/system.h"

#include <dirent.h>
#include <elf.h>
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/single_threaded.h>
#include <sys/uio.h>
#include <sys/user.h>

enum { MOST_THREADS = 1 << 14, HELPER_STACK_SIZE = 128 << 10 };

/* libc's own, which no sanitizer replaces. */
int __clone(int (*function)(void *), void *stack, int flags, void *argument, ...);

struct stopping {
  long folder; /* /proc/self/task */
  long own_id;
  stopped_work *work;
  void *context;
  atomic_bool may_start;
  bool has_worked;
  size_t count;
  struct stopped_thread threads[MOST_THREADS];
  _Alignas(16) char stack[HELPER_STACK_SIZE];
};

/* A thread that has ended may be listed for a while, and cannot be traced. */
static bool has_ended(const struct stopping *stopping, const char *name) {
  char text[256] = "";
  long thread = SYSTEM(openat, stopping->folder, name, O_PATH | O_CLOEXEC);
  long file = SYSTEM(openat, thread, "stat", O_RDONLY | O_CLOEXEC);
  long size = SYSTEM(read, file, text, sizeof text - 1);
  SYSTEM(close, file);
  SYSTEM(close, thread);
  const char *state = text;
  for (const char *bracket; (bracket = strchr(state, ')'));)
    state = bracket + strlen(") ");
  return thread == -ENOENT || file == -ENOENT || size == -ESRCH || *state == 'Z' || *state == 'X';
}

static long read_registers(long id, int set, void *registers, size_t size) {
  return SYSTEM(ptrace, PTRACE_GETREGSET, id, set, (&(struct iovec){registers, size}));
}

static bool read_thread(struct stopped_thread *thread) {
  struct user_regs_struct *general = (struct user_regs_struct *)thread->registers;
  if (read_registers(thread->id, NT_PRSTATUS, general, sizeof *general) != 0)
    return false;
  read_registers(thread->id, NT_PRFPREG, general + 1, sizeof thread->registers - sizeof *general);
#ifdef __x86_64__
  thread->stack = (const char *)general->rsp - RED_ZONE;
  thread->thread_pointer = (const char *)general->fs_base;
#else
  thread->stack = (const char *)general->sp;
  read_registers(thread->id, NT_ARM_TLS, &thread->thread_pointer, sizeof thread->thread_pointer);
#endif
  return true;
}

static bool stop_thread(struct stopping *stopping, const char *name) {
  int64_t id;
  if (!span_to_natural(span_of(name), &id, &(struct parse_error){0}) || id == stopping->own_id)
    return true;
  for (size_t i = 0; i < stopping->count; i++)
    if (stopping->threads[i].id == id)
      return true;
  if (stopping->count == MOST_THREADS || SYSTEM(ptrace, PTRACE_SEIZE, id) != 0)
    return has_ended(stopping, name);
  int status = 0;
  SYSTEM(ptrace, PTRACE_INTERRUPT, id);
  if (SYSTEM(wait4, id, &status, __WALL) != id || !WIFSTOPPED(status))
    return true;
  struct stopped_thread *thread = &stopping->threads[stopping->count++];
  thread->id = id;
  thread->signal = status >> 16 ? 0 : WSTOPSIG(status);
  return read_thread(thread);
}

static bool stop_listed_threads(struct stopping *stopping) {
  _Alignas(struct dirent64) char entries[4096] = "";
  long size = SYSTEM(lseek, stopping->folder, 0, SEEK_SET);
  while (size >= 0 && (size = SYSTEM(getdents64, stopping->folder, entries, sizeof entries)) > 0)
    for (const char *at = entries; at < entries + size; at += ((struct dirent64 *)at)->d_reclen)
      if (!stop_thread(stopping, ((struct dirent64 *)at)->d_name))
        return false;
  return size == 0;
}

static int help(void *argument) {
  struct stopping *stopping = argument;
  SYSTEM(prctl, PR_SET_PDEATHSIG, SIGKILL);
  while (!stopping->may_start)
    SYSTEM(sched_yield);
  /* A thread may start another just before it is stopped. */
  bool are_stopped;
  size_t count_before;
  do {
    count_before = stopping->count;
    are_stopped = stop_listed_threads(stopping);
  } while (are_stopped && stopping->count > count_before);
  if (are_stopped)
    stopping->work(stopping->threads, stopping->count, stopping->context);
  stopping->has_worked = are_stopped;
  for (size_t i = 0; i < stopping->count; i++)
    SYSTEM(ptrace, PTRACE_DETACH, stopping->threads[i].id, 0, stopping->threads[i].signal);
  return 0;
}

bool with_threads_stopped(stopped_work *work, void *context) {
  if (__libc_single_threaded) {
    work(NULL, 0, context);
    return true;
  }
  struct stopping *stopping = map_private(sizeof *stopping);
  if (!stopping)
    return false;
  stopping->folder = SYSTEM(openat, AT_FDCWD, "/proc/self/task", O_RDONLY | O_CLOEXEC);
  stopping->own_id = SYSTEM(gettid);
  stopping->work = work;
  stopping->context = context;
  int helper = __clone(help, stopping->stack + sizeof stopping->stack,
                       CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_UNTRACED, stopping);
  if (helper > 0) {
    /* Some systems let only a process's ancestors trace it, unless it names another. */
    SYSTEM(prctl, PR_SET_PTRACER, helper);
    stopping->may_start = true;
    SYSTEM(wait4, helper, NULL, __WALL);
  }
  bool has_worked = stopping->has_worked;
  SYSTEM(close, stopping->folder);
  SYSTEM(munmap, stopping, sizeof *stopping);
  return has_worked;
}
