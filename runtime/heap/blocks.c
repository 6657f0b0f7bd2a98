/* Follows each block in a word of shadow, and so sees a bad free itself. Only the thread that
   allocates or frees a block writes its word, so threads, signals and forks need no lock. */
#include "heap/preloaded.h"
#include "heap/shadow.h"

enum {
  LEAF_BITS = 15,
  STATE_BITS = 3,
  GENERATION_BITS = 3,
  SIZE_BITS = 64 - RECORD_ID_BITS - STATE_BITS - GENERATION_BITS,

  REMEMBERED_CALLERS = 256,
  LAST_STACKS = 16,
  HELD_BLOCKS = 256,
  LARGEST_HELD = 64 << 10,
  /* An error path frees soon after the failure. Later frees get only their caller as a stack. */
  FREES_WITH_STACKS = 2000,
};

union entry {
  struct {
    uint64_t state : STATE_BITS;
    uint64_t generation : GENERATION_BITS; /* how many forks had led to its process */
    uint64_t stack : RECORD_ID_BITS;
    uint64_t size : SIZE_BITS;
  };
  uint64_t word;
};

struct leaf {
  struct leaf *older;
  unsigned generation;     /* of the latest process that wrote to it */
  _Atomic uintptr_t start; /* plus one, once the leaf is in the list */
  _Atomic uint64_t entries[1 << LEAF_BITS];
};

/* A few blocks come before the constructor has decided. */
static _Atomic enum { UNDECIDED, FOLLOWING, NOT_FOLLOWING } stage;
static unsigned checks;
static unsigned generation;
static _Atomic(struct leaf *) newest_leaf;
static const void *loader;
static _Atomic record_id last_stacks[LAST_STACKS];
static atomic_size_t allocations_since_free; /* after the failed one */

static _Atomic uint64_t *entry_of(const void *block, bool may_grow) {
  static shadow_link root;
  struct leaf *leaf = find_leaf(&root, block, LEAF_BITS, sizeof *leaf, may_grow);
  if (!leaf)
    return NULL;
  uintptr_t span = (uintptr_t)1 << (LEAF_BITS + GRAIN_BITS);
  if (!leaf->start && !atomic_exchange(&leaf->start, ((uintptr_t)block & -span) + 1)) {
    leaf->older = newest_leaf;
    while (!atomic_compare_exchange_weak(&newest_leaf, &leaf->older, leaf))
      continue;
  }
  if (may_grow && leaf->generation != generation)
    leaf->generation = generation;
  return &leaf->entries[grain_in_leaf(block, LEAF_BITS)];
}

static union entry read_entry(const void *block) {
  _Atomic uint64_t *entry = (uintptr_t)block % (1 << GRAIN_BITS) ? NULL : entry_of(block, false);
  return (union entry){.word = entry ? atomic_load_explicit(entry, memory_order_relaxed) : 0};
}

void stop_following_blocks(enum process_flag reason) {
  if (is_under_test())
    tracer_set_flags(probe_tracer(), reason);
  stage = NOT_FOLLOWING;
}

static void write_entry(const void *block, union entry value) {
  _Atomic uint64_t *entry = entry_of(block, true);
  if (entry)
    atomic_store_explicit(entry, value.word, memory_order_relaxed);
  else
    stop_following_blocks(PROCESS_LOST_BLOCKS);
}

static union entry make_entry(enum block_state state, record_id stack, size_t size) {
  const size_t largest = ((size_t)1 << SIZE_BITS) - 1;
  return (union entry){{state, generation, stack, size < largest ? size : largest}};
}

void block_checks_start(unsigned wanted, const void *loader_module) {
  checks = wanted;
  loader = loader_module;
  stage = wanted && stage == UNDECIDED ? FOLLOWING : NOT_FOLLOWING;
}

void block_checks_start_child(void) { generation = (generation + 1) % (1 << GENERATION_BITS); }

bool blocks_allow_leak_check(void) {
  return stage == FOLLOWING && checks & CHECKS_LEAKS && probe_tracer()->journal;
}

/* That library frees our blocks, and we free its, each without the other's knowledge. */
void library_loads_apart(void) { stop_following_blocks(PROCESS_LOADED_APART); }

/* glibc's blocks are never less than three grains apart. */
static bool has_second_grain(size_t size) {
  return size > 1 << GRAIN_BITS || checks & CHECKS_UNKNOWN_POINTERS;
}

int64_t hit_limit_of(const struct block *block) {
  return has_second_grain(block->size)
             ? (int64_t)(read_entry((char *)block->start + (1 << GRAIN_BITS)).word >> STATE_BITS)
             : 0;
}

void block_made(void *block, size_t size, const void *caller) {
  if (stage == NOT_FOLLOWING)
    return;
  /* Unwinding is slow, and a leak check meanwhile must know what a block from realloc points to. */
  write_entry(block, make_entry(BLOCK_KEPT, 0, size));
  if (stage == UNDECIDED || !(checks & CHECKS_LEAKS) || loaded_file_of(caller) == loader)
    return;
  struct call_site site = {.address = caller};
  record_id stack = tracer_record_stack(probe_tracer(), site, FRAMES_THAT_TELL_APART).record;
  /* The next grain is this block's too, and its word is otherwise unused. */
  if (has_second_grain(size))
    write_entry((char *)block + (1 << GRAIN_BITS),
                (union entry){.word = (uint64_t)hits_so_far() << STATE_BITS});
  if (failed_stack())
    last_stacks[allocations_since_free++ % LAST_STACKS] = stack;
  write_entry(block, make_entry(failed_stack() ? BLOCK_LATE : BLOCK_LIVE, stack, size));
}

