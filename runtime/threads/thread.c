#include "threads/thread.h"

#include "os/before_libc.h"
#include "os/executable.h"
#include "os/system.h"

#include <pthread.h>
#include <signal.h>

/* A thread has this many bits of serials. Older threads' may come round again. */
enum { SERIAL_BITS = 40, KEYS_THAT_NEED_NO_MEMORY = 32 };

static struct threads {
  uint64_t count;
  /* One key serves all copies, since a process has few. */
  const void *exit_key_owner;
  pthread_key_t exit_key;
} * threads;

void thread_unwind(struct thread *thread, uint64_t serial) { TELL_FEATURES(unwind, thread, serial) }

/* pthread_exit runs no cleanup in C code that was built without -fexceptions. */
static void at_thread_exit(void *thread) {
  thread_unwind(thread, 0);
  TELL_FEATURES(end_thread, thread)
}

static void make_exit_key(void) {
  if (!threads->exit_key_owner && may_use_keys() &&
      pthread_key_create(&threads->exit_key, at_thread_exit) == 0)
    threads->exit_key_owner = &threads;
}

static void start_thread(struct thread *thread) {
  /* glibc puts a thread's stack just below its thread pointer, the first thread's aside. */
  thread->stack_bias =
      SYSTEM(gettid) == SYSTEM(getpid) && !process->forked ? 0 : (uintptr_t)thread_pointer();
  thread->serial = (threads->count++ % (UINT64_MAX >> SERIAL_BITS) + 1) << SERIAL_BITS;
  make_exit_key();
  if (threads->exit_key_owner && may_use_keys() && threads->exit_key < KEYS_THAT_NEED_NO_MEMORY)
    pthread_setspecific(threads->exit_key, thread);
}

struct thread *thread_find(void) {
  if (is_before_libc())
    return NULL;
  runtime_enter();
  struct thread_table *table = own_table();
  struct thread *thread = table == process->tables.ignoring ? NULL : thread_in(table);
  if (thread && !thread->serial)
    start_thread(thread);
  runtime_leave();
  return thread;
}

struct thread *thread_if_any(void) {
  /* A program that only counts comes here at each setjmp, and none of its threads has any. */
  struct thread *thread = copy_has_started && threads->count ? thread_in(table_if_any()) : NULL;
  return thread && thread->serial ? thread : NULL;
}

bool is_on_signal_stack(void) {
  stack_t current = {0};
  SYSTEM(sigaltstack, 0, &current);
  return current.ss_flags & SS_ONSTACK;
}

bool is_interrupting(uintptr_t hook, uintptr_t now) {
  enum { SMALLEST_SIGNAL_FRAME = 900 };
  return now + SMALLEST_SIGNAL_FRAME < hook || is_on_signal_stack();
}

static void leave(void) {
  runtime_enter();
  if (threads->exit_key_owner == &threads) {
    threads->exit_key_owner = NULL;
    pthread_key_delete(threads->exit_key);
  }
  runtime_leave();
}

/* Before the program uses up the keys that need no memory. Modules open at 2. */
__attribute__((constructor(3))) static void take_keys(void) {
  runtime_enter();
  own_table();
  make_exit_key();
  runtime_leave();
}

FEATURE(THREADS_FEATURE, threads, .leave = leave);
