#include "core/blocks.h"

#include "core/message.h"
#include "core/process.h"
#include "core/system.h"

#include <errno.h>

/* Any other owner is a thread ID. */
enum { OWNER_NONE = 0, OWNER_UNKNOWN = -1 };

/* A sweep costs a system call for each block, so it waits for a quarter as many
   claims as it last found threads. That bounds both the time and the waste. */
enum { THREADS_PER_CLAIM_BEFORE_SWEEP = 4 };

static struct chunk *create_block(const struct block_pool *pool, int64_t owner) {
  struct chunk *block = chunk_create(CHUNK_COUNTS, pool->module, pool->slot_count * ABI_SLOT_SIZE);
  if (block)
    block->owner = owner;
  return block;
}

void blocks_init(struct block_pool *pool, uint32_t module, size_t slot_count) {
  pool->module = module;
  /* It needs no header, and an untouched page costs nothing. */
  pool->discarded = required(pages_allocate(sizeof(struct chunk) + slot_count * ABI_SLOT_SIZE));
  pool->slot_count = slot_count;
}

static struct chunk *claim_free_block(struct block_pool *pool, int64_t owner) {
  struct chunk *block = pool->next_to_try;
  for (; block; block = block->older) {
    int64_t expected = OWNER_NONE;
    if (block->owner == OWNER_NONE &&
        atomic_compare_exchange_strong(&block->owner, &expected, owner))
      break;
  }
  pool->next_to_try = block ? block->older : NULL;
  return block;
}

static void release_blocks_of_dead_threads(struct block_pool *pool) {
  long alive = 0;
  for (struct chunk *block = pool->newest; block; block = block->older) {
    int64_t owner = block->owner;
    if (owner > 0 && SYSTEM(tgkill, process->pid, owner, 0) == -ESRCH)
      atomic_compare_exchange_strong(&block->owner, &owner, OWNER_NONE);
    else
      alive += owner != OWNER_NONE;
  }
  pool->claims_until_sweep = alive / THREADS_PER_CLAIM_BEFORE_SWEEP;
  pool->next_to_try = pool->newest;
}

static struct chunk *add_block(struct block_pool *pool, int64_t owner) {
  struct chunk *block = create_block(pool, owner);
  if (!block) {
    store_note_no_memory();
    return pool->discarded;
  }
  if (pool->module != PRIVATE_BLOCKS)
    chunk_publish(block);
  chunk_push(&pool->newest, block);
  return block;
}

struct chunk *blocks_claim(struct block_pool *pool) {
  /* A vfork child borrows its parent's TLS, so the block outlives the child's
     own thread ID. A child of _Fork or clone shares its parent's blocks, and
     could not tell which are free. */
  if (SYSTEM(getpid) != process->pid)
    return add_block(pool, OWNER_UNKNOWN);
  int64_t owner = SYSTEM(gettid);
  bool may_sweep = pool->claims_until_sweep-- <= 0;
  struct chunk *block = claim_free_block(pool, owner);
  if (!block && may_sweep) {
    release_blocks_of_dead_threads(pool);
    block = claim_free_block(pool, owner);
  }
  /* What kept it out of the file, such as a lack of descriptors, may have passed. */
  if (block && !block->checksum && pool->module != PRIVATE_BLOCKS)
    chunk_publish(block);
  return block ? block : add_block(pool, owner);
}

void blocks_release_all(struct block_pool *pool) {
  for (struct chunk *block = pool->newest; block; block = block->older)
    block->owner = OWNER_NONE;
  pool->next_to_try = pool->newest;
}

struct chunk *blocks_find_own(const struct block_pool *pool) {
  int64_t self = SYSTEM(gettid);
  struct chunk *block = pool->newest;
  while (block && block->owner != self)
    block = block->older;
  return block;
}

void blocks_keep_only(struct block_pool *pool, struct chunk *own) {
  pool->newest = own;
  pool->next_to_try = NULL;
  pool->claims_until_sweep = 0;
  if (own) {
    own->older = NULL;
    own->owner = SYSTEM(gettid);
  }
}

void blocks_start_child(struct block_pool *pool, uintptr_t own_slots) {
  struct chunk *own = NULL;
  for (struct chunk *block = pool->newest, *older; block; block = older) {
    older = block->older;
    /* The others stay mapped too: a fiber from another thread may hold one. */
    chunk_replace(block, required(create_block(pool, OWNER_NONE)));
    if ((uintptr_t)block->payload == own_slots)
      chunk_publish(own = block);
  }
  blocks_keep_only(pool, own);
}
