/* <instr/statistics.h>. A statistic's value is a cell of the ledger. */
#include "os/clock.h"
#include "os/index.h"
#include "os/print.h"
#include "process/process.h"
#include "os/system.h"
#include "shared/render/report.h"

#include <instr/statistics.h>
#include <string.h>
#include <time.h>

enum { STATISTICS_FEATURE = 4 };

static struct index *statistics;

struct statistic {
  struct index_item item;
  struct instr_stat_entry names;
  struct entry *entry;
  uint64_t value_at_fork;
  uint64_t flags_at_fork;
};

#define FOR_EACH_STATISTIC                                                                         \
  for (struct statistic *statistic = (struct statistic *)statistics->newest; statistic;            \
       statistic = (struct statistic *)statistic->item.older)

static struct statistic *find_or_add(const struct instr_statistic *user) {
  struct arena scratch = {0};
  const char *key = ARENA_JOIN(&scratch, user->group, "\n", user->name, "\n", user->description);
  struct statistic *statistic = index_find(statistics, key);
  if (!statistic) {
    statistic = index_make_item(key, sizeof *statistic);
    const char *strings[] = {[STATISTIC_GROUP] = ARENA_JOIN(permanent_arena(), user->group),
                             [STATISTIC_NAME] = ARENA_JOIN(permanent_arena(), user->name),
                             [STATISTIC_DESCRIPTION] =
                                 ARENA_JOIN(permanent_arena(), user->description)};
    statistic->names = (struct instr_stat_entry){strings[STATISTIC_GROUP], strings[STATISTIC_NAME],
                                                 strings[STATISTIC_DESCRIPTION], 0};
    statistic->entry =
        ledger_add(ENTRY_STATISTIC, STATISTIC_VALUE_COUNT, strings, STATISTIC_STRING_COUNT);
    index_add(statistics, &statistic->item);
  }
  arena_free(&scratch);
  return statistic;
}

/* The entry's values, of which the cell is the first. */
static _Atomic uint64_t *values_of(const struct instr_statistic *user) {
  _Static_assert(STATISTIC_VALUE == 0, "the cell leads to the other values");
  int64_t **place = (int64_t **)&user->cell_;
  int64_t *cell = __atomic_load_n(place, __ATOMIC_ACQUIRE);
  if (!cell) {
    runtime_enter();
    cell = (int64_t *)find_or_add(user)->entry->values;
    runtime_leave();
    __atomic_store_n(place, cell, __ATOMIC_RELEASE);
  }
  return (_Atomic uint64_t *)cell;
}

static void mark_updated(_Atomic uint64_t *values, uint64_t how) {
  uint64_t flags = STATISTIC_UPDATED | how;
  if ((values[STATISTIC_FLAGS] & flags) != flags)
    values[STATISTIC_FLAGS] |= flags;
}

EXPORTED int64_t __instr_stat_register(struct instr_statistic *statistic, int64_t amount) {
  _Atomic uint64_t *values = values_of(statistic);
  uint64_t before = atomic_fetch_add(&values[STATISTIC_VALUE], (uint64_t)amount);
  mark_updated(values, 0);
  return (int64_t)before;
}

EXPORTED void instr_stat_set(struct instr_statistic *statistic, int64_t value) {
  _Atomic uint64_t *values = values_of(statistic);
  atomic_store_explicit(&values[STATISTIC_SET_AT], microseconds_now(CLOCK_REALTIME),
                        memory_order_relaxed);
  atomic_store_explicit(&values[STATISTIC_VALUE], (uint64_t)value, memory_order_relaxed);
  mark_updated(values, STATISTIC_USED_SET);
}

EXPORTED void instr_stat_max(struct instr_statistic *statistic, int64_t value) {
  _Atomic uint64_t *values = values_of(statistic);
  for (uint64_t old = values[STATISTIC_VALUE]; value > (int64_t)old;)
    if (atomic_compare_exchange_weak(&values[STATISTIC_VALUE], &old, (uint64_t)value)) {
      mark_updated(values, STATISTIC_USED_MAX);
      return;
    }
}

EXPORTED int64_t instr_stat_value(const struct instr_statistic *statistic) {
  return (int64_t)values_of(statistic)[STATISTIC_VALUE];
}

static bool is_listed(uint64_t value, uint64_t flags) {
  return value || flags & (STATISTIC_UPDATED | STATISTIC_LISTED_IN_PARENT);
}

/* The flags go first, so an update that outlives the reset keeps its mark. */
EXPORTED void instr_stats_reset(void) {
  runtime_enter();
  FOR_EACH_STATISTIC {
    _Atomic uint64_t *values = statistic->entry->values;
    values[STATISTIC_FLAGS] &= STATISTIC_USED_SET | STATISTIC_USED_MAX;
    values[STATISTIC_INHERITED] = 0;
    values[STATISTIC_VALUE] = 0;
  }
  runtime_leave();
}

