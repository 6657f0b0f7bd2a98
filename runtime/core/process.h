/* The state of the process, and the lock for changing it.

   An executable and its libraries may each hold a copy of the runtime. They
   all share one struct process, which outlives any of them, so nothing in it
   may point into a copy's code or constants. */
#ifndef INSTR_CORE_PROCESS_H
#define INSTR_CORE_PROCESS_H

#include "core/counters.h"
#include "core/gates.h"
#include "core/ledger.h"
#include "core/module.h"
#include "core/store.h"
#include "core/processor.h"

#define EXPORTED __attribute__((visibility("default")))

enum report_choice { REPORT_TEXT = 1, REPORT_JSON = 2, REPORT_STDERR = 4 };

struct thread_list {
  struct block_pool pool;
  _Atomic unsigned count;
  struct chunk *forking;
  long pid; /* of the process that the pool belongs to */
};

struct process {
  _Atomic(char *) lock_owner; /* a thread pointer, which a fork leaves as it is */
  unsigned lock_depth;
  uint64_t saved_signals;
  int saved_errno;

  atomic_bool started;
  long pid;
  const char *program;
  bool forking;
  bool forked;
  unsigned users;         /* open modules and copies of the runtime */
  unsigned copies_loaded; /* ever */
  unsigned reports;

  struct arena arena;
  struct store store;
  struct ledger ledger;
  struct module_list modules;
  struct counter_rules rules;
  struct gate_list gates;

  /* For the features (feature.h). */
  struct thread_list threads;
  struct index statistics;
  _Atomic(struct events *) events;
  _Atomic(struct scopes *) scopes;
  _Atomic(struct chunk *) tree_chunks;
};

/* NULL until this copy of the runtime first calls runtime_enter. */
extern __attribute__((visibility("hidden"))) struct process *process;

/* Starts the runtime if need be, and takes the lock. Calls nest. Signals are
   blocked meanwhile, so a handler never finds its own thread holding the lock.
   Counting, a thread's first count and a gate's hit all do without it. */
void runtime_enter(void);
/* Brings the gates up to date, restores errno and releases the lock. */
void runtime_leave(void);

/* For an API call that takes no lock, and may come before any constructor. */
static inline void runtime_start(void) {
  if (!__atomic_load_n(&process, __ATOMIC_ACQUIRE) || !process->started) {
    runtime_enter();
    runtime_leave();
  }
}

static inline bool program_calls_are_ignored(void) {
  return atomic_load_explicit(&process->modules.ignored_thread, memory_order_relaxed) ==
         thread_pointer();
}

/* Zeroed memory that lasts as long as the process. Needs the lock. */
void *process_allocate(size_t size);

/* rendezvous.c: finds the state that another copy made, or makes it. */
struct process *process_find(void);

/* settings.c: reads the INSTR_ variables. */
void settings_read(void);
/* NULL if the variable is unset or empty. */
const char *setting(const char *variable);

/* lifetime.c: the last user to leave writes the reports. Both need the lock. */
void process_add_user(void);
void process_drop_user(void);

/* own_report.c: writes STEM.txt, STEM.json or to stderr, as `choices` say. Returns 0
   or an errno value. Needs the lock. */
int write_reports(const char *stem, unsigned choices);

#endif
