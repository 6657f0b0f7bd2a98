/* The contract between the runtime and the heap library that instr-gcc links (runtime/heap). */
#ifndef INSTR_ABI_HEAP_H
#define INSTR_ABI_HEAP_H

#include "abi/abi.h"

#include <stdbool.h>
#include <stddef.h>

/* Why a process's memory figures are partial. The live data file has these numbers. */
enum heap_gap {
  HEAP_NO_GAP,
  HEAP_STATIC,
  HEAP_NOT_LINKED,
  HEAP_OTHER_MALLOC,
  HEAP_OTHER_NEW,
  HEAP_NO_ROOM,
  HEAP_LOADED_APART,
  HEAP_GAP_COUNT
};

/* It is in the executable, so it is never unloaded. */
struct heap_account {
  _Atomic uint64_t live;       /* bytes */
  _Atomic uint64_t early_peak; /* these two are from before the runtime was told */
  _Atomic uint64_t early_total;
  bool has_own_new; /* which may or may not call malloc */
};

/* The library calls these. The account is NULL if it cannot follow the heap at all. */
#define ABI_HEAP_START ABI_SYMBOL(heap_start)
#define ABI_HEAP_GAP ABI_SYMBOL(heap_gap)
#define ABI_HEAP_ALLOCATED ABI_SYMBOL(heap_allocated)
void ABI_HEAP_START(struct heap_account *account);
void ABI_HEAP_GAP(enum heap_gap gap);
void ABI_HEAP_ALLOCATED(size_t size, uint64_t live);

/* A note in the executable leads to a `void (void)` that starts the library, if it has not yet. */
#define ABI_HEAP_NOTE "iheaps"

#endif
