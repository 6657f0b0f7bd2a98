/* The state of the process, and the lock for changing it.

   An executable and its libraries may each hold a copy of the runtime. They
   all share one struct process, which outlives any of them, so nothing in it
   may point into a copy's code or constants, but for the list of those that are loaded. */
#ifndef INSTR_PROCESS_PROCESS_H
#define INSTR_PROCESS_PROCESS_H

#include "abi/abi.h"
#include "os/pages.h"
#include "process/feature.h"
#include "process/thread_table.h"
#include "shared/base/table.h"
#include "store/store.h"

#define EXPORTED __attribute__((visibility("default")))

enum report_choice { REPORT_TEXT = 1, REPORT_JSON = 2, REPORT_STDERR = 4 };

enum { MOST_FORKS_AT_ONCE = 32 };

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): there is only one.
struct process {
  unsigned lock_depth;
  uint64_t saved_signals;
  int saved_errno;
  struct floating_state saved_floating_state;
  bool unsettled; /* a feature has work to do before the lock is released */

  long pid;
  const char *program;
  _Atomic(char *) forking_threads[MOST_FORKS_AT_ONCE];
  atomic_int vforks_under_way;
  bool forked;
  atomic_bool has_asked_for_sandbox; /* see may_be_sandboxed */
  unsigned users;                    /* open modules and copies of the runtime */
  atomic_bool forks_are_followed;    /* for good */
  unsigned reports;
  bool keeps_contexts; /* even with no event file; known once the first copy has started */

  struct module *modules;         /* all that have ever been loaded */
  struct module *present_modules; /* those that are not known to have gone */
  struct table gone_modules;
  struct thread_tables tables;
  _Atomic(struct chunk *) targets; /* the newest; see targets.c */
  bool has_pointer_calls;
  /* How many forks are under way, plus one while calls are ignored. Hooks test only this. */
  atomic_int alerts;
  _Atomic(char *) ignored_thread; /* see ignore_program_calls */
  unsigned ignore_depth;

  struct feature_list features;
  struct store store;
  struct os_state os;
};

/* NULL until this copy of the runtime first calls runtime_enter. */
extern HIDDEN struct process *process;
extern HIDDEN atomic_bool copy_has_started;

/* rendezvous.c: sets `process`, to the state that another copy made or to a new one. */
void process_find(void);

/* Starts the runtime if need be, and takes the lock (os/lock.h). Calls nest. Meanwhile signals are
   blocked, and errno and the floating-point state are the runtime's own. The holder must not
   allocate through libc. Counting and a gate's hit do without it. */
void runtime_enter(void);
/* Lets the features settle, and undoes all that. */
void runtime_leave(void);

/* A seccomp filter may kill the process for a system call that it does not expect. Such a process
   makes none to claim a loop's page, to read a target or to compact its file. */
bool may_be_sandboxed(void);

/* In a forked child: makes the state whole again, if another thread was changing it. */
void process_recover(void);
/* Set by fork.c. A signal or fork handler may reach a hook before the child has been started. */
extern HIDDEN void (*start_child_if_forked)(void);

/* For an API call that takes no lock, and may come before any constructor. */
static inline void runtime_start(void) {
  if (!copy_has_started) {
    runtime_enter();
    runtime_leave();
  }
}

/* Each hook asks this before it changes any figure. */
bool check_alerts(void);
static inline bool hooks_are_off(void) {
  return __builtin_expect(atomic_load_explicit(&process->alerts, memory_order_relaxed), 0) &&
         check_alerts();
}

#endif
