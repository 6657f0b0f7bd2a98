/* Counters, statistics, event summaries, and the names of scopes and metrics. */
#include "shared/rows/reading.h"

#include <string.h>

static const char bad_entry[] = "the file is corrupt: a named entry is damaged";

enum { MOST_STRINGS = 3, MOST_VALUES = EVENT_VALUE_COUNT };

struct contents {
  enum entry_kind kind;
  const char *strings[MOST_STRINGS];
  uint64_t values[MOST_VALUES];
};

static void add_counter(struct reading *reading, const struct contents *entry) {
  struct counter_row row = {.name = entry->strings[COUNTER_NAME],
                            .spec = entry->strings[COUNTER_SPEC],
                            .executed = add_counts(0, entry->values[COUNTER_EXECUTED])};
  row.hits = add_counts(row.executed, entry->values[COUNTER_SKIPPED]);
  row.hit_limit = add_counts(row.hits, entry->values[COUNTER_FIRST_HIT]);
  snapshot_add(reading->snapshot, &counters_kind, &row);
}

static void add_watched_hit(struct reading *reading, const struct contents *entry) {
  if (entry->values[WATCHED_HIT_PLUS_ONE])
    snapshot_add(reading->snapshot, &watched_kind,
                 &(struct watched_row){
                     .function = entry->strings[WATCHED_FUNCTION],
                     .caller = entry->strings[WATCHED_CALLER],
                     .file = entry->strings[WATCHED_FILE],
                     .line = add_counts(0, entry->values[WATCHED_LINE]),
                     .hit = add_counts(0, entry->values[WATCHED_HIT_PLUS_ONE] - 1),
                     .suspicion = reading->suspicion,
                 });
}

static void add_sequence(struct reading *reading, const struct contents *entry) {
  if (entry->values[SEQUENCE_HITS])
    snapshot_add(reading->snapshot, &sequences_kind,
                 &(struct sequence_row){
                     .counter = entry->strings[SEQUENCE_COUNTER],
                     .value = entry->strings[SEQUENCE_VALUE],
                     .pid = reading->pid,
                     .first_hit = add_counts(0, entry->values[SEQUENCE_FIRST_HIT]),
                     .hits = add_counts(0, entry->values[SEQUENCE_HITS]),
                     .shared = entry->values[SEQUENCE_SHARED],
                 });
}

static void add_detail(struct reading *reading, const struct contents *entry) {
  static const char *const parts[] = {"site", "gate", "argument", "context"};
  if (entry->values[DETAIL_HIT_PLUS_ONE] && entry->values[DETAIL_PART] <= PART_CONTEXT)
    snapshot_add(reading->snapshot, &details_kind,
                 &(struct detail_row){
                     .pid = reading->pid,
                     .value = entry->strings[DETAIL_VALUE],
                     .hit = add_counts(0, entry->values[DETAIL_HIT_PLUS_ONE] - 1),
                     .part = parts[entry->values[DETAIL_PART]],
                     .number = add_counts(0, entry->values[DETAIL_NUMBER]),
                     .name = entry->strings[DETAIL_NAME],
                     .text = entry->strings[DETAIL_TEXT],
                 });
}

static void add_statistic(struct reading *reading, const struct contents *entry) {
  uint64_t flags = entry->values[STATISTIC_FLAGS];
  uint64_t own = entry->values[STATISTIC_VALUE] - entry->values[STATISTIC_INHERITED];
  if (!own && !(flags & STATISTIC_UPDATED))
    return;
  struct statistic_row row = {.group = entry->strings[STATISTIC_GROUP],
                              .name = entry->strings[STATISTIC_NAME],
                              .description = entry->strings[STATISTIC_DESCRIPTION]};
  row.kind = flags & STATISTIC_USED_MAX   ? STATISTIC_MAX
             : flags & STATISTIC_USED_SET ? STATISTIC_SET
                                          : STATISTIC_SUM;
  row.value = (int64_t)(row.kind == STATISTIC_SUM ? own : entry->values[STATISTIC_VALUE]);
  row.set_at = row.kind == STATISTIC_SET ? add_counts(0, entry->values[STATISTIC_SET_AT]) : 0;
  snapshot_add(reading->snapshot, &statistics_kind, &row);
}

