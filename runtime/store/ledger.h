/* Named values that all threads share, kept in the live data file. */
#ifndef INSTR_STORE_LEDGER_H
#define INSTR_STORE_LEDGER_H

#include "shared/rows/format.h"

struct ledger {
  struct chunk *newest;
  size_t used; /* bytes of its payload */
  bool has_numbered_names;
};

/* Adds an entry whose values are zero. It never moves. Needs the lock. */
struct entry *ledger_add(enum entry_kind kind, size_t value_count, const char *const *strings,
                         size_t string_count);

void ledger_for_each(void (*visit)(struct entry *));

/* Gives a forked child the same entries at the same addresses, zeroed. */
void ledger_start_child(void);

#endif
