/* Things found by name without a lock. Nothing is ever removed. */
#ifndef INSTR_OS_INDEX_H
#define INSTR_OS_INDEX_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

/* The first member of whatever an index holds. */
struct index_item {
  const char *name;
  uint64_t hash;
  struct index_item *older;
};

/* A zeroed index is empty. */
struct index {
  _Atomic(struct index_slots *) slots;
  struct index_item *newest; /* needs the lock */
  size_t count;
};

void *index_find(const struct index *index, const char *name);

/* These need the lock. An item is made, filled in, and only then added. */
void *index_make_item(const char *name, size_t size);
void index_add(struct index *index, struct index_item *item);

#endif
