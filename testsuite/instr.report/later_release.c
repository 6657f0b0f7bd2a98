/* Writes a live data file as a later release might: with a kind of chunk, of entry and of
   record that this one does not know, among others that it does. */
#include "shared/rows/packing.h"

#include <stdio.h>
#include <string.h>

enum { CHUNK_COUNT = 4, NEW_KIND = 99 };

static union {
  struct profile_header header;
  char pages[1 + CHUNK_COUNT][PROFILE_ALIGNMENT];
} file = {.header = {.magic = PROFILE_MAGIC, .version = 1, .program = "later", .flags = 1}};

static void add_chunk(uint32_t kind, uint32_t module, const void *payload, size_t size) {
  struct chunk *chunk = (void *)file.pages[++file.header.completed_chunks];
  *chunk = (struct chunk){.kind = kind, .module = module, .payload_size = size};
  memcpy(chunk + 1, payload, size);
  chunk->checksum = chunk_checksum(chunk);
}

static void *add_entry(void *place, uint16_t kind) {
  static const char strings[8] = "c\0c:0:9";
  struct entry *entry = place;
  entry->kind = kind;
  entry->value_count = COUNTER_VALUE_COUNT;
  entry->values[COUNTER_EXECUTED] = 3;
  entry->size = entry_strings_offset(entry) + sizeof strings;
  memcpy((char *)entry + entry_strings_offset(entry), strings, sizeof strings);
  entry->checksum = entry_checksum(entry, entry->size);
  return (char *)entry + entry->size;
}

int main(void) {
#define RECORD(letter)                                                                             \
  letter "\0a.c\0"                                                                                 \
         "1\0f\0\0\0\0"
  static const struct {
    uint64_t use_count;
    struct slot_use uses[2];
    char records[2 * (sizeof RECORD("F") - 1)];
  } __attribute__((packed))
  module = {2, {{0, 0}, {1, sizeof RECORD("Z") - 1}}, RECORD("Z") RECORD("F")};
  uint64_t ledger[32] = {0};
  add_entry(add_entry(ledger, NEW_KIND), ENTRY_COUNTER);
  add_chunk(CHUNK_OLD_NAMES, 1, &module, sizeof module);
  add_chunk(NEW_KIND, 1, "new", 3);
  add_chunk(CHUNK_COUNTS, 1, (uint64_t[]){UINT64_MAX, 7}, 2 * sizeof(uint64_t));
  add_chunk(CHUNK_LEDGER, 0, ledger, sizeof ledger);
  file.header.reserved_size = sizeof file;
  file.header.checksum = header_checksum(&file.header);
  return fwrite(&file, sizeof file, 1, stdout) != 1;
}
