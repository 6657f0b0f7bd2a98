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

void ledger_start_child(void) {
  struct ledger *ledger = &process->ledger;
  for (struct chunk *chunk = ledger->newest; chunk; chunk = chunk->older) {
    /* The parent may be adding to the newest chunk even now. */
    size_t used = chunk == ledger->newest ? ledger->used : chunk->payload_size;
    struct chunk *fresh = required(chunk_create(CHUNK_LEDGER, 0, chunk->payload_size));
    fresh->older = chunk->older;
    memcpy(fresh + 1, chunk + 1, used);
    for (size_t offset = 0; offset < used && entry_at(fresh, offset)->size;) {
      struct entry *entry = entry_at(fresh, offset);
      for (size_t i = 0; i < entry->value_count; i++)
        entry->values[i] = 0;
      offset += entry->size;
    }
    chunk_replace(chunk, fresh);
    chunk_publish(chunk);
  }
}
