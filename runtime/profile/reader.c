#include "profile/reader.h"

#include "abi/abi.h"
#include "common/record.h"

#include <string.h>

const char profile_is_truncated[] = "the file is truncated";

static const char impossible_count[] = "the file is corrupt: it holds an impossible count";
static const char names_do_not_match[] = "the file is corrupt: counts do not match the names";
static const char bad_entry[] = "the file is corrupt: a counter entry is damaged";

/* Each reader below runs twice: with a NULL snapshot to check, then to add. */

static uint64_t load(const _Atomic uint64_t *value) {
  return atomic_load_explicit(value, memory_order_relaxed);
}

/* No two records start within this many bytes, so it turns offsets into indexes. */
enum { SMALLEST_RECORD = RECORD_FIELD_COUNT };

static const char *add_up_calls(uint64_t *calls, void **chunks, size_t count) {
  const struct chunk *module = chunks[0];
  const struct module_payload *payload = (const void *)(module + 1);
  size_t records_size = span_length(module_records(module));
  for (size_t i = 1; i < count; i++) {
    const struct chunk *block = chunks[i];
    for (const struct slot_use *use = payload->uses; use < payload->uses + payload->use_count;
         use++) {
      if (block->kind != CHUNK_COUNTS || use->slot >= block->payload_size / ABI_SLOT_SIZE ||
          use->record >= records_size)
        return names_do_not_match;
      uint64_t *sum = &calls[use->record / SMALLEST_RECORD];
      *sum = add_counts(*sum, load(&block->payload[use->slot]));
      if (*sum == INT64_MAX)
        return impossible_count;
    }
  }
  return NULL;
}

static const char *read_functions(struct snapshot *snapshot, struct span records,
                                  const uint64_t *calls) {
  struct record record;
  for (struct span rest = records; span_length(rest);) {
    size_t index = (size_t)(rest.begin - records.begin) / SMALLEST_RECORD;
    if (!record_next(&rest, &record))
      return "the file is corrupt: a function name is damaged";
    if (snapshot && record_kind(&record) == RECORD_FUNCTION)
      snapshot_add_function(snapshot,
                            &(struct function_row){
                                .name = record.fields[RECORD_NAME],
                                .symbol = record.fields[RECORD_SYMBOL],
                                .file = record.fields[RECORD_FILE],
                                .line = record_line(&record),
                                .calls = calls[index],
                                .exact = !record_has(&record, RECORD_INEXACT),
                                .one_definition = record_has(&record, RECORD_ONE_DEFINITION),
                            });
  }
  return NULL;
}

/* `chunks` holds a module, then its blocks of counts. */
static const char *read_module(struct snapshot *snapshot, void **chunks, size_t count) {
  const struct chunk *module = chunks[0];
  const struct module_payload *payload = (const void *)(module + 1);
  if (module->kind != CHUNK_MODULE || module->payload_size < sizeof *payload ||
      payload->use_count > (module->payload_size - sizeof *payload) / sizeof *payload->uses)
    return names_do_not_match;
  struct span records = module_records(module);
  size_t size = (span_length(records) / SMALLEST_RECORD + 1) * sizeof(uint64_t);
  uint64_t *calls = pages_allocate(size);
  if (!calls)
    return "out of memory";
  const char *problem = add_up_calls(calls, chunks, count);
  problem = problem ? problem : read_functions(snapshot, records, calls);
  pages_free(calls, size);
  return problem;
}

/* Checks an entry's shape, and finds its strings. */
static bool open_entry(const struct entry *entry, size_t value_count, const char **strings,
                       size_t string_count) {
  const char *bytes = (const char *)entry;
  struct span rest = {bytes + entry_strings_offset(entry), bytes + entry->size};
  return entry->value_count == value_count && span_take_strings(&rest, strings, string_count);
}

static const char *read_counter(struct snapshot *snapshot, const struct entry *entry) {
  const char *strings[COUNTER_STRING_COUNT];
  if (!open_entry(entry, COUNTER_VALUE_COUNT, strings, COUNTER_STRING_COUNT))
    return bad_entry;
  struct counter_row row = {.name = strings[COUNTER_NAME], .spec = strings[COUNTER_SPEC]};
  row.executed = load(&entry->values[COUNTER_EXECUTED]);
  row.hits = add_counts(row.executed, load(&entry->values[COUNTER_SKIPPED]));
  row.hit_limit = add_counts(row.hits, load(&entry->values[COUNTER_FIRST_HIT]));
  if (row.hit_limit == INT64_MAX)
    return impossible_count;
  if (snapshot)
    snapshot_add_counter(snapshot, &row);
  return NULL;
}

static const char *read_watched_hit(struct snapshot *snapshot, const struct entry *entry) {
  const char *strings[WATCHED_STRING_COUNT];
  if (!open_entry(entry, WATCHED_VALUE_COUNT, strings, WATCHED_STRING_COUNT))
    return bad_entry;
  uint64_t hit_plus_one = load(&entry->values[WATCHED_HIT_PLUS_ONE]);
  if (snapshot && hit_plus_one)
    snapshot_add_watched(snapshot, &(struct watched_row){
                                       .hit = hit_plus_one - 1,
                                       .function = strings[WATCHED_FUNCTION],
                                       .caller = strings[WATCHED_CALLER],
                                       .file = strings[WATCHED_FILE],
                                       .line = load(&entry->values[WATCHED_LINE]),
                                   });
  return NULL;
}

