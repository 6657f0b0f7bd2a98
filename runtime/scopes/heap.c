/* What the process knows of its heap: whether it is followed, its total and its peak. These are in
   the header of the live data file, so a crash loses none. */
#include "scopes/scopes.h"

#include "os/executable.h"

#include <elf.h>

/* Only a pattern to look for, so it is not among the notes. */
static const struct runtime_note heap_note = {
    {sizeof ABI_HEAP_NOTE, 4, RUNTIME_LAYOUT}, ABI_HEAP_NOTE, 0};

void heap_find(void) {
  void (*start)(void) = (void (*)(void))follow_note_in_executable(&heap_note);
  if (start)
    start();
  else if (next_executable_segment(PT_INTERP, &(size_t){0}, &(struct span){0}))
    ABI_HEAP_GAP(HEAP_NOT_LINKED);
  else
    ABI_HEAP_GAP(HEAP_STATIC);
}

void heap_restart(void) {
  store->header->heap_gap = scopes->heap_gap;
  store->header->heap_total = 0;
  store->header->heap_peak = scopes->heap ? scopes->heap->live : 0;
  store->header->heap_followed = scopes->heap != NULL;
}

void heap_add(uint64_t size, uint64_t live) {
  store->header->heap_total += size;
  _Atomic uint64_t *peak = &store->header->heap_peak;
  for (uint64_t known = *peak; known < live && !atomic_compare_exchange_weak(peak, &known, live);)
    continue;
}

EXPORTED void ABI_HEAP_START(struct heap_account *account) {
  runtime_enter();
  scopes->heap = account;
  scopes->heap_gap = account ? HEAP_NO_GAP : HEAP_OTHER_MALLOC;
  heap_restart();
  if (account)
    heap_add(account->early_total, account->early_peak);
  runtime_leave();
}

EXPORTED void ABI_HEAP_GAP(enum heap_gap gap) {
  if (!scopes->heap_gap)
    store->header->heap_gap = scopes->heap_gap = gap;
}

/* The program's own operator new is followed as far as it calls malloc. ABI_ALLOCATED checks. */
EXPORTED void ABI_BEFORE_NEW(bool is_own) {
  struct thread *thread = this_thread();
  if (thread && scopes->heap && (is_own || scopes->heap->has_own_new) && !hooks_are_off())
    scopes_of(thread)->awaits_heap = true;
}
