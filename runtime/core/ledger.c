#include "core/ledger.h"

#include "core/message.h"
#include "core/process.h"

#include <string.h>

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
