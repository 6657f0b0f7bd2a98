/* The state of statev. */
#ifndef INSTR_CORE_EVENTS_H
#define INSTR_CORE_EVENTS_H

#include "core/buffer.h"
#include "core/event_file.h"
#include "core/index.h"
#include "profile/format.h"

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
  size_t value_start; /* in the stack's values, escaped */
  size_t value_end;
  size_t shadowed; /* one more than the index of the context that it hides, or 0 */
};

struct context_stack {
  struct buffer contexts;
  size_t depth;
  struct buffer values;
  struct buffer visible; /* indexes of those that are not hidden, rising */
  size_t visible_count;
};

enum { DEFERRED_SIZE = 16384 };

struct thread_events {
  uint64_t session;
  /* Apart, so that a function may return with a context of its own still pushed. */
  struct context_stack by_hand;
  struct context_stack functions;
  /* A signal handler that interrupts a call leaves its own calls here. */
  volatile uintptr_t busy; /* the stack height of the running call, or 0 */
  _Atomic size_t deferred_size;
  _Alignas(16) char deferred[DEFERRED_SIZE];
};

struct enabled_flag {
  struct enabled_flag *next;
  int *flag; /* one copy's stat_ev_enabled, or NULL */
};

enum event_warning { WARNED_OF_POP = 1, WARNED_OF_SIGNALS = 2 };

struct events {
  _Atomic(char *) lock_owner; /* a thread pointer */
  unsigned lock_was_held;
  struct event_file file;
  const struct thread_events *file_thread; /* whose contexts are open in the file */
  struct buffer open_contexts;
  size_t open_count;
  /* What open_count is once the file is this long, for events_repair. */
  volatile uint64_t promised_length;
  volatile size_t promised_count;
  _Atomic unsigned warnings;

  _Atomic uint64_t session; /* rises at each begin */
  bool active;
  bool from_environment;
  atomic_bool child_needs_file;
  long pid;
  const char *prefix;
  const char *filter;
  struct zlib zlib;
  bool compressed;
  struct enabled_flag *flags;
  struct index names;
  _Atomic(struct event_name *) name_cache[EVENT_NAME_CACHE_SIZE];
};

/* event_session.c */
void events_lock(struct events *events);
static inline void events_unlock(struct events *events) {
  atomic_store_explicit(&events->lock_owner, NULL, memory_order_release);
}
/* Take and release both the runtime's lock and the events'. */
struct events *events_enter(void);
void events_leave(void);
/* Does what needs the runtime's lock before a name can be used in this session. */
struct event_name *events_prepare_name(const char *text, bool is_event);
/* Zeroes the summaries. Needs both locks. */
void events_reset(void);

/* event_contexts.c. These need the events' lock. */
size_t escape_event_text(char *out, const char *text);
void contexts_push(struct context_stack *stack, const struct event_name *key, const char *value,
                   uint64_t serial);
void contexts_pop(struct context_stack *stack);
const struct context *contexts_top(const struct context_stack *stack);
/* Writes the pops and pushes that give the file this thread's contexts, or none. */
void contexts_write(struct events *events, const struct thread_events *thread);
/* Undoes what is half done of a call that a signal handler has left by longjmp. */
void events_repair(struct events *events, struct thread_events *thread);

/* event_calls.c */
struct thread;
void events_unwind(struct thread *thread, uint64_t serial);

#endif
