#include "core/thread.h"

#include "core/feature.h"
#include "core/process.h"
#include "core/system.h"

#include <pthread.h>
#include <signal.h>

_Thread_local struct thread *known_thread;

enum { SERIAL_BITS = 48 };

static pthread_key_t exit_key;
static bool has_exit_key;

static struct thread *thread_in(struct chunk *block) { return block ? (void *)(block + 1) : NULL; }

static void move_in(struct thread *thread) {
  for (int i = 0; i < MOST_METRICS; i++)
    if (thread->trees[i]) {
      thread->spare_trees[i] = thread->trees[i];
      thread->trees[i] = NULL;
    }
  if (thread->events)
    thread->spare_events = thread->events;
  thread->events = NULL;
  thread->in_coroutine = false;
  if (!thread->serial)
    thread->serial = (uint64_t)(++process->threads.count % UINT16_MAX + 1) << SERIAL_BITS;
  /* glibc puts a thread's stack just below its thread pointer, the first thread's aside. */
  thread->stack_bias =
      SYSTEM(gettid) == SYSTEM(getpid) && !process->forked ? 0 : (uintptr_t)thread_pointer();
}

struct thread *thread_find(void) {
  runtime_start();
  uint64_t signals = signals_block();
  struct block_pool *pool = &process->threads.pool;
  if (!pool->slot_count) {
    runtime_enter();
    if (!pool->slot_count)
      blocks_init(pool, PRIVATE_BLOCKS, sizeof(struct thread) / ABI_SLOT_SIZE);
    runtime_leave();
  }
  /* Another copy of the runtime may know this thread. */
  if (!known_thread && process->copies_loaded > 1)
    known_thread = thread_in(blocks_find_own(pool));
  if (!known_thread) {
    struct chunk *block = blocks_claim(pool);
    if (block != pool->discarded)
      move_in(known_thread = (struct thread *)(block + 1));
  }
  signals_restore(signals);
  if (has_exit_key)
    pthread_setspecific(exit_key, known_thread);
  return known_thread;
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

static void unwind(struct thread *thread, uint64_t serial) {
  for (struct feature *feature = this_copy.features; feature; feature = feature->next)
    if (feature->unwind)
      feature->unwind(thread, serial);
}

/* pthread_exit runs no cleanup in C code that was built without -fexceptions. */
static void at_thread_exit(void *thread) { unwind(thread, 0); }

/* A thread that has opened nothing has no state, and needs none for a setjmp. */
static struct thread *thread_if_any(void) {
  return process && process->copies_loaded > 1 && process->threads.count ? this_thread()
                                                                         : known_thread;
}

EXPORTED uint64_t ABI_BEFORE_SETJMP(void) {
  struct thread *thread = thread_if_any();
  return thread ? thread->serial : 0;
}

EXPORTED void ABI_AFTER_SETJMP(uint64_t mark) {
  struct thread *thread = thread_if_any();
  if (thread)
    unwind(thread, mark);
}

/* What a coroutine has open ends when it switches away. What the thread has open on
   its own stack stays open, and so takes in the coroutine's work. */
EXPORTED uint64_t ABI_BEFORE_SWITCH(void) {
  struct thread *thread = this_thread();
  if (!thread)
    return true;
  bool was_in_coroutine = thread->in_coroutine;
  if (was_in_coroutine)
    unwind(thread, thread->serial_at_switch);
  else
    thread->serial_at_switch = thread->serial;
  thread->in_coroutine = true;
  return was_in_coroutine;
}

EXPORTED void ABI_AFTER_SWITCH(uint64_t was_in_coroutine) {
  if (was_in_coroutine || !known_thread)
    return;
  unwind(known_thread, known_thread->serial_at_switch);
  known_thread->in_coroutine = false;
}

struct thread *thread_that_forked(void) {
  return thread_in(process->threads.forking);
}

static void before_fork(void) {
  process->threads.forking = blocks_find_own(&process->threads.pool);
}

/* The other threads' states are dropped, since their trees are in the parent's file. */
static void start_child(void) {
  struct thread_list *threads = &process->threads;
  if (threads->pid == process->pid)
    return;
  threads->pid = process->pid;
  blocks_keep_only(&threads->pool, threads->forking);
}

static void close_copy(void) {
  if (has_exit_key)
    pthread_key_delete(exit_key);
  has_exit_key = false;
}

__attribute__((constructor(PRIORITY_THREADS))) static void open_copy(void) {
  static struct feature feature = {
      .before_fork = before_fork, .start_child = start_child, .close = close_copy};
  runtime_enter();
  /* The host may have forked while no copy with this feature was loaded. */
  if (process->threads.pid && process->threads.pid != process->pid)
    blocks_keep_only(&process->threads.pool, NULL);
  process->threads.pid = process->pid;
  feature_add(&feature);
  runtime_leave();
  has_exit_key = pthread_key_create(&exit_key, at_thread_exit) == 0;
}
