/* Follows the process through its start, its forks and its exit. */
#include "core/feature.h"
#include "core/process.h"
#include "core/system.h"

#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/auxv.h>

struct feature *features;

void feature_add(struct feature *feature) {
  struct feature **end = &features;
  while (*end)
    end = &(*end)->next;
  *end = feature;
}

#define TELL_FEATURES(event)                                                                       \
  for (struct feature *feature = features; feature; feature = feature->next)                       \
    if (feature->event)                                                                            \
  feature->event()

static void start_child(void) {
  process->pid = SYSTEM(getpid);
  process->forking = false;
  process->forked = true;
  process->tree_chunks = NULL;
  store_open_for_child();
  modules_start_child();
  ledger_start_child();
  counters_start_child();
}

/* Holding the lock across the fork keeps the state whole, and keeps signal
   handlers out of the child until it has blocks of its own. */
static void before_fork(void) {
  runtime_enter();
  process->forking = true;
  TELL_FEATURES(before_fork);
}

static void after_fork_in_parent(void) {
  process->forking = false;
  runtime_leave();
}

static void after_fork_in_child(void) {
  if (process->forking)
    start_child();
  TELL_FEATURES(start_child);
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
    counters_warn_of_unmatched();
  process->store.header->flags |= PROFILE_FINISHED;
  write_reports(process->store.stem, process->reports);
}

/* This priority is before the program's constructors, and after its destructors. */
__attribute__((constructor(PRIORITY_CORE))) static void open_this_copy(void) {
  runtime_enter();
  process->copies_loaded++;
  process_add_user();
  runtime_leave();
  pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

static void close_this_copy(void) {
  runtime_enter();
  TELL_FEATURES(close);
  process_drop_user();
  runtime_leave();
}

static bool is_in_executable(void) {
  extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));
  return getauxval(AT_PHDR) == (uintptr_t)&__ehdr_start + __ehdr_start.e_phoff;
}

/* Libraries are finalised after the executable, and may still call into it. A
   handler registered now runs after all of them. */
__attribute__((destructor(PRIORITY_CORE))) static void unload_this_copy(void) {
  if (!is_in_executable() || atexit(close_this_copy) != 0)
    close_this_copy();
}
