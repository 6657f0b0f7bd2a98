/* A module's slots: the counts of its functions, and the rows of the other measures. It goes from
   one slot that is not zero to the next, so the work follows what ran. */
#include "shared/rows/compact.h"
#include "shared/rows/reading.h"

#define NO_SLOT SIZE_MAX

/* A place in one thread's counts, or in a baseline. */
struct cursor {
  const struct chunk *dense; /* or else it is sparse */
  bool is_baseline;
  size_t slot;      /* the next one that is not zero, or NO_SLOT */
  uint64_t value;   /* if sparse: that slot's, */
  struct span rest; /* and what follows it */
};

struct module_counts {
  uint32_t number;
  struct known_names *known;
  struct cursor *cursors; /* the baselines come first */
  size_t count;
};

/* Moves to the next pair, which counts the slots that it passes over from `from`. */
static void take_pair(struct cursor *cursor, size_t from) {
  uint64_t passed_over = take_number(&cursor->rest);
  cursor->value = take_number(&cursor->rest);
  cursor->slot = passed_over > UINT32_MAX ? NO_SLOT : from + passed_over;
}

static void advance(struct cursor *cursor, size_t slot, size_t end) {
  if (cursor->dense && cursor->slot <= slot)
    cursor->slot = next_used_slot(cursor->dense, slot, end);
  while (cursor->slot < slot)
    take_pair(cursor, cursor->slot + 1);
}

static bool is_baseline(const struct chunk *chunk) {
  return chunk->kind == CHUNK_BASELINE || chunk->kind == CHUNK_SPARSE_BASELINE;
}

/* Returns false if the chunk does not suit the module. */
static bool add_cursor(struct module_counts *module, const struct chunk *chunk, uint64_t resets) {
  struct cursor cursor = {.is_baseline = is_baseline(chunk), .rest = payload_bytes(chunk)};
  if (is_dense_counts(chunk) || chunk->kind == CHUNK_BASELINE) {
    cursor.dense = chunk;
    module->cursors[module->count++] = cursor;
    return slot_count_of(chunk) >= module->known->slot_count;
  }
  const struct sparse_payload *payload = (const void *)(chunk + 1);
  if ((chunk->kind != CHUNK_SPARSE_COUNTS && chunk->kind != CHUNK_SPARSE_BASELINE) ||
      chunk->payload_size < sizeof *payload)
    return false;
  cursor.rest.begin += sizeof *payload;
  take_pair(&cursor, 0);
  if (payload->resets == resets)
    module->cursors[module->count++] = cursor;
  return true;
}

static const char *open_module(struct reading *reading, struct module_counts *module,
                               const struct chunk *const *chunks, size_t count) {
  size_t names = 0;
  while (names < count && !is_names(chunks[names]))
    names++;
  const char *problem =
      names < count ? find_names(reading, chunks[names], &module->known) : NAMES_DO_NOT_MATCH;
  if (problem)
    return problem;
  if (!(module->cursors = arena_allocate(&reading->scratch, count * sizeof *module->cursors)))
    return OUT_OF_MEMORY;
  for (int baselines = 1; baselines >= 0; baselines--)
    for (size_t i = 0; i < count; i++)
      if (i != names && is_baseline(chunks[i]) == baselines &&
          !add_cursor(module, chunks[i], reading->resets))
        return NAMES_DO_NOT_MATCH;
  return NULL;
}

/* The first slot from `slot` on that any thread has counted in, or else the number of slots. */
static size_t next_counted_slot(const struct module_counts *module, size_t slot) {
  size_t first = module->known->slot_count;
  for (struct cursor *cursor = module->cursors; cursor < module->cursors + module->count;
       cursor++) {
    advance(cursor, slot, module->known->slot_count);
    first = cursor->slot < first ? cursor->slot : first;
  }
  return first;
}

static void merge_slot(const struct row_kind *kind, uint64_t *run, size_t index, uint64_t value) {
  if (!kind || !is_maximum_slot(kind, index))
    run[index] = add_counts(run[index], value);
  else if (value > run[index])
    run[index] = add_counts(0, value);
}

/* Reads a run of slots over all threads. `run` is zeroed, and has room for two such runs.

   The process may be counting meanwhile. Counts only rise, so with the baseline read first the
   difference is right. A thread adds to the first slots first, so read backwards they never lag. */
