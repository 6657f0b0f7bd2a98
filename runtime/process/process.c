#include "process/process.h"

#include "os/enclosing_run.h"
#include "os/environment.h"
#include "os/executable.h"
#include "os/system.h"

#include <errno.h>
#include <string.h>
#include <sys/auxv.h>

atomic_bool copy_has_started;
void (*start_child_if_forked)(void);

static unsigned read_report_choices(void) {
  const char *value = run_setting("INSTR_REPORT");
  unsigned choices = 0;
  struct span list = span_of(value ? value : "text,json");
  for (struct span item; span_next_item(&list, &item);) {
    if (span_is_word(item, "text")) {
      choices |= REPORT_TEXT;
    } else if (span_is_word(item, "json")) {
      choices |= REPORT_JSON;
    } else if (span_is_word(item, "stderr")) {
      choices |= REPORT_STDERR;
      stderr_insist();
    } else if (!span_is_word(item, "none")) {
      WARN("INSTR_REPORT=", value, " is not a list of text, json, stderr or none; using text,json");
      return REPORT_TEXT | REPORT_JSON;
    }
  }
  return choices;
}

static void start_copy(void) {
  if (!process->pid) {
    stderr_start();
    pages_start();
    find_enclosing_run();
    process->program = required(arena_string(permanent_arena(), program_name()));
    process->reports = read_report_choices();
    process->pid = SYSTEM(getpid);
  }
  /* A bad setting stops the program before it has made a run folder. */
  features_join();
  store_open(process->program);
  copy_has_started = true;
}

/* Each change under the lock is ordered so that a fork at any point leaves lists that can be
   walked. What is not, the allocator and the tables that move as they grow, is dropped. */
static void repair(void) {
  process->lock_depth = 0;
  process->alerts -= process->ignored_thread != NULL;
  process->ignore_depth = 0;
  process->ignored_thread = NULL;
  process->gone_modules = (struct table){0};
  os->arena.room = 0;
  TELL_FEATURES(repair)
}

void process_recover(void) {
  if (!os->lock.owner || holds_lock())
    return;
  repair();
  lock_release(&os->lock);
}

/* No hook sees a filter that plain code installs, but such code must call prctl or libseccomp. */
bool may_be_sandboxed(void) {
  return process->has_asked_for_sandbox || executable_imports_any("prctl\0seccomp_load\0");
}

bool check_alerts(void) {
  if (process->ignored_thread == thread_pointer())
    return true;
  if (start_child_if_forked)
    start_child_if_forked();
  return false;
}

void runtime_enter(void) {
  uint64_t signals = signals_block();
  process_find();
  if (process->alerts && !holds_lock())
    check_alerts();
  if (!holds_lock() && lock_take(&os->lock, process->pid))
    repair();
  if (process->lock_depth++ == 0) {
    process->saved_signals = signals;
    process->saved_errno = errno;
    floating_hold(&process->saved_floating_state);
  }
  static bool is_starting;
  if (!is_starting) {
    is_starting = true;
    start_copy();
  }
}

void runtime_leave(void) {
  ASSERT(holds_lock());
  /* Settling may reach the program, and so add a module. */
  while (process->lock_depth == 1 && process->unsettled) {
    process->unsettled = false;
    TELL_FEATURES(settle)
  }
  if (--process->lock_depth > 0)
    return;
  uint64_t signals = process->saved_signals;
  errno = process->saved_errno;
  floating_restore(&process->saved_floating_state);
  lock_release(&os->lock);
  signals_restore(signals);
}
