/* Loops, and the way to the readers of the other measures. */
#include "common/record.h"
#include "profile/read_parts.h"
#include "profile/reader.h"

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

static const char *read_loops(struct reading *reading, const struct chunk *const *chunks,
                              size_t count) {
  struct blocks blocks;
  if (!find_blocks(&blocks, chunks, count))
    return names_do_not_match;
  const struct module_payload *payload = (const void *)(chunks[0] + 1);
  struct span records = module_records(chunks[0]);
  for (size_t i = 0; i < payload->use_count; i++) {
    struct slot_use use = payload->uses[i];
    if (use.record >= span_length(records) || records.begin[use.record] != RECORD_LOOP)
      continue;
    struct span rest = {records.begin + use.record, records.end};
    struct record loop;
    if ((size_t)use.slot + ABI_LOOP_SLOTS > blocks.slot_count || !record_next(&rest, &loop))
      return names_do_not_match;
    if (reading->snapshot)
      read_loop(reading->snapshot, &loop, &blocks, use.slot);
  }
  return NULL;
}

static const char *read_group(struct reading *reading, const struct chunk *const *chunks,
                              size_t count) {
  if (chunks[0]->kind == CHUNK_LEDGER)
    return read_ledger(reading, chunks[0]);
  return (chunks[0]->kind == CHUNK_TREE ? read_tree : read_loops)(reading, chunks, count);
}

const char *profile_read_measures(struct snapshot *snapshot, const struct profile_header *header,
                                  void **chunks, size_t count) {
  uint64_t unfinished = !(header->flags & PROFILE_FINISHED);
  struct reading reading = {.snapshot = snapshot,
                            .resets = header->resets,
                            .suspicion = header->started | unfinished << 63};
  const char *problem = read_groups(&reading, chunks, count, read_group);
  if (snapshot)
    snapshot->arena.failed |= reading.scratch.failed;
  arena_free(&reading.scratch);
  return problem;
}
