/* Between these handlers, fork waits for the program's own locks and for malloc's. So nothing is
   held or blocked meanwhile, and the child repairs whatever another thread was changing. */
#include "process/fork.h"

#include "os/executable.h"
#include "os/system.h"
#include "process/module.h"
#include "store/endings.h"

#include <pthread.h>
#include <sys/single_threaded.h>

void start_child(void) {
  process->pid = SYSTEM(getpid);
  process->forked = true;
  *os->is_same_memory = true;
  process->vforks_under_way = 0;
  process->features.borrowers = 0;
  for (int i = 0; i < MOST_FORKS_AT_ONCE; i++)
    process->forking_threads[i] = NULL;
  process->alerts = 0;
  store_open_for_child();
  store_set_ending(END_UNSEEN, 0);
  modules_start_child();
  tables_start_child();
  ledger_start_child();
  TELL_FEATURES(start_child)
}

bool notice_unseen_fork(void) {
  if (!*os->is_same_memory)
    store_note_race("code without instr made a child by _Fork or clone, which shared this "
                    "process's counts; calls that both made at once may be missing");
  return !*os->is_same_memory;
}

static _Atomic(char *) *place_of(const char *thread) {
  for (int i = 0; i < MOST_FORKS_AT_ONCE; i++)
    if (process->forking_threads[i] == thread)
      return &process->forking_threads[i];
  return NULL;
}

/* Of those that have called this copy's first handler and not yet its second. */
static atomic_int forks_under_way;

/* The first copy to be called acts for all. */
void before_any_fork(void) {
  forks_under_way++;
  if (!place_of(thread_pointer())) {
    runtime_enter();
    _Atomic(char *) *place = place_of(NULL);
    if (place) {
      *place = thread_pointer();
      process->alerts++;
    }
    TELL_FEATURES(before_fork)
    runtime_leave();
  }
}

void after_fork_in_parent(void) {
  _Atomic(char *) *place = place_of(thread_pointer());
  if (place && atomic_exchange(place, NULL))
    process->alerts--;
  forks_under_way--;
}

/* In a new PID namespace, a child may have its parent's number. */
void after_fork_in_child(void) {
  uint64_t signals = signals_block();
  forks_under_way = 0;
  if (place_of(thread_pointer()) || SYSTEM(getpid) != process->pid) {
    process_recover();
    process->alerts = 0;
    runtime_enter();
    start_child();
    runtime_leave();
  }
  signals_restore(signals);
}

static void start_child_under_hook(void *unused) {
  (void)unused;
  after_fork_in_child();
}

static void start_child_early(void) {
  if (place_of(thread_pointer()) && SYSTEM(getpid) != process->pid)
    call_keeping_vectors(start_child_under_hook, NULL);
}

/* pthread_atfork's own way in. Handlers that belong to no library are never removed. */
extern int __register_atfork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void),
                             void *library);

__attribute__((used)) static void follow_for_good(void) {
  runtime_start();
  if (!atomic_exchange(&process->forks_are_followed, true))
    __register_atfork(before_any_fork, after_fork_in_parent, after_fork_in_child, NULL);
}

LEAVE_NOTE(fork_note, "iforks", follow_for_good);

/* glibc copes badly with handlers that go during a fork, as a library's do at dlclose and at exit.
   So forks are left to a copy that stays loaded, if there is one, even before its constructor. */
void follow_forks(void) {
  start_child_if_forked = start_child_early;
  void (*in_executable)(void) = (void (*)(void))follow_note_in_executable(&fork_note);
  if (in_executable)
    in_executable();
  else if (stays_loaded())
    follow_for_good();
  else if (!process->forks_are_followed)
    pthread_atfork(before_any_fork, after_fork_in_parent, after_fork_in_child);
}

/* glibc lets go of its lock just before it calls a handler, which may wake this thread. And it
   never calls the second handler of a fork if that has gone meanwhile, so this gives up in time. */
void await_fork_handlers(void) {
  enum { MOST_WAITS = 5000 };
  if (process->forks_are_followed && !forks_under_way)
    return;
  for (int waits = 0; waits < MOST_WAITS && (waits ? forks_under_way : !__libc_single_threaded);
       waits++)
    sleep_briefly();
}
