/* Follows the process through its start and its exit. */
#include "os/executable.h"
#include "process/fork.h"
#include "process/module.h"
#include "process/own_report.h"
#include "os/system.h"
#include "store/endings.h"

#include <stdlib.h>

static void add_user(void) {
  if (process->users++ > 0)
    return;
  /* While no copy of the runtime was loaded, nothing saw the host fork. */
  if (process->pid != SYSTEM(getpid))
    start_child();
  store->header->flags &= ~(uint64_t)PROFILE_FINISHED;
}

/* The last user to leave writes the reports. */
static void drop_user(void) {
  /* A child that has no file of its own does not speak for its parent. */
  if (--process->users > 0 || notice_unseen_fork() || process->pid != SYSTEM(getpid))
    return;
  TELL_FEATURES(finish)
  store->header->flags |= PROFILE_FINISHED;
  store_set_ending(END_UNSEEN, 0);
  write_reports(NULL, store->stem, process->reports);
  store_check_file();
}

EXPORTED void ABI_OPEN(struct abi_module *abi) {
  runtime_enter();
  add_user();
  module_register(abi);
  runtime_leave();
}

/* At exit the module's code may yet run, and it is still counted. */
EXPORTED void ABI_CLOSE(struct abi_module *abi) {
  runtime_enter();
  module_of(abi)->closed = true;
  drop_user();
  runtime_leave();
}

/* This priority is before the modules' and the program's constructors, and after their destructors.
 */
__attribute__((constructor(1))) static void open_this_copy(void) {
  find_namespace();
  runtime_enter();
  add_user();
  runtime_leave();
  follow_forks();
}

static void close_this_copy(void) {
  features_leave();
  runtime_enter();
  features_withdraw();
  drop_user();
  runtime_leave();
  if (stays_loaded())
    return;
  features_await_borrowers();
  await_fork_handlers();
}

/* Libraries are finalised after the executable, and may still call into it. A
   handler registered now runs after all of them. */
__attribute__((destructor(1))) static void unload_this_copy(void) {
  if (!is_in_executable() || atexit(close_this_copy) != 0)
    close_this_copy();
}
