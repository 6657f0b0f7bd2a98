#include "core/ledger.h"

#include "core/message.h"
#include "core/process.h"

#include <string.h>

static struct entry *entry_at(struct chunk *chunk, size_t offset) {
  return (struct entry *)((char *)(chunk + 1) + offset);
}

static struct entry *reserve(size_t size) {
  struct ledger *ledger = &process->ledger;
  if (!ledger->newest || size > ledger->newest->payload_size - ledger->used) {
    size_t one_page = process->store.page_size - sizeof(struct chunk);
    struct chunk *chunk =
        required(chunk_create(CHUNK_LEDGER, 0, size > one_page ? size : one_page));
    chunk->older = ledger->newest;
    chunk_publish(chunk);
    *ledger = (struct ledger){chunk, 0};
  }
  ledger->used += size;
  return entry_at(ledger->newest, ledger->used - size);
}

struct entry *ledger_add(enum entry_kind kind, size_t value_count, const char *const *strings,
                         size_t string_count) {
  size_t size = sizeof(struct entry) + value_count * sizeof(uint64_t);
  for (size_t i = 0; i < string_count; i++)
    size += strlen(strings[i]) + 1;
  size = (size + sizeof(uint64_t) - 1) / sizeof(uint64_t) * sizeof(uint64_t);
  struct entry *entry = reserve(size);
  entry->kind = (uint16_t)kind;
  entry->value_count = (uint16_t)value_count;
  char *next = (char *)entry + entry_strings_offset(entry);
  for (size_t i = 0; i < string_count; next += strlen(strings[i++]) + 1)
    memcpy(next, strings[i], strlen(strings[i]));
  entry->checksum = entry_checksum(entry, size);
  entry->size = (uint32_t)size;
  return entry;
}

static void for_each_in(struct chunk *chunk, void (*visit)(struct entry *)) {
  for (size_t offset = 0; offset < chunk->payload_size && entry_at(chunk, offset)->size;
       offset += entry_at(chunk, offset)->size)
    visit(entry_at(chunk, offset));
}

void ledger_for_each(void (*visit)(struct entry *)) {
  for (struct chunk *chunk = process->ledger.newest; chunk; chunk = chunk->older)
    for_each_in(chunk, visit);
}

static void forget_parents_figures(struct entry *entry) {
  bool only_names = entry->kind == ENTRY_SCOPE || entry->kind == ENTRY_METRIC;
  for (size_t i = 0; !only_names && i < entry->value_count; i++)
    entry->values[i] = 0;
}

void ledger_start_child(void) {
  struct ledger *ledger = &process->ledger;
  for (struct chunk *chunk = ledger->newest; chunk; chunk = chunk->older) {
    struct chunk *fresh = required(chunk_create(CHUNK_LEDGER, 0, chunk->payload_size));
    fresh->older = chunk->older;
    /* The parent may be adding to the newest chunk even now. */
    memcpy(fresh + 1, chunk + 1, chunk == ledger->newest ? ledger->used : chunk->payload_size);
    for_each_in(fresh, forget_parents_figures);
    chunk_replace(chunk, fresh);
    chunk_publish(chunk);
  }
}
