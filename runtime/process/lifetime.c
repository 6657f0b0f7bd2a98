/* Follows the process through its start and its exit. */
#include "os/executable.h"
#include "process/fork.h"
#include "process/module.h"
#include "process/own_report.h"
#include "os/system.h"
#include "store/endings.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/single_threaded.h>
#include <sys/stat.h>
#include <sys/wait.h>

static void add_user(void) {
  if (process->users++ > 0)
    return;
  /* While no copy of the runtime was loaded, nothing saw the host fork. */
  if (process->pid != SYSTEM(getpid))
    start_child();
  store->header->flags &= ~(uint64_t)PROFILE_FINISHED;
}

/* A thread that has been joined stays listed for a moment. The larger the file, the longer it is
   worth waiting for that. */
static bool is_only_thread(void) {
  enum { BYTES_PER_WAIT = 64 * 1024, MOST_WAITS = 500, LINKS_WITH_ONE_THREAD = 3 };
  if (__libc_single_threaded)
    return true;
  struct stat threads = {0};
  for (uint64_t waits = 0; SYSTEM(newfstatat, AT_FDCWD, "/proc/self/task", &threads, 0) == 0;
       sleep_briefly()) {
    if (threads.st_nlink == LINKS_WITH_ONE_THREAD)
      return true;
    if (++waits > MOST_WAITS || waits > store->header->reserved_size / BYTES_PER_WAIT)
      break;
  }
  return false;
}

/* A child may be counting in this process's blocks: one that no handler saw, or one that is about
   to find that it can make no file. */
static bool has_no_child(void) {
  siginfo_t ignored;
  return SYSTEM(waitid, P_ALL, 0, &ignored, WEXITED | WNOHANG | WNOWAIT | __WALL) == -ECHILD;
}

/* The file has a place for every slot of the program, in each thread. Once nothing else can be
   counting, only the slots that were used need be kept. Calls that come after this, as from
   libc's last flush, get new blocks in the new file. */
static void compact_file(void) {
  struct arena scratch = {0};
  struct chunk_list list = {0};
  if (!process->ignore_depth && !may_be_sandboxed() && store_may_compact() && is_only_thread() &&
      has_no_child() && list_own_chunks(&list, &scratch) && store_compact(&list))
    modules_drop_blocks();
  arena_free(&scratch);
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
  compact_file();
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
  targets_close_module(module_of(abi));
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
