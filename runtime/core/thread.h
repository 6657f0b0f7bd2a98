/* What each thread keeps for scopes and events. It is shared by all copies of the
   runtime, and handed on to a new thread when its own has died. */
#ifndef INSTR_CORE_THREAD_H
#define INSTR_CORE_THREAD_H

#include <stdbool.h>
#include <stdint.h>

enum { METRIC_TIME, METRIC_MEMORY, FIRST_USER_METRIC, MOST_METRICS = 32 };

struct thread {
  /* Rises at each opening of a scope or context. No two threads use one value. */
  uint64_t serial;
  uint64_t allocated; /* the memory metric */
  /* Subtracted from a stack address, so that other stacks seem deeper than its own. */
  uintptr_t stack_bias;
  bool in_coroutine;
  uint64_t serial_at_switch; /* when it last left its own stack through swapcontext */
  struct tree *trees[MOST_METRICS];
  struct thread_events *events;
  /* What an earlier thread left, until this one needs it. */
  struct tree *spare_trees[MOST_METRICS];
  struct thread_events *spare_events;
};

extern __attribute__((tls_model("initial-exec"),
                      visibility("hidden"))) _Thread_local struct thread *known_thread;

/* Takes no lock. Returns NULL when out of memory. */
struct thread *thread_find(void);

static inline struct thread *this_thread(void) {
  return __builtin_expect(known_thread != 0, 1) ? known_thread : thread_find();
}

/* How high on the thread's stack the calling function is. */
#define STACK_HEIGHT(thread) ((uintptr_t)__builtin_dwarf_cfa() - (thread)->stack_bias)

bool is_on_signal_stack(void);
/* Whether a hook that began at height `hook` is still running, under a signal handler
   at height `now`. If not, a handler has left it by longjmp. */
bool is_interrupting(uintptr_t hook, uintptr_t now);

/* In a forked child, the state that the forking thread had, or NULL. */
struct thread *thread_that_forked(void);

#endif
