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

/* If no copy has the code, there are no gates yet. */
static void update_gates(void) {
  const struct copy *copy = this_copy.update_gates ? &this_copy : process->copies;
  while (copy && !copy->update_gates)
    copy = copy->next;
  if (copy)
    copy->update_gates();
}

static void start(void) {
  process->pid = SYSTEM(getpid);
  process->store.page_size = getauxval(AT_PAGESZ);
  process->arena = (struct arena){.next = process->first_memory, .room = FIRST_MEMORY_SIZE};
  pages_keep_spare();
  process->program = required(arena_string(&process->arena, program_name()));
  settings_read();
  /* A bad counter stops the program before it has made a run folder. */
  update_gates();
  store_open();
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
  if (process->lock_depth == 1 && process->gates.stale)
    update_gates();
  if (--process->lock_depth > 0)
    return;
  uint64_t signals = process->saved_signals;
  errno = process->saved_errno;
  process->lock_owner = NULL;
  signals_restore(signals);
}

void *process_allocate(size_t size) { return required(arena_allocate(&process->arena, size)); }
