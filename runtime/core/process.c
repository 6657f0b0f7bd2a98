#include "core/process.h"

#include "core/message.h"
#include "core/system.h"

#include <errno.h>
#include <string.h>
#include <sys/auxv.h>

struct process *process;

static void find_process_once(void) {
  static atomic_flag searching = ATOMIC_FLAG_INIT;
  if (__atomic_load_n(&process, __ATOMIC_ACQUIRE))
    return;
  while (atomic_flag_test_and_set(&searching))
    sleep_briefly();
  if (!process)
    __atomic_store_n(&process, process_find(), __ATOMIC_RELEASE);
  atomic_flag_clear(&searching);
}

/* argv[0] is not yet known to libc in a .preinit_array function. */
static const char *program_name(void) {
  const char *name = (const char *)getauxval(AT_EXECFN);
  for (const char *slash; name && (slash = strchr(name, '/'));)
    name = slash + 1;
  return name && *name ? name : "program";
}

static void start(void) {
  process->pid = SYSTEM(getpid);
  process->program = required(arena_string(&process->arena, program_name()));
  ignore_program_calls();
  settings_read();
  store_open();
  notice_program_calls();
  process->started = true;
}

void runtime_enter(void) {
  uint64_t signals = signals_block();
  find_process_once();
  char *self = thread_pointer();
  char *owner = NULL;
  while (!atomic_compare_exchange_strong(&process->lock_owner, &owner, self) && owner != self) {
    owner = NULL;
    sleep_briefly();
  }
  if (process->lock_depth++ > 0)
    return;
  process->saved_signals = signals;
  process->saved_errno = errno;
  if (!process->started)
    start();
}

void runtime_leave(void) {
  if (process->lock_depth == 1)
    gates_refresh();
  if (--process->lock_depth > 0)
    return;
  uint64_t signals = process->saved_signals;
  errno = process->saved_errno;
  process->lock_owner = NULL;
  signals_restore(signals);
}

void *process_allocate(size_t size) { return required(arena_allocate(&process->arena, size)); }
