/* Metrics and the names of scopes. */
#ifndef INSTR_SCOPES_SCOPES_H
#define INSTR_SCOPES_SCOPES_H

#include "abi/heap.h"
#include "os/clock.h"
#include "os/index.h"
#include "shared/spec/pattern.h"
#include "store/buffer.h"
#include "threads/thread.h"

#include <instr/scopes.h>

enum { SCOPES_FEATURE = 2 };
enum { METRIC_TIME, METRIC_MEMORY, FIRST_USER_METRIC, MOST_METRICS = 32 };

struct instr_metric {
  uint32_t index; /* of its tree in each thread */
  const char *name;
  /* The program's own, which it must not unload while their scopes are open. */
  instr_metric_read *read;
  instr_scope_hook *hook;
  void *data;
  struct clock clock;
  _Atomic uint64_t reading_at_reset; /* zero unless all threads read the same */
};

/* One item of INSTR_TIME that names functions. */
struct chosen_timer {
  struct pattern pattern;
  struct chosen_timer *next;
};

/* What INSTR_TIME says. All zero means that every timer is awake. */
struct timer_choice {
  bool only_chosen;
  struct chosen_timer *chosen;
  bool is_automatic;
};

/* The state of sleep.c, under the runtime's lock. Times are monotonic microseconds. */
struct sleep {
  struct buffer sleepers; /* for each scope number */
  uint64_t started;
  _Atomic uint64_t next_waking; /* zero while nothing sleeps */
  atomic_long reviews_to_skip;
  size_t nodes_seen;  /* in the last review */
  uint64_t time_seen; /* likewise, in the unit of the trees */
};

struct scopes {
  struct timer_choice choice;
  struct sleep sleep;
  _Atomic(struct instr_metric *) metrics[MOST_METRICS];
  struct index names;
  size_t last_number;
  size_t capacity;                        /* of names_by_number */
  _Atomic(const char **) names_by_number; /* for hooks; copied when it is full */
  struct heap_account *_Atomic heap;      /* NULL unless the heap is followed */
  _Atomic uint32_t heap_gap;
};

extern HIDDEN struct scopes *scopes;

struct thread_scopes {
  struct tree *trees[MOST_METRICS];
  /* The tree of time, while timers.c may do without hooks.c. Other threads only ever clear it. */
  _Atomic(struct tree *) quick_tree;
  uint64_t allocated; /* the memory metric */
  bool awaits_heap;   /* operator new has been called, and has not yet reached the heap */
};

_Static_assert(sizeof(struct thread_scopes) <= sizeof(struct thread_parts) / FEATURE_LIMIT,
               "it fits");

static inline struct thread_scopes *scopes_in(struct thread_table *table) {
  return (struct thread_scopes *)table->state.of[SCOPES_FEATURE];
}

static inline void forbid_quick_calls(struct thread_table *table) {
  scopes_in(table)->quick_tree = NULL;
}

static inline struct thread_scopes *scopes_of(struct thread *thread) {
  return scopes_in(table_of(thread));
}

/* The trees of this thread, or of those that had its state before. */
static inline struct tree **kept_trees(struct thread *thread) {
  return (struct tree **)table_of(thread)->kept.of[SCOPES_FEATURE];
}

#define CALLED_FROM ((uintptr_t)__builtin_return_address(0))

/* Sets a busy tree's costs to what the hooks take now. It runs them, so they are given it. */
typedef void calibration(struct tree *tree);

struct opening {
  const void *frame; /* of the function that opens the scope; NULL if that may outlive it */
  uintptr_t from;
  calibration *calibrate; /* for time */
};

/* hooks.c */

/* The plugin's hooks for time, in every case that timers.c does not take itself. */
uint64_t time_open(struct abi_scope *site, const void *frame, uintptr_t from, calibration *measure);
void time_close(uint64_t serial);
/* Returns a serial, or 0 if it opened nothing. */
uint64_t scope_open(struct instr_metric *metric, const char *name, struct opening opening);
void scope_close(const struct instr_metric *metric, uint64_t serial);
/* As struct feature has them. */
void scopes_unwind(struct thread *thread, uint64_t serial);
void scopes_end_tail_calls(struct thread *thread, uintptr_t height);
/* Brings this thread's open scopes up to date, for each metric whose index is below `limit`. */
void scopes_update_below(uint32_t limit);
uint64_t scopes_read_metric(const struct tree *tree);

/* timers.c */
calibration time_calibrate;

/* sites.c */

/* In the number of a site that naps (sleep.c). That sends each opening to hooks.c. */
enum { NAPS = 1 << 30 };

/* The outermost call has closed. If sleep.c has meanwhile decided otherwise, the site has no NAPS.
 */
static inline void end_nap(struct abi_scope *site) {
  uint32_t number = __atomic_load_n(&site->number_awake, __ATOMIC_RELAXED);
  if (number & NAPS)
    __atomic_store_n(&site->number, number, __ATOMIC_RELAXED);
}

static inline uint32_t number_of_site(const struct abi_scope *site) {
  return __atomic_load_n(&site->number, __ATOMIC_ACQUIRE);
}

/* Gives the site its scope's number, or puts it to sleep. Takes the lock. */
void site_bind(struct abi_scope *site);
/* For struct feature: read INSTR_TIME, obey it, and at the end warn of what it did not find. */
void choice_read(bool is_first);
void choice_apply(struct module *module);
void choice_check(void);

/* sleep.c, for INSTR_TIME=auto. The first two take the lock, and the rest need it. */

/* Puts to sleep what has proved too short, by this tree's cost of a timed call. */
void sleep_review(const struct tree *tree);
void sleep_end_if_due(void);
void sleep_end(void);
/* Sets a bound timer's `number` from its `number_awake`, by whether its scope sleeps. */
void site_update(struct abi_scope *site);
void sleep_repair(void);

/* heap.c */

/* Starts the executable's heap library, or notes that it has none. Call it without the lock. */
void heap_find(void);
/* After a fork or a reset, the peak starts from what is live. */
void heap_restart(void);
/* `live` includes `size`. */
void heap_add(uint64_t size, uint64_t live);

/* names.c */

/* Makes a metric known. Needs the lock. */
void metric_add(struct instr_metric *metric, const char *unit);
/* Notes in the ledger that some of the scope's calls will not be timed. Needs the lock. */
void scope_note_sleep(uint32_t scope, const struct clock *clock);
/* Takes the lock if it must. */
uint32_t scope_number(const char *name, const char *symbol, const char *file, unsigned line);

#endif
