/* The state of statev. */
#ifndef INSTR_EVENTS_EVENTS_H
#define INSTR_EVENTS_EVENTS_H

#include "store/buffer.h"
#include "events/turns.h"
#include "os/index.h"
#include "threads/thread.h"

enum { EVENTS_FEATURE = 3 };

/* A key, or the name of an event. */
struct event_name {
  struct index_item item;
  struct span line_start;   /* "E;name;", escaped, in memory padded to EVENT_NAME_STRIDE */
  _Atomic uint64_t session; /* in which `passes` was worked out */
  bool passes;
  _Atomic(struct entry *) summary;
};

enum { EVENT_NAME_STRIDE = 16, EVENT_NAME_CACHE_SIZE = 256 };

struct context {
  const struct event_name *key;
  uint64_t serial;
  uint64_t session;   /* whose file it belongs in, or 0 */
  size_t value_start; /* in the stack's values, escaped */
  size_t value_end;
  size_t shadowed;          /* one more than the index of the context that it hides, or 0 */
  uintptr_t handed_over_at; /* the height of the tail call that it stays open for, or 0 */
};

struct context_stack {
  struct buffer contexts;
  size_t depth;
  struct buffer values;
  struct buffer visible; /* indexes of those that are not hidden, rising */
  size_t visible_count;
};

/* What stays when a thread's state is handed on to a new thread. */
struct kept_events {
  struct thread_events *copies; /* see interruptions.c */
  struct chunk *shown;          /* see shown.c */
  long thread_id;
};

struct thread_events {
  struct writer writer;
  uint64_t session;
  /* Apart, so that a function may return with a context of its own still pushed. */
  struct context_stack by_hand;
  struct context_stack functions;
  /* Rises before and after each change of the contexts, so it is odd during one. */
  volatile uint64_t changes;
  struct before_change {
    uint64_t session;
    size_t by_hand_depth;
    size_t functions_depth;
  } before_change;
  /* While a call is under way: the address of a word in its frame, which holds that of this struct.
   */
  _Atomic uint64_t busy;
  uint64_t changes_in_copy; /* those that the copy which took this one's place has */
  struct thread_events *next_copy;
  struct kept_events *kept;
};

struct enabled_flag {
  struct enabled_flag *next;
  int *flag; /* one copy's stat_ev_enabled, while it is loaded */
};

struct events {
  struct lock lock; /* for all but the usual line. It comes after the runtime's. */
  _Atomic long pid; /* of the lock's last holder. At exit, no copy may be left to hear of a fork. */
  struct event_file file;
  struct turns turns;
  atomic_bool has_warned_of_pop;

  _Atomic uint64_t session; /* rises at each begin */
  atomic_bool active;
  bool from_environment;
  atomic_bool child_needs_file;
  const char *prefix;
  const char *filter;
  struct zlib zlib;
  bool compressed;
  struct enabled_flag *flags;
  struct index names;
  _Atomic(struct event_name *) name_cache[EVENT_NAME_CACHE_SIZE];
};

extern HIDDEN struct events *shared_events;

/* NULL until the thread's first call. */
static inline struct thread_events **events_of(struct thread *thread) {
  return (struct thread_events **)table_of(thread)->state.of[EVENTS_FEATURE];
}

static inline bool is_changing(const struct thread_events *own) { return own->changes % 2; }

/* session.c */
void events_lock(struct events *events);
/* Does what needs the runtime's lock before a name can be used in this session. NULL if
   the runtime itself has led to the call. */
struct event_name *events_prepare_name(const char *text, bool is_event);
/* For struct feature. */
void events_join(bool is_first);
void events_leave_process(void);
void events_start_child(void);
void events_reset(void);

/* contexts.c, for the thread that owns the stacks. */
void contexts_push(struct context_stack *stack, const struct event_name *key, const char *value,
                   uint64_t serial, uint64_t session);
void contexts_pop(struct context_stack *stack);
/* Keeps a function's context open for its tail call. */
void contexts_hand_over(struct context_stack *stack, uint64_t serial, uintptr_t height);
const struct context *contexts_top(const struct context_stack *stack);
/* Takes the thread's open contexts in turn, outermost first. Start it zeroed. */
struct context_walk {
  size_t passed[2]; /* of each stack's visible ones */
  const struct context *context;
  struct span value;
};
bool contexts_next(const struct thread_events *thread, struct context_walk *walk);
/* Writes the pops and pushes that give the file this thread's contexts, or none. */
void contexts_write(struct turn *turn, const struct thread_events *thread);
/* Makes `to` hold the lowest contexts of `from`, which may be in the middle of a change. */
void contexts_copy(struct context_stack *to, const struct context_stack *from, size_t depth);

/* hooks.c. Opens a function's context, and returns the serial for ABI_CONTEXT_LEAVE. */
uint64_t enter_context(const char *key, const char *value);

/* interruptions.c. These return the thread's new state, or NULL when out of memory. */
struct thread_events *events_start_thread(struct thread *thread);
/* For a call that finds another under way in its thread. */
struct thread_events *events_interrupt(struct thread *thread);

/* shown.c */

/* Puts the thread's contexts where a report can find them, even after a crash. */
void show_contexts(const struct events *events, const struct thread_events *own);
void show_no_contexts(const struct kept_events *kept);
void show_contexts_in_child(const struct events *events, const struct thread_events *own);
/* For all threads. Needs the runtime's lock. */
void stop_showing_contexts(void);

#endif
