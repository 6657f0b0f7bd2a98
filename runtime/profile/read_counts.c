/* The process and its functions' counts. */
#include "common/record.h"
#include "profile/read_parts.h"
#include "profile/reader.h"

const char names_do_not_match[] = "the file is corrupt: counts do not match the names";

/* No two records start within this many bytes, so it turns offsets into indexes. */
enum { SMALLEST_RECORD = RECORD_FIELD_COUNT };

/* Counts only rise, so with the baseline read first the difference is right. */
uint64_t slot_total(const struct blocks *blocks, size_t slot) {
  uint64_t baseline = blocks->baseline ? blocks->baseline->payload[slot] : 0;
  uint64_t total = 0;
  for (size_t i = 0; i < blocks->count; i++)
    total = add_counts(total, blocks->counts[i]->payload[slot]);
  return total == INT64_MAX ? total : at_least_zero(total, baseline);
}

static const char *read_uses(const struct chunk *module, const struct blocks *blocks,
                             uint64_t *calls) {
  const struct module_payload *payload = (const void *)(module + 1);
  size_t records_size = span_length(module_records(module));
  for (size_t i = 0; i < payload->use_count; i++) {
    struct slot_use use = payload->uses[i];
    if (use.record >= records_size || use.slot >= blocks->slot_count)
      return names_do_not_match;
    uint64_t *sum = &calls[use.record / SMALLEST_RECORD];
    *sum = add_counts(*sum, slot_total(blocks, use.slot));
    if (*sum == INT64_MAX)
      return IMPOSSIBLE_COUNT;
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
                                .line = record_number(&record, RECORD_LINE),
                                .calls = calls[index],
                                .exact = !record_has(&record, RECORD_INEXACT),
                                .one_definition = record_has(&record, RECORD_ONE_DEFINITION),
                            });
  }
  return NULL;
}

bool find_blocks(struct blocks *blocks, const struct chunk *const *chunks, size_t count) {
  const struct chunk *module = chunks[0];
  const struct module_payload *payload = (const void *)(module + 1);
  if (module->kind != CHUNK_MODULE || module->payload_size < sizeof *payload ||
      payload->use_count > (module->payload_size - sizeof *payload) / sizeof *payload->uses)
    return false;
  *blocks = (struct blocks){.counts = chunks + 1, .slot_count = SIZE_MAX};
  for (size_t i = 1; i < count; i++) {
    if (blocks->baseline || (chunks[i]->kind != CHUNK_COUNTS && chunks[i]->kind != CHUNK_BASELINE))
      return false;
    if (chunks[i]->kind == CHUNK_BASELINE)
      blocks->baseline = chunks[i];
    else
      blocks->count++;
    if (chunks[i]->payload_size / ABI_SLOT_SIZE < blocks->slot_count)
      blocks->slot_count = chunks[i]->payload_size / ABI_SLOT_SIZE;
  }
  return true;
}

static const char *read_module(struct reading *reading, const struct chunk *const *chunks,
                               size_t count) {
  struct blocks blocks;
  if (chunks[0]->kind == CHUNK_LEDGER || chunks[0]->kind == CHUNK_TREE)
    return NULL;
  if (!find_blocks(&blocks, chunks, count))
    return names_do_not_match;
  struct span records = module_records(chunks[0]);
  size_t size = (span_length(records) / SMALLEST_RECORD + 1) * sizeof(uint64_t);
  uint64_t *calls = pages_allocate(size);
  if (!calls)
    return OUT_OF_MEMORY;
  const char *problem = read_uses(chunks[0], &blocks, calls);
  problem = problem ? problem : read_functions(reading->snapshot, records, calls);
  pages_free(calls, size);
  return problem;
}

static int chunk_order(const void *left, const void *right) {
  const struct chunk *a = left;
  const struct chunk *b = right;
  int order = COMPARE_NUMBERS(a->module, b->module);
  return order ? order : COMPARE_NUMBERS(a->kind, b->kind);
}

const char *read_groups(struct reading *reading, void **unsorted, size_t count,
                        group_reader *read_group) {
  sort_rows(unsorted, count, chunk_order);
  const struct chunk *const *chunks = (const struct chunk *const *)unsorted;
  const char *problem = NULL;
  for (size_t first = 0, end = 0; !problem && first < count; first = end) {
    const struct chunk *chunk = chunks[end++];
    while (chunk->kind != CHUNK_LEDGER && end < count && chunks[end]->module == chunk->module)
      end++;
    problem = read_group(reading, chunks + first, end - first);
  }
  return problem;
}

const char *profile_read_counts(struct snapshot *snapshot, const struct profile_header *header,
                                void **chunks, size_t count) {
  uint64_t flags = header->flags;
  if (snapshot)
    snapshot_add_process(snapshot, &(struct process_row){
                                       .program = header->program,
                                       .host = header->host,
                                       .pid = header->pid,
                                       .started = header->started,
                                       .elapsed = add_counts(0, header->elapsed),
                                       .finished = flags & PROFILE_FINISHED,
                                       .complete = !(flags & PROFILE_INCOMPLETE),
                                   });
  return read_groups(&(struct reading){.snapshot = snapshot}, chunks, count, read_module);
}