static void read_run(const struct module_counts *module, const struct row_kind *kind, size_t first,
                     uint64_t *run) {
  size_t length = kind ? kind->slots.count : 1;
  uint64_t *baseline = run + length;
  for (size_t i = 0; i < module->count; i++) {
    struct cursor cursor = module->cursors[i];
    uint64_t *into = cursor.is_baseline ? baseline : run;
    for (size_t index = length; cursor.dense && index-- > 0;)
      merge_slot(kind, into, index, value_of_slot(cursor.dense, first + index));
    for (; !cursor.dense && cursor.slot < first + length; take_pair(&cursor, cursor.slot + 1))
      merge_slot(kind, into, cursor.slot - first, cursor.value);
  }
  for (size_t index = 0; index < length; index++)
    if (run[index] != INT64_MAX && !(kind && is_maximum_slot(kind, index)))
      run[index] = at_least_zero(run[index], baseline[index]);
}

/* Finding a function's row is most of the work, so it is done once for all processes. */
static void add_calls(struct reading *reading, struct known_names *known,
                      const struct slot_use *use, uint64_t calls) {
  struct function_row **kept = known->rows ? &known->rows[use - known->names.uses] : NULL;
  if (kept && *kept) {
    (*kept)->calls = add_counts((*kept)->calls, calls);
    return;
  }
  struct record record = record_at(known, use->record);
  struct function_row row = function_of(&record, calls);
  struct function_row *added = snapshot_add(reading->snapshot, &functions_kind, &row);
  if (kept)
    *kept = added;
}

/* A function or an edge has a use in each copy of it, and their calls add up. */
static const char *read_use(struct reading *reading, const struct module_counts *module,
                            const struct slot_use *use, const struct row_kind *kind) {
  uint64_t one_slot[2] = {0};
  uint64_t *run = kind ? room_for_slots(reading, kind) : one_slot;
  if (!run)
    return OUT_OF_MEMORY;
  read_run(module, kind, use->slot, run);
  if (*run == INT64_MAX)
    return "the file is corrupt: it holds an impossible count";
  if (!reading->snapshot || (!kind && !*run))
    return NULL;
  char letter = module->known->names.records.begin[use->record];
  if (letter == RECORD_FUNCTION)
    add_calls(reading, module->known, use, *run);
  if (!kind && !(letter == RECORD_TIMER ? reading->has_sleepers : reading->has_edges))
    return NULL;
  struct record record = record_at(module->known, use->record);
  if (kind)
    add_slot_row(reading, kind, &record);
  else if (letter == RECORD_TIMER)
    keep_timer(reading, &record, *run);
  else
    keep_for_edges(reading, &record, module->number, *run);
  return NULL;
}

/* How many of the uses start at or before the slot. */
static size_t uses_up_to(const struct module_names *names, size_t slot) {
  size_t low = 0;
  for (size_t high = names->use_count; low < high;) {
    size_t middle = (low + high) / 2;
    if (names->uses[middle].slot <= slot)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

/* Reads the uses that hold *slot, and moves that past them. Runs of slots do not overlap. */
static const char *read_uses_of(struct reading *reading, const struct module_counts *module,
                                size_t *slot) {
  const struct module_names *names = &module->known->names;
  size_t counted = (*slot)++;
  size_t end = uses_up_to(names, counted);
  const char *problem = NULL;
  for (size_t i = end; !problem && i-- > 0 && names->uses[i].slot == names->uses[end - 1].slot;) {
    const struct slot_use *use = &names->uses[i];
    char letter = names->records.begin[use->record];
    const struct row_kind *kind = kind_of_record(letter);
    size_t run_end = use->slot + (kind ? kind->slots.count : 1);
    bool counts_calls =
        letter == RECORD_FUNCTION || letter == RECORD_EDGE || letter == RECORD_TIMER;
    if (run_end <= counted || (!kind && !counts_calls))
      continue;
    problem = read_use(reading, module, use, kind);
    *slot = run_end > *slot ? run_end : *slot;
  }
  return problem;
}

static void keep_module(struct reading *reading, const struct module_counts *module) {
  struct read_module *kept = arena_allocate(&reading->scratch, sizeof *kept);
  if (kept) {
    *kept = (struct read_module){module->number, module->known, reading->modules};
    reading->modules = kept;
  }
}

const char *read_module(struct reading *reading, const struct chunk *const *chunks, size_t count) {
  struct module_counts module = {.number = chunks[0]->module};
  const char *problem = open_module(reading, &module, chunks, count);
  if (problem)
    return problem;
  reading->has_edges |= module.known->has_edges;
  if (reading->snapshot && reading->has_edges)
    keep_module(reading, &module);
  if (reading->snapshot && !module.known->rows && !reading->reader->only_what_ran)
    problem = list_names(reading, module.known);
  for (size_t slot = 0;
       !problem && (slot = next_counted_slot(&module, slot)) < module.known->slot_count;)
    problem = read_uses_of(reading, &module, &slot);
  return problem;
}
