#include "os/index.h"

#include "shared/base/hash.h"
#include "os/pages.h"

#include <string.h>

struct index_slots {
  size_t mask;
  _Atomic(struct index_item *) items[];
};

void *index_find(const struct index *index, const char *name) {
  const struct index_slots *slots = index->slots;
  uint64_t hash = hash_string(0, name);
  struct index_item *item = NULL;
  for (size_t i = hash; slots && (item = slots->items[i & slots->mask]); i++)
    if (item->hash == hash && strcmp(item->name, name) == 0)
      break;
  return item;
}

void *index_make_item(const char *name, size_t size) {
  struct index_item *item = permanent_allocate(size + strlen(name) + 1);
  item->name = memcpy((char *)item + size, name, strlen(name));
  item->hash = hash_string(0, name);
  return item;
}

static void place(struct index_slots *slots, struct index_item *item) {
  size_t i = item->hash;
  while (slots->items[i & slots->mask])
    i++;
  slots->items[i & slots->mask] = item;
}

void index_add(struct index *index, struct index_item *item) {
  item->older = index->newest;
  atomic_signal_fence(memory_order_seq_cst);
  index->newest = item;
  struct index_slots *slots = index->slots;
  index->count++;
  if (slots && index->count <= slots->mask / 2) {
    place(slots, item);
    return;
  }
  /* The old slots stay, since a reader may be in them. */
  size_t size = slots ? 2 * (slots->mask + 1) : 32;
  slots = permanent_allocate(sizeof *slots + size * sizeof *slots->items);
  slots->mask = size - 1;
  for (; item; item = item->older)
    place(slots, item);
  index->slots = slots;
}
