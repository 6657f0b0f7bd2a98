#include "store/blocks.h"

#include "os/message.h"
#include "os/pages.h"
#include "shared/rows/paged_counts.h"
#include "store/store.h"
#include "os/system.h"

#include <errno.h>

/* Any other owner is a thread ID. */
enum { OWNER_NONE = 0, OWNER_UNKNOWN = -1 };

/* A sweep costs a system call for each block, so it waits for a quarter as many
   claims as it last found threads. That bounds both the time and the waste. */
enum { THREADS_PER_CLAIM_BEFORE_SWEEP = 4 };

/* Blocks are made an eighth more at a time, so that their mappings grow with the logarithm. */
enum { BLOCKS_PER_SPARE = 8 };

void blocks_init(struct block_pool *pool, uint32_t module, size_t slot_count,
                 size_t loop_slot_count) {
  pool->module = module;
  pool->loop_slot_count = loop_slot_count;
  /* It needs no header, and an untouched page costs nothing. */
  pool->discarded = required(pages_allocate(sizeof(struct chunk) + slot_count * sizeof(uint64_t)));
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
    if (owner > 0 && SYSTEM(tgkill, store->header->pid, owner, 0) == -ESRCH &&
        !(block->user && memory_holds(block->user, block->mark)))
      atomic_compare_exchange_strong(&block->owner, &owner, OWNER_NONE);
    else
      alive += owner != OWNER_NONE;
  }
  pool->claims_until_sweep = alive / THREADS_PER_CLAIM_BEFORE_SWEEP;
  pool->next_to_try = pool->newest;
}

/* See paged_counts.h. A block's first and last pages always take disk, so a few pages of loops gain
   nothing from holes. */
static bool has_holes(const struct block_pool *pool) {
  return pool->loop_slot_count * sizeof(uint64_t) > 2 * page_size();
}

/* The map of pages also covers itself, and twice the room is always enough for that. */
static size_t payload_size_of(const struct block_pool *pool) {
  size_t size = pool->slot_count * sizeof(uint64_t);
  return has_holes(pool) ? size + 2 * page_map_size(size) : size;
}

static void prepare_block(const struct block_pool *pool, struct chunk *block) {
  block->kind = has_holes(pool) ? CHUNK_PAGED_COUNTS : CHUNK_COUNTS;
  block->module = pool->module;
  block->payload_size = payload_size_of(pool);
  size_t left_as_holes = pool->fills_holes ? 0 : pool->loop_slot_count;
  chunk_claim(block, 0, offset_of_slot(pool->slot_count - left_as_holes), false);
  chunk_claim(block, offset_of_slot(pool->slot_count),
              block->payload_size - pool->slot_count * sizeof(uint64_t), false);
}

static struct chunk *add_block(struct block_pool *pool, int64_t owner, size_t count) {
  size_t size = payload_size_of(pool);
  struct chunk *first = chunks_create(CHUNK_COUNTS, pool->module, size, count);
  if (!first && !(first = chunks_create(CHUNK_COUNTS, pool->module, size, count = 1))) {
    store_note_no_memory();
    return pool->discarded;
  }
  for (size_t i = 0; i < count; i++)
    prepare_block(pool, chunk_in_batch(first, i));
  first->owner = owner;
  if (pool->module != PRIVATE_BLOCKS)
    chunks_publish(first, count);
  for (size_t i = 0; i < count; i++)
    chunk_push(&pool->newest, chunk_in_batch(first, i));
  pool->block_count += count;
  pool->next_to_try = count > 1 ? pool->newest : pool->next_to_try;
  return first;
}

/* One thread makes a batch at a time, with signals blocked. A fork may have left it behind, so the
   others do not wait for long. */
static struct chunk *claim_from_new_batch(struct block_pool *pool, int64_t owner) {
  enum { MOST_WAITS = 2000 };
  for (int waits = 0; atomic_flag_test_and_set(&pool->making_spares); waits++) {
    if (waits == MOST_WAITS || pool->block_count < BLOCKS_PER_SPARE)
      return add_block(pool, owner, 1);
    sleep_briefly();
  }
  pool->next_to_try = pool->newest;
  struct chunk *block = claim_free_block(pool, owner);
  block = block ? block : add_block(pool, owner, 1 + pool->block_count / BLOCKS_PER_SPARE);
  atomic_flag_clear(&pool->making_spares);
  return block;
}

struct chunk *blocks_claim(struct block_pool *pool, bool for_good) {
  ASSERT(signals_are_blocked());
  /* A vfork child borrows its parent's TLS, so the block outlives the child's
     own thread ID. A child that no fork handler saw shares its parent's blocks, and
     could not tell which are free. */
  if (SYSTEM(getpid) != store->header->pid)
    return add_block(pool, OWNER_UNKNOWN, 1);
  int64_t owner = for_good ? OWNER_UNKNOWN : SYSTEM(gettid);
  bool may_sweep = pool->claims_until_sweep-- <= 0;
  struct chunk *block = claim_free_block(pool, owner);
  if (!block && may_sweep) {
    release_blocks_of_dead_threads(pool);
    block = claim_free_block(pool, owner);
  }
  if (!block)
    return claim_from_new_batch(pool, owner);
  /* What kept it out of the file, such as a lack of descriptors, may have passed. */
  if (!block->checksum && pool->module != PRIVATE_BLOCKS)
    chunk_publish(block);
  return block;
}

void blocks_fill_holes(struct block_pool *pool) {
  pool->fills_holes = true;
  for (struct chunk *block = pool->newest; block; block = block->older)
    chunk_claim(block, 0, offset_of_slot(pool->slot_count), true);
}

void blocks_release_all(struct block_pool *pool) {
  for (struct chunk *block = pool->newest; block; block = block->older)
    block->owner = OWNER_NONE;
  pool->next_to_try = pool->newest;
}

/* A batch's first block is its oldest, so the rest of the batch has been passed by then. */
void blocks_forget(struct block_pool *pool) {
  for (struct chunk *block = pool->newest, *older; block; block = older) {
    older = block->older;
    chunks_forget(block);
  }
  pool->newest = pool->next_to_try = NULL;
  pool->claims_until_sweep = 0;
  pool->block_count = 0;
  atomic_flag_clear(&pool->making_spares);
}

void blocks_adopt(struct block_pool *pool, struct chunk *block, bool for_good) {
  prepare_block(pool, block);
  block->batch_size = 1;
  block->owner = for_good ? OWNER_UNKNOWN : SYSTEM(gettid);
  chunk_publish(block);
  chunk_push(&pool->newest, block);
  pool->block_count++;
}
