/* What the code for each kind of row shares. */
#ifndef INSTR_PROFILE_SNAPSHOT_PARTS_H
#define INSTR_PROFILE_SNAPSHOT_PARTS_H

#include "profile/snapshot.h"

struct row_type {
  size_t size;
  size_t string_count;
  row_order *key_order;
};

/* Returns the row that `row` should merge into. If there is none yet, it adds a
   copy, puts that in *added, and returns NULL. */
void *find_or_add_row(struct snapshot *snapshot, struct table *table, struct row_type type,
                      uint64_t hash, const void *row, void **added);

#define FIND_OR_ADD(table, strings, order, hash, added)                                            \
  find_or_add_row(snapshot, &snapshot->table, (struct row_type){sizeof *row, strings, order},      \
                  hash, row, added)

int place_order(const char *file, uint64_t line, const char *other_file, uint64_t other_line);
uint64_t place_hash(const char *symbol, const char *file, uint64_t line);

static inline void add_to(uint64_t *total, uint64_t more) { *total = add_counts(*total, more); }

static inline void sort_table(struct table *table, row_order *order) {
  sort_rows(table->rows, table->count, order);
}

#endif
