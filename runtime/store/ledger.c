#include "store/ledger.h"

#include "os/message.h"
#include "os/pages.h"
#include "store/store.h"

#include <string.h>

static struct entry *entry_at(struct chunk *chunk, size_t offset) {
  return (struct entry *)((char *)(chunk + 1) + offset);
}

/* Such an entry has no figure, only a number that trees know it by. */
static bool is_numbered_name(enum entry_kind kind) {
  return kind == ENTRY_SCOPE || kind == ENTRY_METRIC || kind == ENTRY_SLEEPER;
}

static struct entry *make_room(size_t size) {
  struct ledger *ledger = &store->ledger;
  if (!ledger->newest || size > ledger->newest->payload_size - ledger->used) {
    size_t one_page = page_size() - sizeof(struct chunk);
    struct chunk *chunk =
        required(chunk_create(CHUNK_LEDGER, 0, size > one_page ? size : one_page));
    chunk->older = ledger->newest;
    chunk_publish(chunk);
    /* In this order a fork between the two sees an empty chunk. */
    ledger->newest = chunk;
    atomic_signal_fence(memory_order_seq_cst);
    ledger->used = 0;
  }
  ledger->used += size;
  return entry_at(ledger->newest, ledger->used - size);
}

struct entry *ledger_add(enum entry_kind kind, size_t value_count, const char *const *strings,
                         size_t string_count) {
  ASSERT(holds_lock());
  struct ledger *ledger = &store->ledger;
  if (is_numbered_name(kind) && !ledger->has_numbered_names) {
    ledger->has_numbered_names = true;
    /* From here on, the ledger must stay out of a borrowed file. */
    if (store_is_borrowed() && ledger->newest)
      ledger->used = ledger->newest->payload_size;
  }
  size_t size = sizeof(struct entry) + value_count * sizeof(uint64_t);
  for (size_t i = 0; i < string_count; i++)
    size += strlen(strings[i]) + 1;
  size = (size + sizeof(uint64_t) - 1) / sizeof(uint64_t) * sizeof(uint64_t);
  struct entry *entry = make_room(size);
  entry->kind = (uint16_t)kind;
  entry->value_count = (uint16_t)value_count;
  char *next = (char *)entry + entry_strings_offset(entry);
  for (size_t i = 0; i < string_count; next += strlen(strings[i++]) + 1)
    memcpy(next, strings[i], strlen(strings[i]));
  entry->checksum = entry_checksum(entry, size);
  entry->size = (uint32_t)size;
  return entry;
}

/* Returns where the entries end. */
static size_t for_each_in(struct chunk *chunk, void (*visit)(struct entry *)) {
  size_t offset = 0;
  for (; offset < chunk->payload_size && entry_at(chunk, offset)->size;
       offset += entry_at(chunk, offset)->size)
    visit(entry_at(chunk, offset));
  return offset;
}

void ledger_for_each(void (*visit)(struct entry *)) {
  for (struct chunk *chunk = store->ledger.newest; chunk; chunk = chunk->older)
    for_each_in(chunk, visit);
}

static void forget_parents_figures(struct entry *entry) {
  for (size_t i = 0; !is_numbered_name(entry->kind) && i < entry->value_count; i++)
    entry->values[i] = 0;
}

void ledger_start_child(void) {
  struct ledger *ledger = &store->ledger;
  for (struct chunk *chunk = ledger->newest; chunk; chunk = chunk->older) {
    struct chunk *fresh = required(chunk_create(CHUNK_LEDGER, 0, chunk->payload_size));
    fresh->older = chunk->older;
    /* The parent may be adding to the newest chunk even now. */
    memcpy(fresh + 1, chunk + 1,
           chunk == ledger->newest && ledger->used < chunk->payload_size ? ledger->used
                                                                         : chunk->payload_size);
    size_t end = for_each_in(fresh, forget_parents_figures);
    /* Another thread may have been half way through an entry. */
    memset(entry_at(fresh, end), 0, fresh->payload_size - end);
    ledger->used = chunk == ledger->newest ? end : ledger->used;
    chunk_replace(chunk, fresh);
    chunk_publish(chunk);
  }
}
