/* The state of the process, and the lock for changing it.

   An executable and its libraries may each hold a copy of the runtime. They
   all share one struct process, which outlives any of them, so nothing in it
   may point into a copy's code or constants, but for the list of those that are loaded. */
#ifndef INSTR_CORE_PROCESS_H
#define INSTR_CORE_PROCESS_H

#include "core/buffer.h"
#include "core/counters.h"
#include "core/feature.h"
#include "core/gates.h"
#include "core/ledger.h"
#include "core/module.h"
#include "core/pages.h"
#include "core/processor.h"
#include "core/store.h"
#include "profile/reader.h"

#define EXPORTED __attribute__((visibility("default")))

enum report_choice { REPORT_TEXT = 1, REPORT_JSON = 2, REPORT_STDERR = 4 };

struct thread_list {
  struct block_pool pool;
  _Atomic unsigned count;
  struct chunk *forking;
  long pid; /* of the process that the pool belongs to */
};

/* The second halves of the two reports, as measures.c last wrote them. */
struct written_measures {
  struct buffer bytes; /* the text, then the JSON */
  size_t text_size;
  size_t json_size;
  unsigned writers; /* loaded copies that have the code */
};

enum { FIRST_MEMORY_SIZE = 2048 };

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
  struct copy *copies;
  bool executable_follows_forks;
  unsigned reports;

  struct spare_pages spare_pages;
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
  struct written_measures measures;

  _Alignas(16) char first_memory[FIRST_MEMORY_SIZE]; /* the arena's, which saves a page */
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

/* own_report.c. These need the lock. */

/* Writes STEM.txt, STEM.json or to stderr, as `choices` say. The files go in the run
   folder, or its `subfolder`. Returns 0 or an errno value. */
int write_reports(const char *subfolder, const char *stem, unsigned choices);
/* Adds what `read` finds in the process's memory. Says why if it fails. */
bool read_own_chunks(struct snapshot *snapshot, profile_reader *read);

/* measures.c: brings process->measures up to date. Needs the lock. */
void write_measures(void);

#endif
