/* A module's names: finding them, checking them, and the rows that they give with no count. */
#include "shared/base/assertion.h"
#include "shared/rows/reading.h"

#include <string.h>

static const char name_is_damaged[] = "the file is corrupt: a function name is damaged";

static bool take_record_at(const struct known_names *known, size_t offset, struct record *record) {
  struct span rest = known->names.records;
  rest.begin += offset;
  return record_next(&rest, record);
}

struct record record_at(const struct known_names *known, size_t offset) {
  struct record record;
  bool is_whole = take_record_at(known, offset, &record);
  ASSERT(is_whole);
  (void)is_whole;
  return record;
}

/* No two records start within this many bytes, so it turns offsets into indexes. */
enum { SMALLEST_RECORD = RECORD_FIELD_COUNT };

/* Each record sets its place in `starts` to one more than its offset from that place. */
static const char *check_records(struct known_names *known, unsigned char *starts) {
  struct record record;
  for (struct span rest = known->names.records; rest.begin < rest.end;) {
    size_t offset = (size_t)(rest.begin - known->names.records.begin);
    starts[offset / SMALLEST_RECORD] = (unsigned char)(offset % SMALLEST_RECORD + 1);
    if (!record_next(&rest, &record))
      return name_is_damaged;
    known->function_count += record_kind(&record) == RECORD_FUNCTION;
    known->has_edges |=
        record_kind(&record) == RECORD_EDGE ||
        (record_kind(&record) == RECORD_FUNCTION && record_has(&record, RECORD_BY_CALLER));
  }
  return NULL;
}

static const char *check_uses(struct known_names *known, const unsigned char *starts) {
  const struct module_names *names = &known->names;
  for (size_t i = 0; i < names->use_count; i++) {
    struct slot_use use = names->uses[i];
    if (use.record >= span_length(names->records) || (i && use.slot < names->uses[i - 1].slot) ||
        starts[use.record / SMALLEST_RECORD] != use.record % SMALLEST_RECORD + 1)
      return NAMES_DO_NOT_MATCH;
    const struct row_kind *kind = kind_of_record(names->records.begin[use.record]);
    size_t end = use.slot + (kind ? kind->slots.count : 1);
    known->slot_count = end > known->slot_count ? end : known->slot_count;
  }
  return NULL;
}

static const char *check_names(struct known_names *known) {
  size_t size = span_length(known->names.records) / SMALLEST_RECORD + 1;
  unsigned char *starts = pages_allocate(size);
  if (!starts)
    return OUT_OF_MEMORY;
  const char *problem = check_records(known, starts);
  problem = problem ? problem : check_uses(known, starts);
  pages_free(starts, size);
  return problem;
}

static int key_order(const void *known, const void *key) {
  return ((const struct known_names *)known)->key != *(const uint64_t *)key;
}

static struct known_names *names_with_key(const struct profile_reader *reader, uint64_t key) {
  return table_find(&reader->known_names, key, &key, key_order);
}

static const char *learn_names(struct profile_reader *reader, uint64_t key,
                               const struct module_names *names, bool is_lasting) {
  if (names_with_key(reader, key))
    return NULL;
  struct known_names known = {key, *names, .is_lasting = is_lasting, .arena = &reader->arena};
  const char *problem = check_names(&known);
  if (!problem && !table_add(&reader->known_names, &reader->arena, key, &known, sizeof known))
    return OUT_OF_MEMORY;
  return problem;
}

const char *profile_learn_names(struct profile_reader *reader, uint64_t key,
                                const struct module_names *names) {
  return learn_names(reader, key, names, true);
}

void profile_reader_clear(struct profile_reader *reader) {
  arena_free(&reader->arena);
  reader->known_names = (struct table){0};
  reader->known_size = 0;
}

static const char *unpack(struct module_names *names, const struct chunk *chunk,
                          struct arena *arena) {
  return names_unpack(names, chunk, arena) ? NULL : arena->failed ? OUT_OF_MEMORY : name_is_damaged;
}

const char *learn_packed_names(struct profile_reader *reader, uint64_t key,
                               const struct chunk *chunk) {
  struct module_names names = {0};
  const char *problem = unpack(&names, chunk, &reader->arena);
  reader->known_size += span_length(names.records) + names.use_count * sizeof *names.uses;
  return problem ? problem : learn_names(reader, key, &names, false);
}

