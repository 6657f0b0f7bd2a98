/* Follows the process through its start, its forks and its exit. */
#include "core/feature.h"
#include "core/process.h"
#include "core/system.h"

#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/auxv.h>

#pragma weak gates_update
struct copy this_copy = {.update_gates = gates_update};

void feature_add(struct feature *feature) {
  runtime_enter();
  struct feature **end = &this_copy.features;
  while (*end)
    end = &(*end)->next;
  *end = feature;
  runtime_leave();
}

#define TELL_FEATURES(copy, event)                                                                 \
  for (struct feature *feature = (copy)->features; feature; feature = feature->next)               \
    if (feature->event)                                                                            \
  feature->event()

static void counters_start_child(void) {
  for (struct counter *counter = process->rules.counters; counter; counter = counter->next)
    if (counter->term)
      counter->term->tally->values[COUNTER_FIRST_HIT] = (uint64_t)counter->next_hit;
}

static void start_child(void) {
  process->pid = SYSTEM(getpid);
  process->forking = false;
  process->forked = true;
  process->tree_chunks = NULL;
  process->measures.text_size = process->measures.json_size = 0;
  store_open_for_child();
  modules_start_child();
  ledger_start_child();
  counters_start_child();
}

/* glibc lets one thread close a library while another is between that library's fork
   handlers, and then never calls the second, which releases the lock. So the closing
   thread waits for such forks, and turns new ones away. */
static atomic_int forks_under_way;
static _Atomic(char *) closing_thread;
static _Atomic(char *) forking_thread;

/* Holding the lock across the fork keeps the state whole, and keeps signal
   handlers out of the child until it has blocks of its own. The first copy to be
   called acts for all. */
static void before_fork(void) {
  forks_under_way++;
  if (closing_thread && closing_thread != thread_pointer()) {
    forks_under_way--;
    return;
  }
  runtime_enter();
  forking_thread = thread_pointer();
  if (process->forking)
    return;
  process->forking = true;
  for (struct copy *copy = process->copies; copy; copy = copy->next)
    TELL_FEATURES(copy, before_fork);
}

static void after_fork_in_parent(void) {
  if (forking_thread != thread_pointer())
    return;
  forking_thread = NULL;
  process->forking = false;
  runtime_leave();
  forks_under_way--;
}

static void after_fork_in_child(void) {
  forks_under_way = 0;
  if (forking_thread != thread_pointer())
    return;
  forking_thread = NULL;
  if (process->forking) {
    start_child();
    for (struct copy *copy = process->copies; copy; copy = copy->next)
      TELL_FEATURES(copy, start_child);
  }
  runtime_leave();
}

void process_add_user(void) {
  if (process->users++ > 0)
    return;
  /* While no copy of the runtime was loaded, nothing saw the host fork. */
  if (process->pid != SYSTEM(getpid))
    start_child();
  process->store.header->flags &= ~(uint64_t)PROFILE_FINISHED;
}

void process_drop_user(void) {
  /* A child of vfork, _Fork or clone does not speak for its parent. */
  if (--process->users > 0 || process->pid != SYSTEM(getpid))
    return;
  if (!process->forked)
    warn_of_unmatched_rules();
  process->store.header->flags |= PROFILE_FINISHED;
  write_reports(NULL, process->store.stem, process->reports);
}

static bool is_in_executable(void) {
  extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));
  return getauxval(AT_PHDR) == (uintptr_t)&__ehdr_start + __ehdr_start.e_phoff;
}

/* pthread_atfork's own way in. Handlers that belong to no library are never removed. */
extern int __register_atfork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void),
                             void *library);

/* This priority is before the program's constructors, and after its destructors.
   A library leaves forks to the executable if it can. */
__attribute__((constructor(PRIORITY_CORE))) static void open_this_copy(void) {
  runtime_enter();
  process->copies_loaded++;
  this_copy.next = process->copies;
  process->copies = &this_copy;
  process_add_user();
  bool follows_forks = !process->executable_follows_forks;
  process->executable_follows_forks |= is_in_executable();
  runtime_leave();
  if (is_in_executable())
    __register_atfork(before_fork, after_fork_in_parent, after_fork_in_child, NULL);
  else if (follows_forks)
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

/* With no priority, it runs before glibc removes the handlers. */
__attribute__((destructor)) static void await_forks(void) {
  if (is_in_executable())
    return;
  closing_thread = thread_pointer();
  while (forks_under_way)
    sleep_briefly();
}

static void close_this_copy(void) {
  TELL_FEATURES(&this_copy, close);
  runtime_enter();
  struct copy **link = &process->copies;
  while (*link != &this_copy)
    link = &(*link)->next;
  *link = this_copy.next;
  process_drop_user();
  runtime_leave();
}

/* Libraries are finalised after the executable, and may still call into it. A
   handler registered now runs after all of them. */
__attribute__((destructor(PRIORITY_CORE))) static void unload_this_copy(void) {
  if (!is_in_executable() || atexit(close_this_copy) != 0)
    close_this_copy();
}
