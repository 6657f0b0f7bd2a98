/* A module's slots: the counts of its functions, and the rows of the other measures. */
#include "abi/abi.h"
#include "shared/base/assertion.h"
#include "shared/base/record.h"
#include "shared/rows/reading.h"

#include <string.h>

static const char names_do_not_match[] = "the file is corrupt: counts do not match the names";

/* No two records start within this many bytes, so it turns offsets into indexes. */
enum { SMALLEST_RECORD = RECORD_FIELD_COUNT };

struct blocks {
  const struct chunk *const *counts; /* one for each thread */
  size_t count;
  const struct chunk *baseline;
  size_t slot_count; /* of the smallest */
};

static bool find_blocks(struct blocks *blocks, const struct chunk *const *chunks, size_t count) {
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

/* Counts only rise, so with the baseline read first the difference is right. */
static uint64_t slot_total(const struct blocks *blocks, size_t slot) {
  uint64_t baseline = blocks->baseline ? blocks->baseline->payload[slot] : 0;
  uint64_t total = 0;
  for (size_t i = 0; i < blocks->count; i++)
    total = add_counts(total, blocks->counts[i]->payload[slot]);
  return total == INT64_MAX ? total : at_least_zero(total, baseline);
}

static uint64_t slot_maximum(const struct blocks *blocks, size_t slot) {
  uint64_t most = 0;
  for (size_t i = 0; i < blocks->count; i++) {
    uint64_t value = add_counts(0, blocks->counts[i]->payload[slot]);
    most = value > most ? value : most;
  }
  return most;
}

static void fill_site(const struct row_kind *kind, void *row, const struct record *record) {
  ASSERT(kind->name.type && kind->symbol.type && kind->file.type && kind->line.type);
  VALUE(const char *, row, kind->name) = record->fields[RECORD_NAME];
  VALUE(const char *, row, kind->symbol) = record->fields[RECORD_SYMBOL];
  VALUE(const char *, row, kind->file) = record->fields[RECORD_FILE];
  VALUE(uint64_t, row, kind->line) = record_number(record, RECORD_LINE);
  if (kind->ordinal.type)
    VALUE(uint64_t, row, kind->ordinal) = record_number(record, RECORD_ALIAS);
  if (kind->exact.type)
    VALUE(bool, row, kind->exact) = !record_has(record, RECORD_INEXACT);
}

/* Adds the row of one use of a record, which `rest` starts with. */
static const char *read_slots(struct reading *reading, const struct row_kind *kind,
                              struct span rest, const struct blocks *blocks, size_t first_slot) {
  struct record record;
  if (first_slot + kind->slots.count > blocks->slot_count || !record_next(&rest, &record))
    return names_do_not_match;
  if (!reading->snapshot)
    return NULL;
  size_t size = kind->row_size + kind->slots.count * sizeof(uint64_t);
  if (size > reading->row_size) {
    reading->row = arena_allocate(&reading->scratch, size);
    reading->row_size = size;
  }
  if (!reading->row)
    return OUT_OF_MEMORY;
  char *row = memset(reading->row, 0, size);
  uint64_t *slots = (void *)(row + kind->row_size);
  /* A running thread adds to the first slots first, so read backwards they never lag. */
  for (size_t i = kind->slots.count; i-- > 0;)
    slots[i] = (is_maximum_slot(kind, i) ? slot_maximum : slot_total)(blocks, first_slot + i);
  fill_site(kind, row, &record);
  kind->slots.read(row, slots);
  snapshot_add(reading->snapshot, kind, row);
  return NULL;
}

/* A function or an edge has a use in each copy of it, and perhaps none, so its calls are gathered
   first. */
static const char *read_uses(struct reading *reading, const struct chunk *module,
                             const struct blocks *blocks, uint64_t *calls) {
  const struct module_payload *payload = (const void *)(module + 1);
  struct span records = module_records(module);
  const char *problem = NULL;
  for (size_t i = 0; !problem && i < payload->use_count; i++) {
    struct slot_use use = payload->uses[i];
    if (use.record >= span_length(records) || use.slot >= blocks->slot_count)
      return names_do_not_match;
    struct span rest = {records.begin + use.record, records.end};
    bool is_count = *rest.begin == RECORD_FUNCTION || *rest.begin == RECORD_EDGE;
    const struct row_kind *kind = is_count ? NULL : kind_of_record(*rest.begin);
    if (!kind && !is_count)
      continue;
    uint64_t *sum = &calls[use.record / SMALLEST_RECORD];
    *sum = add_counts(*sum, slot_total(blocks, use.slot));
    if (*sum == INT64_MAX)
      return "the file is corrupt: it holds an impossible count";
    if (kind)
      problem = read_slots(reading, kind, rest, blocks, use.slot);
  }
  return problem;
}

struct function_row function_of(const struct record *record, uint64_t calls) {
  struct function_row row = {.calls = calls,
                             .one_definition = record_has(record, RECORD_ONE_DEFINITION)};
  fill_site(&functions_kind, &row, record);
  return row;
}

static void keep_for_edges(struct reading *reading, struct tally tally) {
  struct tally *kept = reading->has_edges ? arena_allocate(&reading->scratch, sizeof tally) : NULL;
  if (kept) {
    *kept = tally;
    kept->next = reading->tallies;
    reading->tallies = kept;
  }
}

static void read_patterns(struct reading *reading, const struct record *record) {
  struct pattern_row row = {record->fields[RECORD_ALIAS], NULL, record_has(record, RECORD_MATCHED)};
  char *lines = arena_string(&reading->scratch, record->fields[RECORD_NAME]);
  for (char *end; lines && (end = strchr(lines, '\n')); lines = end + 1) {
    *end = '\0';
    row.pattern = lines;
    snapshot_add(reading->snapshot, &patterns_kind, &row);
  }
}

/* Returns false for any other kind of record. */
static bool read_fact_of_build(struct reading *reading, const struct record *record) {
  const char *const *fields = record->fields;
  if (record_kind(record) == RECORD_PATTERNS)
    read_patterns(reading, record);
  else if (record_kind(record) == RECORD_NEAR_NAME)
    snapshot_add(reading->snapshot, &near_names_kind,
                 &(struct near_name_row){fields[RECORD_ALIAS], fields[RECORD_NAME],
                                         fields[RECORD_SYMBOL],
                                         record_number(record, RECORD_LINE)});
  else if (record_kind(record) == RECORD_SOURCE)
    snapshot_add(reading->snapshot, &sources_kind,
                 &(struct source_row){fields[RECORD_FILE], fields[RECORD_NAME],
                                      record_has(record, RECORD_COMPILED)});
  else
    return false;
  return true;
}

static const char *read_records(struct reading *reading, const struct chunk *module,
                                const uint64_t *calls) {
  /* These tell the runtime what to do, and have no slots. */
  static const char without_rows[] = {RECORD_GATE, RECORD_SCOPE, RECORD_COUNTER, RECORD_RETURN, 0};
  struct span records = module_records(module);
  struct record record;
  for (struct span rest = records; span_length(rest);) {
    size_t index = (size_t)(rest.begin - records.begin) / SMALLEST_RECORD;
    if (!record_next(&rest, &record))
      return "the file is corrupt: a function name is damaged";
    char letter = (char)record_kind(&record);
    if (!reading->snapshot) {
      reading->has_edges |= letter == RECORD_EDGE ||
                            (letter == RECORD_FUNCTION && record_has(&record, RECORD_BY_CALLER));
      continue;
    }
    if (letter == RECORD_FUNCTION) {
      struct function_row row = function_of(&record, calls[index]);
      snapshot_add(reading->snapshot, &functions_kind, &row);
    }
    if (letter == RECORD_FUNCTION || letter == RECORD_UNCOUNTED || letter == RECORD_EDGE) {
      keep_for_edges(reading, (struct tally){record, module->module, .calls = calls[index]});
    } else if (!strchr(without_rows, letter) && !kind_of_record(letter) &&
               !read_fact_of_build(reading, &record)) {
      snapshot_add(reading->snapshot, &unknown_kind,
                   &(struct unknown_row){"record", (char[]){letter, 0}, 1});
    }
  }
  return NULL;
}

const char *read_module(struct reading *reading, const struct chunk *const *chunks, size_t count) {
  struct blocks blocks;
  if (!find_blocks(&blocks, chunks, count))
    return names_do_not_match;
  struct span records = module_records(chunks[0]);
  size_t size = (span_length(records) / SMALLEST_RECORD + 1) * sizeof(uint64_t);
  uint64_t *calls = pages_allocate(size);
  if (!calls)
    return OUT_OF_MEMORY;
  const char *problem = read_uses(reading, chunks[0], &blocks, calls);
  problem = problem ? problem : read_records(reading, chunks[0], calls);
  pages_free(calls, size);
  return problem;
}
