#include "keyed.h"

#include "cli.h"
#include "shared/base/hash.h"

#include <stdlib.h>

static int key_order(const void *left, const void *right) {
  return COMPARE_NUMBERS(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* A table goes by the low bits, in which keys such as masks are much alike. */
static uint64_t hash_of(uint64_t key) { return hash_bytes(0, &key, sizeof key); }

void *keyed_find(const struct table *table, uint64_t key) {
  return table_find(table, hash_of(key), &key, key_order);
}

void *keyed_row(struct table *table, uint64_t key, size_t size, struct arena *arena) {
  void *row = keyed_find(table, key);
  if (row)
    return row;
  uint64_t *empty = allocate(1, size);
  *empty = key;
  row = table_add(table, arena, hash_of(key), empty, size);
  free(empty);
  return row;
}

bool keyed_add(struct table *table, uint64_t key, struct arena *arena) {
  size_t before = table->count;
  keyed_row(table, key, sizeof key, arena);
  return table->count > before;
}
