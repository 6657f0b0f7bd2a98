/* What each thread keeps for the features above, in its table (process/thread_table.h). */
#ifndef INSTR_THREADS_THREAD_H
#define INSTR_THREADS_THREAD_H

#include "process/process.h"

enum { THREADS_FEATURE = 1 };

struct thread {
  /* Rises at each opening of a scope or context. No two threads use one value. Zero until
     this_thread has been called. */
  uint64_t serial;
  /* Subtracted from a stack address, so that other stacks seem deeper than its own. */
  uintptr_t stack_bias;
  bool in_coroutine;
  uint64_t serial_at_switch; /* when it last left its own stack through swapcontext */
  uint64_t hand_overs;       /* rises when a scope or context is left open across a tail call */
};

static inline struct thread *thread_in(struct thread_table *table) {
  return table ? (struct thread *)table->state.of[THREADS_FEATURE] : NULL;
}

static inline struct thread_table *table_of(struct thread *thread) {
  return (struct thread_table *)((char *)thread -
                                 offsetof(struct thread_table, state.of[THREADS_FEATURE]));
}

/* NULL if the thread has no table. Its state is zero until this_thread has been called. */
static inline struct thread *known_thread(void) { return thread_in(known_table()); }

/* Returns NULL if hooks must do nothing. */
struct thread *thread_find(void);

static inline struct thread *this_thread(void) {
  struct thread *thread = known_thread();
  return __builtin_expect(thread && thread->serial, 1) ? thread : thread_find();
}

/* NULL if this thread has needed no state. */
struct thread *thread_if_any(void);
/* Tells the features that control has left all that the thread opened after `serial`. */
void thread_unwind(struct thread *thread, uint64_t serial);

/* Notes a hand-over by the function with this frame. Returns the height that its scope has from now
   on: above the callee, which takes over the frame, and below the caller. */
static inline uintptr_t thread_hand_over(struct thread *thread, const void *frame) {
  thread->hand_overs++;
  return (uintptr_t)frame - thread->stack_bias + 1;
}

bool is_on_signal_stack(void);
/* Whether a hook that began at height `hook` is still running, under a signal handler
   at height `now`. If not, a handler has left it by longjmp. */
bool is_interrupting(uintptr_t hook, uintptr_t now);

#endif
