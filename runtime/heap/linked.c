/* Keeps the account of an executable's live bytes, and tells the runtime of each allocation.

   It leaves operator new alone: libstdc++'s calls malloc, and a second definition would keep a
   static libstdc++'s out of the link. */
#include "heap/heap.h"

#include "abi/heap.h"
#include "os/executable.h"

#include <dlfcn.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Libraries allocate before the runtime has started. */
static _Atomic enum { EARLY, FOLLOWING, GIVEN_UP } stage;
static struct heap_account account;
static _Atomic enum heap_gap first_gap;

static void note_gap(enum heap_gap gap) {
  if (!first_gap)
    first_gap = gap;
  if (stage == FOLLOWING)
    ABI_HEAP_GAP(first_gap);
}

bool allocation_fails(const char *function, const void *caller) {
  (void)function, (void)caller;
  return false;
}

static uint64_t add_live(void *block, size_t size) {
  if (!size || sizes_put(block, size))
    return atomic_fetch_add(&account.live, size) + size;
  note_gap(HEAP_NO_ROOM);
  return account.live;
}

void block_made(void *block, size_t size, const void *caller) {
  (void)caller;
  if (stage == GIVEN_UP)
    return;
  uint64_t live = add_live(block, size);
  if (stage == FOLLOWING) {
    ABI_HEAP_ALLOCATED(size, live);
    return;
  }
  account.early_total += size;
  if (live > account.early_peak)
    account.early_peak = live;
}

uint64_t block_may_move(void *block, const void *caller) {
  (void)caller;
  size_t size = block && stage != GIVEN_UP ? sizes_take(block) : 0;
  if (size)
    account.live -= size;
  return size;
}

void block_stayed(void *block, uint64_t size) { add_live(block, size); }

void block_moved(void *block, const void *caller) { (void)block, (void)caller; }

void *block_freed(void *block, const void *caller, bool may_hold) {
  (void)may_hold;
  block_may_move(block, caller);
  return block;
}

void library_loads_apart(void) { note_gap(HEAP_LOADED_APART); }

/* The names are not enough: valgrind runs its own code for them, and libc passes over any that
   have a version of the program's. So libc is made to call free(NULL). */
static bool is_in_force(void) {
  if (!is_first_allocator())
    return false;
  heap_thread.entered = false;
  CPU_FREE(NULL);
  return heap_thread.entered;
}

/* A dlsym that failed would allocate. */
#define FROM_CXX __attribute__((weak, visibility("default")))
FROM_CXX void *_Znwm(size_t size);
FROM_CXX void *_ZSt15get_new_handlerv(void);

__attribute__((used)) static void start(void) {
  static atomic_bool started;
  if (atomic_exchange(&started, true))
    return;
  if (!is_in_force()) {
    stage = GIVEN_UP;
    ABI_HEAP_START(NULL);
    return;
  }
  void *home_of_new = _Znwm ? module_base(_Znwm) : NULL;
  bool is_standard = !_Znwm || home_of_new == module_base(_ZSt15get_new_handlerv);
  account.has_own_new = !is_standard;
  ABI_HEAP_START(&account);
  stage = FOLLOWING;
  /* An allocator that brings both does not build one on the other. */
  if (!is_standard && home_of_new == module_base(next_allocator()->malloc))
    note_gap(HEAP_OTHER_NEW);
  else if (first_gap)
    note_gap(first_gap);
}

/* A library's scope may come first, and its copy of the runtime then follows the note. */
LEAVE_NOTE(heap_note, ABI_HEAP_NOTE, start);

/* After the runtime's own constructors, and before the program's. */
__attribute__((constructor(4))) static void start_with_program(void) { start(); }
