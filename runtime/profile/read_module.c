/* Function and loop counts. */
#include "common/record.h"
#include "profile/read_parts.h"

static const char names_do_not_match[] = "the file is corrupt: counts do not match the names";

/* No two records start within this many bytes, so it turns offsets into indexes. */
enum { SMALLEST_RECORD = RECORD_FIELD_COUNT };

struct blocks {
  const struct chunk *const *counts;
  size_t count;
  const struct chunk *baseline;
  size_t slot_count; /* of the smallest */
};

/* Counts only rise, so with the baseline read first the difference is right. */
static uint64_t slot_total(const struct blocks *blocks, size_t slot) {
  uint64_t baseline = blocks->baseline ? blocks->baseline->payload[slot] : 0;
  uint64_t total = 0;
  for (size_t i = 0; i < blocks->count; i++)
    total = add_counts(total, blocks->counts[i]->payload[slot]);
  return total == INT64_MAX ? total : at_least_zero(total, baseline);
}

static void read_loop(struct snapshot *snapshot, const struct record *record,
                      const struct blocks *blocks, size_t first_slot) {
  struct loop_row row = {.function = record->fields[RECORD_NAME],
                         .symbol = record->fields[RECORD_SYMBOL],
                         .file = record->fields[RECORD_FILE],
                         .line = record_number(record, RECORD_LINE),
                         .ordinal = record_number(record, RECORD_ALIAS)};
  uint64_t longer_runs = 0;
  for (size_t power = ABI_LOOP_POWERS; power-- > 0;) {
    uint64_t runs = slot_total(blocks, first_slot + ABI_LOOP_REACHED + power);
    row.histogram[power + 1] = at_least_zero(runs, longer_runs);
    longer_runs += row.histogram[power + 1];
  }
  /* A goto into the body starts a run too. */
  row.histogram[0] = at_least_zero(slot_total(blocks, first_slot + ABI_LOOP_ENTRIES), longer_runs);
  row.entries = longer_runs + row.histogram[0];
  row.iterations = slot_total(blocks, first_slot + ABI_LOOP_ITERATIONS);
  for (size_t i = 0; i < blocks->count; i++) {
    uint64_t longest = add_counts(0, blocks->counts[i]->payload[first_slot + ABI_LOOP_MAX]);
    row.max = longest > row.max ? longest : row.max;
  }
  snapshot_add_loop(snapshot, &row);
}

static const char *read_uses(struct snapshot *snapshot, const struct chunk *module,
                             const struct blocks *blocks, uint64_t *calls) {
  const struct module_payload *payload = (const void *)(module + 1);
  struct span records = module_records(module);
  for (size_t i = 0; i < payload->use_count; i++) {
    struct slot_use use = payload->uses[i];
    if (use.record >= span_length(records))
      return names_do_not_match;
    struct span rest = {records.begin + use.record, records.end};
    bool is_loop = *rest.begin == RECORD_LOOP;
    struct record loop;
    if ((size_t)use.slot + (is_loop ? ABI_LOOP_SLOTS : 1) > blocks->slot_count ||
        (is_loop && !record_next(&rest, &loop)))
      return names_do_not_match;
    uint64_t *sum = &calls[use.record / SMALLEST_RECORD];
    *sum = add_counts(*sum, slot_total(blocks, use.slot));
    if (*sum == INT64_MAX)
      return IMPOSSIBLE_COUNT;
    if (is_loop && snapshot)
      read_loop(snapshot, &loop, blocks, use.slot);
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

const char *read_module(struct reading *reading, const struct chunk *const *chunks, size_t count) {
  const struct chunk *module = chunks[0];
  const struct module_payload *payload = (const void *)(module + 1);
  if (module->kind != CHUNK_MODULE || module->payload_size < sizeof *payload ||
      payload->use_count > (module->payload_size - sizeof *payload) / sizeof *payload->uses)
    return names_do_not_match;
  struct blocks blocks = {.counts = chunks + 1, .slot_count = SIZE_MAX};
  for (size_t i = 1; i < count; i++) {
    if (blocks.baseline || (chunks[i]->kind != CHUNK_COUNTS && chunks[i]->kind != CHUNK_BASELINE))
      return names_do_not_match;
    if (chunks[i]->kind == CHUNK_BASELINE)
      blocks.baseline = chunks[i];
    else
      blocks.count++;
    if (chunks[i]->payload_size / ABI_SLOT_SIZE < blocks.slot_count)
      blocks.slot_count = chunks[i]->payload_size / ABI_SLOT_SIZE;
  }
  struct span records = module_records(module);
  size_t size = (span_length(records) / SMALLEST_RECORD + 1) * sizeof(uint64_t);
  uint64_t *calls = pages_allocate(size);
  if (!calls)
    return OUT_OF_MEMORY;
  const char *problem = read_uses(reading->snapshot, module, &blocks, calls);
  problem = problem ? problem : read_functions(reading->snapshot, records, calls);
  pages_free(calls, size);
  return problem;
}
