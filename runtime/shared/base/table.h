/* A list of rows that can also be looked up by key. Rows never move, and the
   arena owns everything. Not thread-safe. */
#ifndef INSTR_BASE_TABLE_H
#define INSTR_BASE_TABLE_H

#include "shared/base/arena.h"

#include <stdint.h>

/* A zeroed table is empty. */
struct table {
  void **rows;
  size_t count;
  size_t capacity;
  struct table_slot *slots; /* twice the capacity */
};

/* Orders two rows, as strcmp does. */
typedef int row_order(const void *left, const void *right);

/* Returns the row that was added with `hash` and compares equal to `key`. */
void *table_find(const struct table *table, uint64_t hash, const void *key, row_order *order);

/* Adds a copy of `row` and returns it, or NULL when out of memory. */
void *table_add(struct table *table, struct arena *arena, uint64_t hash, const void *row,
                size_t size);

/* Makes room for that many rows in all. Returns false when out of memory. */
bool table_reserve(struct table *table, struct arena *arena, size_t count);

/* A heap sort. Unlike qsort, it never calls malloc. */
void sort_rows(void **rows, size_t count, row_order *order);
typedef int row_order_with(const void *left, const void *right, const void *context);
void sort_rows_with(void **rows, size_t count, row_order_with *order, const void *context);

#define COMPARE_NUMBERS(left, right) (((left) > (right)) - ((left) < (right)))

#endif