/* Those of earlier formats have no key, so they are read again for each process. */
static const char *read_old_names(struct reading *reading, const struct chunk *chunk,
                                  struct known_names **found) {
  struct known_names *known = *found = arena_allocate(&reading->scratch, sizeof *known);
  if (!known)
    return OUT_OF_MEMORY;
  known->arena = &reading->scratch;
  const char *problem = unpack(&known->names, chunk, known->arena);
  return problem ? problem : check_names(known);
}

const char *find_names(struct reading *reading, const struct chunk *chunk,
                       struct known_names **found) {
  if (chunk->kind != CHUNK_NAMES)
    return read_old_names(reading, chunk, found);
  if (chunk->payload_size < sizeof(struct names_payload))
    return name_is_damaged;
  struct profile_reader *reader = reading->reader;
  uint64_t key = ((const struct names_payload *)(chunk + 1))->key;
  const char *problem = names_with_key(reader, key) ? NULL
                        : chunk->payload_size > sizeof(struct names_payload)
                            ? learn_packed_names(reader, key, chunk)
                        : reader->fetch_names ? reader->fetch_names(reader, key)
                                              : "its names are in another file";
  *found = names_with_key(reader, key);
  return problem;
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

struct function_row function_of(const struct record *record, uint64_t calls) {
  struct function_row row = {.lines = record_number(record, RECORD_CALLER),
                             .calls = calls,
                             .one_definition = record_has(record, RECORD_ONE_DEFINITION)};
  fill_site(&functions_kind, &row, record);
  return row;
}

uint64_t *room_for_slots(struct reading *reading, const struct row_kind *kind) {
  size_t size = kind->row_size + 2 * kind->slots.count * sizeof(uint64_t);
  if (size > reading->row_size) {
    reading->row = arena_allocate(&reading->scratch, size);
    reading->row_size = size;
  }
  return reading->row ? (void *)((char *)memset(reading->row, 0, size) + kind->row_size) : NULL;
}

void add_slot_row(struct reading *reading, const struct row_kind *kind,
                  const struct record *record) {
  fill_site(kind, reading->row, record);
  kind->slots.read(reading->row, (void *)((char *)reading->row + kind->row_size));
  snapshot_add(reading->snapshot, kind, reading->row);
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

static void list_record(struct reading *reading, const struct record *record, bool is_lasting) {
  /* These tell the runtime what to do, or give a row only with a count. */
  static const char without_rows[] = {RECORD_GATE,   RECORD_SCOPE,     RECORD_TIMER, RECORD_COUNTER,
                                      RECORD_RETURN, RECORD_UNCOUNTED, RECORD_EDGE,  0};
  char letter = (char)record_kind(record);
  if (letter == RECORD_FUNCTION) {
    struct function_row row = function_of(record, 0);
    (is_lasting ? snapshot_borrow : snapshot_add)(reading->snapshot, &functions_kind, &row);
  } else if (!strchr(without_rows, letter) && !kind_of_record(letter) &&
             !read_fact_of_build(reading, record)) {
    snapshot_add(reading->snapshot, &unknown_kind,
                 &(struct unknown_row){"record", (char[]){letter, 0}, 1});
  }
}

const char *list_names(struct reading *reading, struct known_names *known) {
  const struct module_names *names = &known->names;
  if (!(known->rows = arena_allocate(known->arena, names->use_count * sizeof(void *))))
    return OUT_OF_MEMORY;
  table_reserve(&reading->snapshot->functions, &reading->snapshot->arena, known->function_count);
  struct record record;
  for (struct span rest = names->records; record_next(&rest, &record);)
    list_record(reading, &record, known->is_lasting);
  for (size_t i = 0; i < names->use_count; i++) {
    const struct row_kind *kind = kind_of_record(names->records.begin[names->uses[i].record]);
    if (!kind)
      continue;
    if (!room_for_slots(reading, kind))
      return OUT_OF_MEMORY;
    record = record_at(known, names->uses[i].record);
    add_slot_row(reading, kind, &record);
  }
  return NULL;
}
