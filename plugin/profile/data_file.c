#include "data_file.h"

#include "shared/rows/format.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { METRIC_NUMBER = 1, TREE_NUMBER = 1 };

static struct payload {
  FILE *stream;
  char *bytes;
  size_t size;
} ledger, tree;

static size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

static void add_entry(enum entry_kind kind, const uint64_t *values, uint16_t value_count,
                      const char *const *strings, size_t string_count) {
  size_t start = sizeof(struct entry) + value_count * sizeof *values;
  size_t size = start;
  for (size_t i = 0; i < string_count; i++)
    size += strlen(strings[i]) + 1;
  size = round_up(size, sizeof *values);
  struct entry *entry = calloc(1, size);
  if (!entry)
    abort();
  *entry = (struct entry){.size = (uint32_t)size, .kind = kind, .value_count = value_count};
  for (size_t i = 0; i < value_count; i++)
    entry->values[i] = values[i];
  char *text = (char *)entry + start;
  for (size_t i = 0; i < string_count; i++)
    text = stpcpy(text, strings[i]) + 1;
  entry->checksum = entry_checksum(entry, size);
  fwrite(entry, size, 1, ledger.stream);
  free(entry);
}

int data_file_begin(void) {
  if (!(ledger.stream = open_memstream(&ledger.bytes, &ledger.size)) ||
      !(tree.stream = open_memstream(&tree.bytes, &tree.size)))
    return errno;
  add_entry(ENTRY_METRIC, (uint64_t[]){METRIC_NUMBER, 0}, NAMED_VALUE_COUNT,
            (const char *[]){"time", "ns"}, METRIC_STRING_COUNT);
  struct tree_payload head = {.first_node = 1, .metric = METRIC_NUMBER, .clock = TREE_CPU_CLOCK};
  fwrite(&head, sizeof head, 1, tree.stream);
  return 0;
}

uint32_t data_file_add_scope(const char *name, const char *symbol, const char *file, int line) {
  static uint32_t count;
  add_entry(ENTRY_SCOPE, (uint64_t[]){++count, (uint64_t)line}, NAMED_VALUE_COUNT,
            (const char *[]){name, symbol, file}, SCOPE_STRING_COUNT);
  return count;
}

uint32_t data_file_add_node(uint32_t parent, uint32_t scope, uint64_t calls, uint64_t accumulated,
                            uint64_t flat) {
  static uint32_t count;
  struct tree_node node = {parent, scope, calls, 2 * accumulated, flat, .number = ++count};
  fwrite(&node, sizeof node, 1, tree.stream);
  return count;
}

void data_file_add_event(const char *name, struct event_summary summary) {
  int64_t values[EVENT_VALUE_COUNT] = {summary.count, summary.sum, summary.least, summary.most};
  add_entry(ENTRY_EVENT, (const uint64_t *)values, EVENT_VALUE_COUNT, &name, 1);
}

void data_file_add_event_file(const char *path, uint64_t inode) {
  add_entry(ENTRY_EVENT_FILE, (uint64_t[]){1, inode}, EVENT_FILE_VALUE_COUNT, &path, 1);
}

static size_t size_in_file(const struct payload *payload) {
  return round_up(sizeof(struct chunk) + payload->size, PROFILE_ALIGNMENT);
}

static void pad(FILE *file) {
  static const char zeros[PROFILE_ALIGNMENT];
  size_t size = (size_t)ftell(file);
  fwrite(zeros, round_up(size, PROFILE_ALIGNMENT) - size, 1, file);
}

static void write_chunk(FILE *file, enum chunk_kind kind, uint32_t number,
                        const struct payload *payload) {
  struct chunk chunk = {.kind = kind, .module = number, .payload_size = payload->size};
  chunk.checksum = chunk_checksum(&chunk);
  fwrite(&chunk, sizeof chunk, 1, file);
  fwrite(payload->bytes, payload->size, 1, file);
  pad(file);
}

void data_file_write(FILE *file, const char *program, const char *host, uint64_t started,
                     uint64_t elapsed) {
  fclose(ledger.stream);
  fclose(tree.stream);
  struct profile_header header = {
      .magic = PROFILE_MAGIC,
      .version = PROFILE_VERSION,
      .pid = (uint32_t)getpid(),
      .started = started,
      .flags = PROFILE_FINISHED,
      .completed_chunks = 2,
      .reserved_size = PROFILE_ALIGNMENT + size_in_file(&ledger) + size_in_file(&tree),
      .elapsed = elapsed,
  };
  snprintf(header.program, sizeof header.program, "%s", program);
  snprintf(header.host, sizeof header.host, "%s", host);
  header.checksum = header_checksum(&header);
  fwrite(&header, sizeof header, 1, file);
  pad(file);
  write_chunk(file, CHUNK_LEDGER, 0, &ledger);
  write_chunk(file, CHUNK_TREE, TREE_NUMBER, &tree);
}