static const char *read_entry(struct snapshot *snapshot, const struct entry *entry) {
  switch (entry->kind) {
  case ENTRY_COUNTER:
    return read_counter(snapshot, entry);
  case ENTRY_WATCHED_HIT:
    return read_watched_hit(snapshot, entry);
  default:
    return bad_entry;
  }
}

static const char *read_ledger(struct snapshot *snapshot, const struct chunk *ledger) {
  const char *problem = NULL;
  size_t offset = 0;
  while (!problem && ledger->payload_size - offset >= sizeof(struct entry)) {
    const struct entry *entry = (const void *)((const char *)(ledger + 1) + offset);
    size_t size = entry->size;
    if (!size)
      break;
    if (size % sizeof(uint64_t) || size > ledger->payload_size - offset ||
        size < entry_strings_offset(entry) || entry->checksum != entry_checksum(entry, size))
      return bad_entry;
    problem = read_entry(snapshot, entry);
    offset += size;
  }
  return problem;
}

static const char *read_sorted_chunks(struct snapshot *snapshot, void **chunks, size_t count) {
  const char *problem = NULL;
  for (size_t first = 0, end; !problem && first < count; first = end) {
    const struct chunk *chunk = chunks[first];
    end = first + 1;
    if (chunk->kind == CHUNK_LEDGER) {
      problem = read_ledger(snapshot, chunk);
      continue;
    }
    while (end < count && ((const struct chunk *)chunks[end])->module == chunk->module)
      end++;
    problem = read_module(snapshot, chunks + first, end - first);
  }
  return problem;
}

static int chunk_order(const void *left, const void *right) {
  const struct chunk *a = left;
  const struct chunk *b = right;
  int order = COMPARE_NUMBERS(a->module, b->module);
  return order ? order : COMPARE_NUMBERS(a->kind, b->kind);
}

const char *profile_read_chunks(struct snapshot *snapshot, const struct process_row *process,
                                void **chunks, size_t count) {
  sort_rows(chunks, count, chunk_order);
  const char *problem = read_sorted_chunks(NULL, chunks, count);
  if (problem)
    return problem;
  snapshot_add_process(snapshot, process);
  return read_sorted_chunks(snapshot, chunks, count);
}

struct process_row profile_process_row(const struct profile_header *header) {
  uint64_t flags = load(&header->flags);
  return (struct process_row){
      .program = header->program,
      .host = header->host,
      .pid = header->pid,
      .started = header->started,
      .finished = flags & PROFILE_FINISHED,
      .complete = !(flags & PROFILE_INCOMPLETE),
  };
}

static const char *check_header(const struct profile_header *header, size_t size) {
  if (size == 0)
    return "the file is truncated: it is empty";
  size_t magic_size = size < sizeof header->magic ? size : sizeof header->magic;
  if (memcmp(header->magic, PROFILE_MAGIC, magic_size) != 0)
    return "the file is corrupt, or is not instr data: it starts with the wrong bytes";
  if (size >= offsetof(struct profile_header, pid) && header->version > PROFILE_VERSION)
    return "the file has a newer format version than this instr reads";
  if (size < PROFILE_ALIGNMENT)
    return profile_is_truncated;
  if (header->checksum != header_checksum(header) || header->program[PROFILE_NAME_SIZE - 1] ||
      header->host[PROFILE_NAME_SIZE - 1] || header->started > INT64_MAX ||
      load(&header->flags) > (PROFILE_FINISHED | PROFILE_INCOMPLETE))
    return "the file is corrupt: its header is damaged";
  return NULL;
}

static size_t align_chunk(size_t size) {
  return (size + PROFILE_ALIGNMENT - 1) / PROFILE_ALIGNMENT * PROFILE_ALIGNMENT;
}

static size_t find_chunks(const char *bytes, size_t size, void **chunks) {
  size_t count = 0;
  size -= size % PROFILE_ALIGNMENT;
  for (size_t offset = PROFILE_ALIGNMENT; offset < size;) {
    const struct chunk *chunk = (const void *)(bytes + offset);
    bool valid = chunk->kind >= CHUNK_MODULE && chunk->kind <= CHUNK_LEDGER &&
                 chunk->payload_size <= size - offset - sizeof *chunk &&
                 chunk->checksum == chunk_checksum(chunk);
    if (valid)
      chunks[count++] = (void *)chunk;
    offset += valid ? align_chunk(sizeof *chunk + chunk->payload_size) : PROFILE_ALIGNMENT;
  }
  return count;
}

const char *profile_read_file(struct snapshot *snapshot, const void *bytes, size_t size) {
  const struct profile_header *header = bytes;
  const char *problem = check_header(header, size);
  if (problem)
    return problem;
  uint64_t expected = atomic_load(&header->completed_chunks);
  struct process_row process = profile_process_row(header);
  struct arena scratch = {0};
  void **chunks = arena_allocate(&scratch, size / PROFILE_ALIGNMENT * sizeof *chunks);
  if (!chunks)
    return "out of memory";
  size_t count = find_chunks(bytes, size, chunks);
  if (count >= expected)
    problem = profile_read_chunks(snapshot, &process, chunks, count);
  else if (size < load(&header->reserved_size))
    problem = profile_is_truncated;
  else
    problem = "the file is corrupt: a part of it fails its checksum";
  arena_free(&scratch);
  return problem;
}
