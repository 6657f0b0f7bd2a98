#include "common/table.h"

#include "common/hash.h"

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

static bool grow(struct table *table, struct arena *arena) {
  struct table larger = {.count = table->count};
  larger.capacity = table->capacity ? 2 * table->capacity : 16;
  larger.rows = arena_allocate(arena, larger.capacity * sizeof *larger.rows);
  larger.slots = arena_allocate(arena, 2 * larger.capacity * sizeof *larger.slots);
  if (!larger.rows || !larger.slots)
    return false;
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
  if (table->count == table->capacity && !grow(table, arena))
    return NULL;
  void *copy = arena_allocate(arena, size);
  if (!copy)
    return NULL;
  table->rows[table->count++] = memcpy(copy, row, size);
  place(table, (struct table_slot){hash, copy});
  return copy;
}

static void sift_down(void **heap, size_t count, size_t parent, row_order *order) {
  void *row = heap[parent];
  for (size_t child; (child = 2 * parent + 1) < count; parent = child) {
    if (child + 1 < count && order(heap[child], heap[child + 1]) < 0)
      child++;
    if (order(row, heap[child]) >= 0)
      break;
    heap[parent] = heap[child];
  }
  heap[parent] = row;
}

static void heap_sort(void **rows, size_t count, row_order *order) {
  for (size_t i = count / 2; i-- > 0;)
    sift_down(rows, count, i, order);
  while (count > 1) {
    void *largest = rows[0];
    rows[0] = rows[--count];
    rows[count] = largest;
    sift_down(rows, count, 0, order);
  }
}

/* The rows are far apart in memory, and each one's strings follow it. */
static void fetch_row(const char *row) {
  __builtin_prefetch(row);
  __builtin_prefetch(row + 64);
}

/* Hoare's partition. Returns the size of the lower part; neither part is empty. */
static size_t partition(void **rows, size_t count, row_order *order) {
  enum { AHEAD = 8 };
  const void *pivot = rows[hash_bytes(0, &count, sizeof count) % (count - 1)];
  for (size_t low = 0, high = count - 1;; low++, high--) {
    for (; fetch_row(rows[low + AHEAD < count ? low + AHEAD : low]), order(rows[low], pivot) < 0;)
      low++;
    for (; fetch_row(rows[high > AHEAD ? high - AHEAD : high]), order(rows[high], pivot) > 0;)
      high--;
    if (low >= high)
      return high + 1;
    void *swapped = rows[low];
    rows[low] = rows[high];
    rows[high] = swapped;
  }
}

/* A heap misses the cache at every step once it is large, so quicksort goes first.
   The limit on its splits bounds the stack, and the time for unlucky input. */
static void split_and_sort(void **rows, size_t count, row_order *order, unsigned splits) {
  enum { SMALL = 16 };
  for (; count > SMALL && splits; splits--) {
    size_t lower = partition(rows, count, order);
    split_and_sort(rows, lower, order, splits - 1);
    rows += lower;
    count -= lower;
  }
  heap_sort(rows, count, order);
}

void sort_rows(void **rows, size_t count, row_order *order) {
  enum { MOST_SPLITS = 48 };
  split_and_sort(rows, count, order, MOST_SPLITS);
}