static void add_event(struct reading *reading, const struct contents *entry) {
  const char *name = entry->strings[0];
  const uint64_t *integers = &entry->values[EVENT_INTEGERS];
  const uint64_t *reals = &entry->values[EVENT_REALS];
  if (integers[EVENT_COUNT])
    snapshot_add(reading->snapshot, &events_kind,
                 &(struct event_row){name, add_counts(0, integers[EVENT_COUNT]),
                                     (int64_t)integers[EVENT_SUM], (int64_t)integers[EVENT_MIN],
                                     (int64_t)integers[EVENT_MAX]});
  if (reals[EVENT_COUNT] || reals[EVENT_SUM]) {
    bool any = reals[EVENT_COUNT];
    snapshot_add(reading->snapshot, &events_kind,
                 &(struct event_row){name, add_counts(0, reals[EVENT_COUNT]),
                                     real_of_bits(reals[EVENT_SUM]),
                                     any ? real_of_bits(reals[EVENT_MIN]) : __builtin_nan(""),
                                     any ? real_of_bits(reals[EVENT_MAX]) : __builtin_nan("")});
  }
}

static void add_event_file(struct reading *reading, const struct contents *entry) {
  uint64_t born = entry->values[EVENT_FILE_BORN];
  if (born)
    snapshot_add(reading->snapshot, &event_files_kind,
                 &(struct event_file_row){entry->strings[0],
                                          entry->values[EVENT_FILE_INODE] & INT64_MAX,
                                          born == BIRTH_UNKNOWN ? 0 : born & INT64_MAX});
}

static int name_order(const void *left, const void *right) {
  const struct numbered_name *a = left;
  const struct numbered_name *b = right;
  return a->kind != b->kind || a->number != b->number;
}

static uint64_t name_hash(const struct numbered_name *name) {
  return hash_bytes(name->kind, &name->number, sizeof name->number);
}

static void add_name(struct reading *reading, const struct contents *entry) {
  struct numbered_name name = {
      entry->kind, entry->values[NAMED_NUMBER], entry->values[NAMED_DETAIL] & UINT32_MAX, {0}, 0};
  reading->has_sleepers |= name.kind == ENTRY_SLEEPER;
  memcpy(name.strings, entry->strings, sizeof name.strings);
  if (name.number && !find_name(reading, name.kind, name.number))
    table_add(&reading->names, &reading->scratch, name_hash(&name), &name, sizeof name);
}

struct numbered_name *find_name(const struct reading *reading, enum entry_kind kind,
                                uint64_t number) {
  struct numbered_name key = {.kind = kind, .number = number};
  return table_find(&reading->names, name_hash(&key), &key, name_order);
}

static const char *read_entry(struct reading *reading, const struct entry *entry, size_t size) {
  static const struct {
    size_t value_count;
    size_t string_count;
    void (*add)(struct reading *, const struct contents *);
  } kinds[] = {
      [ENTRY_COUNTER] = {COUNTER_VALUE_COUNT, COUNTER_STRING_COUNT, add_counter},
      [ENTRY_WATCHED_HIT] = {WATCHED_VALUE_COUNT, WATCHED_STRING_COUNT, add_watched_hit},
      [ENTRY_STATISTIC] = {STATISTIC_VALUE_COUNT, STATISTIC_STRING_COUNT, add_statistic},
      [ENTRY_EVENT] = {EVENT_VALUE_COUNT, 1, add_event},
      [ENTRY_EVENT_FILE] = {EVENT_FILE_VALUE_COUNT, 1, add_event_file},
      [ENTRY_SCOPE] = {NAMED_VALUE_COUNT, SCOPE_STRING_COUNT, add_name},
      [ENTRY_METRIC] = {NAMED_VALUE_COUNT, METRIC_STRING_COUNT, add_name},
      [ENTRY_SEQUENCE] = {SEQUENCE_VALUE_COUNT, SEQUENCE_STRING_COUNT, add_sequence},
      [ENTRY_DETAIL] = {DETAIL_VALUE_COUNT, DETAIL_STRING_COUNT, add_detail},
      [ENTRY_SLEEPER] = {NAMED_VALUE_COUNT, 0, add_name},
  };
  struct contents contents = {.kind = entry->kind};
  struct span text = {(const char *)entry + entry_strings_offset(entry),
                      (const char *)entry + size};
  enum entry_kind kind = contents.kind;
  if (kind >= sizeof kinds / sizeof *kinds) {
    pass_over(reading, "entry", kind);
    return NULL;
  }
  if (!kinds[kind].add || entry->value_count != kinds[kind].value_count ||
      !span_take_strings(&text, contents.strings, kinds[kind].string_count))
    return bad_entry;
  for (size_t i = 0; i < kinds[kind].value_count; i++)
    contents.values[i] = entry->values[i];
  if (reading->snapshot)
    kinds[kind].add(reading, &contents);
  return NULL;
}

const char *read_ledger(struct reading *reading, const struct chunk *ledger) {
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
    problem = read_entry(reading, entry, size);
    offset += size;
  }
  return problem;
}
