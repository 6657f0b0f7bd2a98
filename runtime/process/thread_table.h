/* Data for each thread, with no TLS: a library with any initial-exec TLS takes room that the
   loader has little of, and never gets back, and the other kinds allocate.

   Each thread has one word at a fixed offset from its thread pointer: a pthread key's value. That
   is the distance from a blank table to the thread's own, so zero leads to the blank one. A table
   is handed on to a new thread, blocks and all, when its own has died. */
#ifndef INSTR_PROCESS_THREAD_TABLE_H
#define INSTR_PROCESS_THREAD_TABLE_H

#include "os/state.h"
#include "process/feature.h"
#include "store/blocks.h"

enum { MOST_LOADED_MODULES = 4000 };

/* Each feature lays out its own data in its part. */
struct thread_parts {
  uint64_t of[FEATURE_LIMIT][35];
};

struct thread_table {
  /* A new thread finds the first zeroed, and the second as it was left. */
  struct thread_parts state;
  struct thread_parts kept;
  size_t filled;                           /* the rest is untouched, and takes no memory */
  uint64_t distances[MOST_LOADED_MODULES]; /* see abi.h */
};

struct thread_tables {
  _Atomic intptr_t word_offset; /* zero until some thread needs a table */
  long key;                     /* or -1 */
  struct thread_table *blank;
  struct thread_table *ignoring; /* for threads whose calls are ignored, or that found no memory */
  uint64_t saved_word;           /* of that thread */
  struct block_pool pool;
  size_t entry_count;
  uint16_t *free_entries;
  size_t free_count;
};

/* This copy's own view, which is quicker to reach. It is blank until own_table has been called. */
extern HIDDEN intptr_t known_word_offset;
extern HIDDEN uintptr_t known_blank_table;

/* NULL if the thread has none yet. */
static inline struct thread_table *known_table(void) {
  uint64_t word = thread_word(__atomic_load_n(&known_word_offset, __ATOMIC_ACQUIRE));
  return word ? (struct thread_table *)(known_blank_table + word) : NULL;
}

/* The same, but with a blank `state` in place of NULL. */
static inline struct thread_table *known_or_blank_table(void) {
  uint64_t word = thread_word(__atomic_load_n(&known_word_offset, __ATOMIC_ACQUIRE));
  return (struct thread_table *)(known_blank_table + word);
}

/* As known_table, but also if only another copy has met this thread. */
struct thread_table *table_if_any(void);

/* The rest need the lock. */

/* Never NULL. It may be the `ignoring` one. */
struct thread_table *own_table(void);

/* An index that is ABI_NO_BLOCK in every table, or SIZE_MAX; and its return when its module has
 * gone. */
size_t tables_add_entry(void);
void tables_free_entry(size_t index);
/* Makes an index ABI_NO_BLOCK in every table again. */
void tables_clear_entry(size_t index);

void tables_visit(void (*visit)(struct thread_table *table));

void tables_start_ignoring(void);
void tables_stop_ignoring(void);
/* Empties the other threads' tables. */
void tables_start_child(void);

#endif
