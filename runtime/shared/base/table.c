#include "shared/base/table.h"

#include <string.h>

struct table_slot {
  uint64_t hash;
  void *row;
};

void *table_find(const struct table *table, uint64_t hash, const void *key, row_order *order) {
  if (!table->capacity)
    return NULL;
  size_t mask = 2 * table->capacity - 1;
  for (size_t i = hash & mask; table->slots[i].row; i = (i + 1) & mask)
    if (table->slots[i].hash == hash && order(table->slots[i].row, key) == 0)
      return table->slots[i].row;
  return NULL;
}

static void place(struct table *table, struct table_slot slot) {
  size_t mask = 2 * table->capacity - 1;
  size_t i = slot.hash & mask;
  while (table->slots[i].row)
    i = (i + 1) & mask;
  table->slots[i] = slot;
}

bool table_reserve(struct table *table, struct arena *arena, size_t count) {
  if (count <= table->capacity)
    return true;
  struct table larger = {.count = table->count, .capacity = 16};
  while (larger.capacity < count)
    larger.capacity *= 2;
  larger.rows = arena_allocate(arena, larger.capacity * sizeof *larger.rows);
  larger.slots = arena_allocate(arena, 2 * larger.capacity * sizeof *larger.slots);
  if (!larger.rows || !larger.slots)
    return false;
  /* They are zero already. But a new page that is read before it is written faults twice. */
  memset(larger.slots, 0, 2 * larger.capacity * sizeof *larger.slots);
  for (size_t i = 0; i < table->count; i++)
    larger.rows[i] = table->rows[i];
  for (size_t i = 0; i < 2 * table->capacity; i++)
    if (table->slots[i].row)
      place(&larger, table->slots[i]);
  *table = larger;
  return true;
}

void *table_add(struct table *table, struct arena *arena, uint64_t hash, const void *row,
                size_t size) {
  if (table->count == table->capacity && !table_reserve(table, arena, table->count + 1))
    return NULL;
  void *copy = arena_allocate(arena, size);
  if (!copy)
    return NULL;
  table->rows[table->count++] = memcpy(copy, row, size);
  place(table, (struct table_slot){hash, copy});
  return copy;
}

/* The hole at `top` goes down to a leaf and then up to where its row belongs, which takes
   half the comparisons of stopping on the way down. */
static void sift(void **heap, size_t count, size_t top, row_order_with *order,
                 const void *context) {
  void *row = heap[top];
  size_t hole = top;
  for (size_t child; (child = 2 * hole + 1) < count; hole = child) {
    child += child + 1 < count && order(heap[child], heap[child + 1], context) < 0;
    heap[hole] = heap[child];
  }
  for (; hole > top && order(heap[(hole - 1) / 2], row, context) < 0; hole = (hole - 1) / 2)
    heap[hole] = heap[(hole - 1) / 2];
  heap[hole] = row;
}

void sort_rows_with(void **rows, size_t count, row_order_with *order, const void *context) {
  for (size_t i = count / 2; i-- > 0;)
    sift(rows, count, i, order, context);
  while (count > 1) {
    void *largest = rows[0];
    rows[0] = rows[--count];
    rows[count] = largest;
    sift(rows, count, 0, order, context);
  }
}

static int call_order(const void *left, const void *right, const void *order) {
  return (*(row_order *const *)order)(left, right);
}

void sort_rows(void **rows, size_t count, row_order *order) {
  sort_rows_with(rows, count, call_order, &order);
}
