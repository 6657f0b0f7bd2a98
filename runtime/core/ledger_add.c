/* Apart from ledger.c, since only a program with measures adds to the ledger. */
#include "core/message.h"
#include "core/process.h"

#include <string.h>

LINK_WITH(write_measures);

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
