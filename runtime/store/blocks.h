/* The blocks of count slots for one module. A thread adds to its own block
   alone. When it dies, another takes the block over and adds on top.

   Nothing runs at thread exit: the kernel is asked who is still alive. So calls
   from the last TLS destructor count, and dlclose leaves no callback behind. */
#ifndef INSTR_STORE_BLOCKS_H
#define INSTR_STORE_BLOCKS_H

#include "shared/rows/format.h"

/* The `module` of a pool whose blocks stay out of the file. */
enum { PRIVATE_BLOCKS = 0 };

struct block_pool {
  uint32_t module;
  _Atomic size_t slot_count;
  size_t loop_slot_count;  /* the last of those, which get disk space only as they are used */
  atomic_bool fills_holes; /* so they get it at once after all */
  _Atomic(struct chunk *) newest;
  _Atomic(struct chunk *) next_to_try; /* newer ones were in use when last seen */
  _Atomic size_t block_count;
  atomic_flag making_spares;
  atomic_long claims_until_sweep;
  struct chunk *discarded; /* takes the calls that must not be counted */
};

void blocks_init(struct block_pool *pool, uint32_t module, size_t slot_count,
                 size_t loop_slot_count);

/* Gives this thread a block, until it dies or else `for_good`. Takes no lock; signals must be
   blocked. */
struct chunk *blocks_claim(struct block_pool *pool, bool for_good);

/* Gives the loops their disk space now, in every block and in all later ones. */
void blocks_fill_holes(struct block_pool *pool);

/* Frees every block for reuse, when no thread can be using one. */
void blocks_release_all(struct block_pool *pool);

/* Empties the pool, whose blocks are no longer in this process's file. It leaves private zeros in
   their place, since a fiber from another thread may hold one. */
void blocks_forget(struct block_pool *pool);
/* Makes such a place this thread's block in a forked child, as its address may be in a register. */
void blocks_adopt(struct block_pool *pool, struct chunk *block, bool for_good);

#endif
