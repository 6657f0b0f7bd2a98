/* Tables whose rows start with a uint64_t, which is their key. */
#ifndef INSTR_TOOLS_BASE_KEYED_H
#define INSTR_TOOLS_BASE_KEYED_H

#include "shared/base/table.h"

/* NULL if there is none. */
void *keyed_find(const struct table *table, uint64_t key);
/* If there is none, adds one of `size` bytes that is zero after its key. */
void *keyed_row(struct table *table, uint64_t key, size_t size, struct arena *arena);
/* For a table of keys alone. Returns whether this one is new. */
bool keyed_add(struct table *table, uint64_t key, struct arena *arena);

#endif
