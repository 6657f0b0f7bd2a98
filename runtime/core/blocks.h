/* The blocks of count slots for one module. A thread adds to its own block
   alone. When it dies, another takes the block over and adds on top.

   Nothing runs at thread exit: the kernel is asked who is still alive. So calls
   from the last TLS destructor count, and dlclose leaves no callback behind. */
#ifndef INSTR_CORE_BLOCKS_H
#define INSTR_CORE_BLOCKS_H

#include "profile/format.h"

/* The `module` of a pool whose blocks stay out of the file. */
enum { PRIVATE_BLOCKS = 0 };

struct block_pool {
  uint32_t module;
  _Atomic size_t slot_count;
  _Atomic(struct chunk *) newest;
  _Atomic(struct chunk *) next_to_try; /* newer ones were in use when last seen */
  atomic_long claims_until_sweep;
  struct chunk *discarded; /* takes the calls that must not be counted */
};

void blocks_init(struct block_pool *pool, uint32_t module, size_t slot_count);

/* Gives this thread a block. Takes no lock; signals must be blocked. */
struct chunk *blocks_claim(struct block_pool *pool);

/* The block that this thread has claimed, or NULL. */
struct chunk *blocks_find_own(const struct block_pool *pool);
/* In a forked child: drops all but `own`, which may be NULL. */
void blocks_keep_only(struct block_pool *pool, struct chunk *own);

/* Frees every block for reuse, when no thread can be using one. */
void blocks_release_all(struct block_pool *pool);

/* In a forked child: forgets the parent's counts. The block whose slots are at
   `own_slots` keeps its address, which may be held in a register. */
void blocks_start_child(struct block_pool *pool, uintptr_t own_slots);

#endif