bool is_among_last_stacks(record_id stack) {
  for (size_t i = 0; i < allocations_since_free && i < LAST_STACKS; i++)
    if (last_stacks[i] == stack)
      return true;
  return false;
}

static record_id stack_of_free(const void *caller) {
  static atomic_int late_frees;
  static _Atomic uint64_t callers[REMEMBERED_CALLERS];
  if (allocations_since_free)
    allocations_since_free = 0;
  if (stage != FOLLOWING || !(checks & CHECKS_BAD_FREES))
    return 0;
  struct tracer *tracer = probe_tracer();
  if (failed_stack() && late_frees < FREES_WITH_STACKS) {
    late_frees++;
    return tracer_record_stack(tracer, (struct call_site){.address = caller},
                               FRAMES_THAT_TELL_APART)
        .record;
  }
  uint64_t tag = (uintptr_t)caller << RECORD_ID_BITS;
  _Atomic uint64_t *slot = &callers[(uintptr_t)caller % REMEMBERED_CALLERS];
  uint64_t known = *slot;
  if ((known ^ tag) >> RECORD_ID_BITS)
    *slot = known = tag | tracer_record_caller(tracer, caller);
  return (record_id)(known ^ tag);
}

/* If a block's address were given out again between two frees, the second would look like the new
   block's own. So after the failed allocation, the latest blocks reach the allocator a little
   later. Like glibc, we spoil the first two words, so that a use of the block goes as wrong as it
   would. */
static void *_Atomic held[HELD_BLOCKS];

static void *hold(void *block, size_t size) {
  static atomic_size_t next;
  for (size_t i = 0; i < size && i < 2 * sizeof(void *); i++)
    ((unsigned char *)block)[i] = 0xfd;
  return atomic_exchange(&held[next++ % HELD_BLOCKS], block);
}

static void release_if_held(void *block) {
  for (size_t i = 0; i < HELD_BLOCKS; i++)
    if (held[i] == block)
      next_allocator()->free(atomic_exchange(&held[i], NULL));
}

/* The allocator gets the pointer afterwards, and does what it does without instr. */
static bool is_good_free(void *block, union entry entry, const void *caller) {
  bool is_double = entry.state == BLOCK_FREED;
  if (!is_double && entry.state != BLOCK_UNKNOWN)
    return true;
  if (stage == FOLLOWING && checks & (is_double ? CHECKS_BAD_FREES : CHECKS_UNKNOWN_POINTERS)) {
    ENTER_ALLOCATOR();
    tracer_note(probe_tracer(),
                &(struct note_request){NOTE_REPORT, .other_stack = is_double ? entry.stack : 0,
                                       .strings = {is_double ? DOUBLE_FREE : INVALID_FREE}},
                (struct call_site){.address = caller});
    show_notes();
  }
  release_if_held(block);
  return false;
}

void *block_freed(void *block, const void *caller, bool may_hold) {
  if (stage == NOT_FOLLOWING || block == heap_thread.deleting)
    return block;
  union entry entry = read_entry(block);
  if (!is_good_free(block, entry, caller))
    return block;
  write_entry(block, make_entry(BLOCK_FREED, stack_of_free(caller), 0));
  bool is_held =
      may_hold && failed_stack() && checks & CHECKS_BAD_FREES && entry.size < LARGEST_HELD;
  return is_held ? hold(block, entry.size) : block;
}

/* A leak check waits until the block has stopped moving, since the copy is not known before. */
uint64_t block_may_move(void *block, const void *caller) {
  if (!block || stage == NOT_FOLLOWING)
    return 0;
  union entry entry = read_entry(block);
  if (!is_good_free(block, entry, caller))
    return 0;
  write_entry(block, make_entry(BLOCK_MOVING, 0, entry.size));
  return entry.word;
}

void block_stayed(void *block, uint64_t account) {
  if (account)
    write_entry(block, (union entry){.word = account});
}

/* Another thread may have been given the old address already, and its entry must stay. */
void block_moved(void *block, const void *caller) {
  union entry entry = block && stage != NOT_FOLLOWING ? read_entry(block) : (union entry){0};
  if (entry.state == BLOCK_MOVING)
    atomic_compare_exchange_strong(entry_of(block, false), &entry.word,
                                   make_entry(BLOCK_FREED, stack_of_free(caller), 0).word);
}

void blocks_visit(bool inherited_too, void (*visit)(struct block block, void *context),
                  void *context) {
  const size_t count = (size_t)1 << LEAF_BITS;
  for (struct leaf *leaf = newest_leaf; leaf; leaf = leaf->older)
    for (size_t i = 0; i < count && (inherited_too || leaf->generation == generation); i++) {
      union entry entry = {.word = atomic_load_explicit(&leaf->entries[i], memory_order_relaxed)};
      bool is_inherited = entry.generation != generation;
      if (entry.state != BLOCK_UNKNOWN && entry.state != BLOCK_FREED &&
          (inherited_too || !is_inherited))
        visit((struct block){leaf->start - 1 + (i << GRAIN_BITS), entry.size, entry.state,
                             entry.stack, is_inherited},
              context);
    }
}
