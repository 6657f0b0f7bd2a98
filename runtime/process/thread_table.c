#include "process/thread_table.h"

#include "os/executable.h"
#include "os/system.h"
#include "process/process.h"

#include <pthread.h>
#include <string.h>

/* glibc keeps the values of its first keys in the thread's own descriptor, and allocates the rest.
 */
enum { KEYS_IN_DESCRIPTOR = 32, DESCRIPTOR_SIZE = 2560 };

intptr_t known_word_offset = ZERO_WORD_OFFSET;
/* The first part of a table, for until there is a blank one. */
static const struct thread_parts blank_state;
uintptr_t known_blank_table = (uintptr_t)&blank_state;

static struct thread_table *table_in(struct chunk *block) { return (void *)(block + 1); }

static uint64_t *own_word(void) {
  return (uint64_t *)(thread_pointer() + process->tables.word_offset);
}

static uint64_t word_for(const struct thread_table *table) {
  return (uintptr_t)table - (uintptr_t)process->tables.blank;
}

/* The descriptor starts at the thread pointer on x86-64, and ends there on AArch64. */
static intptr_t offset_of_key(pthread_key_t key) {
  intptr_t step =
      tls_offset_of_executable(1, 1) < 0 ? (intptr_t)sizeof(void *) : -(intptr_t)sizeof(void *);
  uint64_t mark = ~(uintptr_t)&key;
  pthread_setspecific(key, (void *)mark);
  intptr_t offset = step;
  while (offset / step < DESCRIPTOR_SIZE / (intptr_t)sizeof(void *) && thread_word(offset) != mark)
    offset += step;
  bool found = thread_word(offset) == mark;
  pthread_setspecific(key, NULL);
  return found ? offset : 0;
}

static void start_tables(struct thread_tables *tables) {
  pthread_key_t key;
  bool has_key = may_use_keys() && pthread_key_create(&key, NULL) == 0;
  intptr_t offset = has_key && key < KEYS_IN_DESCRIPTOR ? offset_of_key(key) : 0;
  if (has_key && !offset)
    pthread_key_delete(key);
  tables->key = offset ? (long)key : -1;
  tables->blank = required(pages_allocate(sizeof *tables->blank));
  tables->free_entries =
      required(pages_allocate(MOST_LOADED_MODULES * sizeof *tables->free_entries));
  blocks_init(&tables->pool, PRIVATE_BLOCKS, sizeof(struct thread_table) / sizeof(uint64_t), 0);
  tables->ignoring = table_in(tables->pool.discarded);
  tables->word_offset = offset ? offset : SPARE_WORD_OFFSET;
}

struct thread_table *table_if_any(void) {
  if (process->tables.word_offset && known_word_offset == ZERO_WORD_OFFSET) {
    __atomic_store_n(&known_blank_table, (uintptr_t)process->tables.blank, __ATOMIC_RELAXED);
    __atomic_store_n(&known_word_offset, process->tables.word_offset, __ATOMIC_RELEASE);
  }
  return known_table();
}

static void fill(struct thread_table *table, size_t count) {
  for (; table->filled < count; table->filled++)
    table->distances[table->filled] = ABI_NO_BLOCK;
}

/* Through its key, glibc clears the word when the thread exits. If a last call sets it again, the
   next thread on that stack finds it set. So a table is free only once its word has changed. */
static struct thread_table *claim_table(struct thread_tables *tables) {
  struct chunk *block = blocks_claim(&tables->pool, false);
  struct thread_table *table = table_in(block);
  if (table == tables->ignoring)
    return table;
  block->user = own_word();
  block->mark = word_for(table);
  table->state = (struct thread_parts){0};
  fill(table, tables->entry_count);
  if (tables->key >= 0 && may_use_keys())
    pthread_setspecific((pthread_key_t)tables->key, (void *)block->mark);
  return table;
}

struct thread_table *own_table(void) {
  ASSERT(holds_lock());
  struct thread_tables *tables = &process->tables;
  if (!tables->word_offset)
    start_tables(tables);
  if (!table_if_any())
    *own_word() = word_for(process->ignore_depth ? tables->ignoring : claim_table(tables));
  return known_table();
}

size_t tables_add_entry(void) {
  struct thread_tables *tables = &process->tables;
  if (tables->free_count)
    return tables->free_entries[--tables->free_count];
  if (tables->entry_count == MOST_LOADED_MODULES)
    return SIZE_MAX;
  size_t count = tables->entry_count + 1;
  fill(tables->blank, count);
  fill(tables->ignoring, count);
  for (struct chunk *block = tables->pool.newest; block; block = block->older)
    if (block->user)
      fill(table_in(block), count);
  return tables->entry_count++;
}

void tables_clear_entry(size_t index) {
  struct thread_tables *tables = &process->tables;
  tables->ignoring->distances[index] = ABI_NO_BLOCK;
  for (struct chunk *block = tables->pool.newest; block; block = block->older)
    if (block->user)
      table_in(block)->distances[index] = ABI_NO_BLOCK;
}

void tables_free_entry(size_t index) {
  tables_clear_entry(index);
  process->tables.free_entries[process->tables.free_count++] = (uint16_t)index;
}

void tables_visit(void (*visit)(struct thread_table *table)) {
  for (struct chunk *block = process->tables.pool.newest; block; block = block->older)
    if (block->user)
      visit(table_in(block));
}

void tables_start_ignoring(void) {
  process->tables.saved_word = process->tables.word_offset ? *own_word() : 0;
  if (process->tables.word_offset)
    *own_word() = 0;
}

void tables_stop_ignoring(void) {
  if (process->tables.word_offset)
    *own_word() = process->tables.saved_word;
}

/* The other tables lead to blocks that have gone, and their words may still be found, as in a stack
   that is used again. A part may point into the parent's file, so even this thread's is dropped
   unless a loaded copy can see to it. */
void tables_start_child(void) {
  struct thread_tables *tables = &process->tables;
  const struct thread_table *own = table_if_any();
  atomic_flag_clear(&tables->pool.making_spares);
  for (struct chunk *block = tables->pool.newest; block; block = block->older) {
    struct thread_table *table = table_in(block);
    for (unsigned number = 0; block->user && number < FEATURE_LIMIT; number++)
      if (table != own || !process->features.providers[number]) {
        memset(table->state.of[number], 0, sizeof table->state.of[number]);
        memset(table->kept.of[number], 0, sizeof table->kept.of[number]);
      }
    if (table == own) {
      block->owner = SYSTEM(gettid);
    } else if (block->user) {
      table->filled = 0;
      fill(table, tables->entry_count);
    }
  }
}