struct listing {
  struct instr_stat_entry **entries;
  size_t count;
};

static struct listing list_registered(struct arena *arena) {
  runtime_enter();
  size_t most = statistics->count;
  struct listing listing = {required(arena_allocate(arena, most * sizeof *listing.entries)), 0};
  struct instr_stat_entry *next = required(arena_allocate(arena, most * sizeof *next));
  FOR_EACH_STATISTIC {
    uint64_t value = statistic->entry->values[STATISTIC_VALUE];
    if (!is_listed(value, statistic->entry->values[STATISTIC_FLAGS]))
      continue;
    *next = statistic->names;
    next->value = (int64_t)value;
    listing.entries[listing.count++] = next++;
  }
  runtime_leave();
  sort_rows((void **)listing.entries, listing.count, statistic_order);
  return listing;
}

EXPORTED size_t instr_stats_get(struct instr_stat_entry *entries, size_t capacity) {
  struct arena scratch = {0};
  struct listing listing = list_registered(&scratch);
  for (size_t i = 0; i < listing.count && i < capacity; i++)
    entries[i] = *listing.entries[i];
  arena_free(&scratch);
  return listing.count;
}

static size_t value_width(int64_t value) {
  char buffer[32];
  struct sink digits = sink_into(buffer, sizeof buffer);
  sink_signed(&digits, value);
  return digits.used;
}

static void write_rule(struct sink *sink) {
  sink_text(sink, "===");
  sink_repeat(sink, '-', 73);
  sink_text(sink, "===\n");
}

EXPORTED void instr_stats_print(FILE *file) {
  struct printer printer;
  struct sink *sink = printer_open(&printer, file);
  struct listing listing = list_registered(&printer.scratch);
  size_t widest_value = 0;
  size_t widest_group = 0;
  for (size_t i = 0; i < listing.count; i++) {
    size_t value = value_width(listing.entries[i]->value);
    size_t group = printable_width(span_of(listing.entries[i]->group));
    widest_value = value > widest_value ? value : widest_value;
    widest_group = group > widest_group ? group : widest_group;
  }
  write_rule(sink);
  sink_repeat(sink, ' ', 26);
  sink_text(sink, "... Statistics Collected ...\n");
  write_rule(sink);
  sink_text(sink, "\n");
  for (size_t i = 0; i < listing.count; i++) {
    const struct instr_stat_entry *entry = listing.entries[i];
    sink_repeat(sink, ' ', widest_value - value_width(entry->value));
    sink_signed(sink, entry->value);
    sink_text(sink, " ");
    sink_printable(sink, entry->group);
    sink_repeat(sink, ' ', widest_group - printable_width(span_of(entry->group)));
    sink_text(sink, " - ");
    sink_printable(sink, entry->description);
    sink_text(sink, "\n");
  }
  sink_text(sink, "\n");
  printer_close(&printer);
}

EXPORTED void instr_stats_print_json(FILE *file) {
  struct printer printer;
  struct sink *sink = printer_open(&printer, file);
  struct listing listing = list_registered(&printer.scratch);
  sink_text(sink, "{\n");
  for (size_t i = 0; i < listing.count; i++) {
    const struct instr_stat_entry *entry = listing.entries[i];
    sink_text(sink, i ? ",\n\t" : "\t");
    json_write_string(sink, ARENA_JOIN(&printer.scratch, entry->group, ".", entry->name));
    sink_text(sink, ": ");
    sink_signed(sink, entry->value);
  }
  sink_text(sink, "\n}\n");
  printer_close(&printer);
}

/* The parent goes on changing the shared cells, so the child needs a private copy. */
static void before_fork(void) {
  FOR_EACH_STATISTIC {
    statistic->value_at_fork = statistic->entry->values[STATISTIC_VALUE];
    statistic->flags_at_fork = statistic->entry->values[STATISTIC_FLAGS];
  }
}

/* The child sees its parent's values, but reports only what it changes. */
static void start_child(void) {
  FOR_EACH_STATISTIC {
    _Atomic uint64_t *values = statistic->entry->values;
    uint64_t flags = statistic->flags_at_fork;
    values[STATISTIC_INHERITED] = values[STATISTIC_VALUE] = statistic->value_at_fork;
    values[STATISTIC_SET_AT] = store->header->started;
    values[STATISTIC_FLAGS] =
        (flags & (STATISTIC_USED_SET | STATISTIC_USED_MAX)) |
        (is_listed(statistic->value_at_fork, flags) ? STATISTIC_LISTED_IN_PARENT : 0);
  }
}

static void reset(void) { instr_stats_reset(); }

FEATURE(STATISTICS_FEATURE, statistics, .before_fork = before_fork, .start_child = start_child,
        .reset = reset);
