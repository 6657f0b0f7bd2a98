/* Finds the functions that one process's edges name by their keys. */
#include "shared/base/hash.h"
#include "shared/rows/reading.h"

#include <string.h>

struct keyed {
  struct function_key key;
  struct tally *function; /* for a key with no place, the first of its namesakes */
};

struct linking {
  struct table functions;
  /* Each process is settled alone, so that it makes no difference how runs are merged. */
  struct snapshot process;
};

/* For any row that starts with a key. */
static int key_order(const void *row, const void *key) {
  return strcmp(((const struct function_key *)row)->text, key);
}

static struct keyed *find_keyed(const struct linking *linking, const char *key) {
  return table_find(&linking->functions, hash_string(0, key), key, key_order);
}

/* Returns the function that had this key before. */
static struct tally *give_key(struct linking *linking, struct tally *function,
                              struct function_key key) {
  struct keyed *known = find_keyed(linking, key.text);
  struct tally *before = known ? known->function : NULL;
  if (known)
    known->function = function;
  else
    table_add(&linking->functions, &linking->process.arena, hash_string(0, key.text),
              &(struct keyed){key, function}, sizeof *known);
  return before;
}

static struct edge_end end_of(const struct tally *function) {
  struct function_row row = function_of(&function->record, 0);
  return end_of_function(&row);
}

static bool is_counted(const struct tally *function) {
  return record_kind(&function->record) == RECORD_FUNCTION;
}

static bool is_defined(const struct tally *function) {
  return *function->record.fields[RECORD_FILE];
}

/* Any edge will do for that. */
static void ask_for_remainder(struct linking *linking, const struct tally *function) {
  snapshot_add(&linking->process, &edges_kind,
               &(struct edge_row){end_of(function), UNKNOWN_CALLER, 0, true});
}

static bool is_same_function(const struct tally *a, const struct tally *b) {
  struct edge_end ends[] = {end_of(a), end_of(b)};
  return edge_end_order(&ends[0], &ends[1]) == 0 ||
         (record_has(&a->record, RECORD_ONE_DEFINITION) &&
          record_has(&b->record, RECORD_ONE_DEFINITION));
}

/* Each file that calls a function lists it, and every edge to it goes through these. */
static void add_namesake(struct linking *linking, struct tally *function) {
  struct function_key key = function_key(function->record.fields[RECORD_SYMBOL], "", 0);
  const struct keyed *known = find_keyed(linking, key.text);
  for (struct tally *each = known ? known->function : NULL;
       each && each->module == function->module; each = each->namesake)
    if (strcmp(each->record.fields[RECORD_TAG], function->record.fields[RECORD_TAG]) == 0 &&
        is_same_function(each, function)) {
      each->calls = add_counts(each->calls, function->calls);
      return;
    }
  function->namesake = give_key(linking, function, key);
}

static void add_function(struct linking *linking, struct tally *function) {
  struct function_row row = function_of(&function->record, function->calls);
  if (is_counted(function))
    snapshot_add(&linking->process, &functions_kind, &row);
  if (function->calls && record_has(&function->record, RECORD_BY_CALLER))
    ask_for_remainder(linking, function);
  if (is_defined(function))
    give_key(linking, function, function_key(row.symbol, row.file, row.line));
  if (record_has(&function->record, RECORD_PUBLIC))
    add_namesake(linking, function);
}

/* How likely it is that a call from `module` went there. A weak definition that lost to another,
   or one that another module's took the place of, was never called. */
static int likelihood(const struct tally *function, uint32_t module) {
  bool is_near = function->module == module;
  if (!is_near && record_has(&function->record, RECORD_HIDDEN))
    return 0;
  bool may_have_run = is_counted(function) ? function->calls > 0 : is_defined(function);
  return 4 * may_have_run + 2 * is_near + is_defined(function);
}

/* Returns NULL if two are as likely. Clears `exact` if the loader may have chosen another. */
static const struct tally *choose_namesake(const struct tally *first, uint32_t module,
                                           bool *exact) {
  const struct tally *best = first;
  for (const struct tally *each = first; each; each = each->namesake)
    if (likelihood(each, module) > likelihood(best, module))
      best = each;
  for (const struct tally *each = first; each; each = each->namesake) {
    if (!likelihood(each, module) || is_same_function(each, best))
      continue;
    if (likelihood(each, module) == likelihood(best, module))
      return NULL;
    *exact &= !each->calls || record_has(&best->record, RECORD_HIDDEN);
  }
  return best;
}

static const struct tally *behind_alias(const struct linking *linking,
                                        const struct tally *function) {
  const struct keyed *target =
      is_counted(function) ? NULL : find_keyed(linking, function->record.fields[RECORD_CALLER]);
  return target ? target->function : function;
}

static void add_edge(struct linking *linking, const struct tally *edge) {
  const struct keyed *from = find_keyed(linking, edge->record.fields[RECORD_CALLER]);
  const struct keyed *to = find_keyed(linking, edge->record.fields[RECORD_NAME]);
  if (!to)
    return;
  bool exact = true;
  bool is_through_pointer = record_has(&edge->record, RECORD_BY_CALLER);
  const struct tally *callee =
      record_has(&(is_through_pointer ? edge : to->function)->record, RECORD_PUBLIC)
          ? choose_namesake(to->function, edge->module, &exact)
          : to->function;
  callee = callee ? behind_alias(linking, callee) : NULL;
  if (is_through_pointer && callee && !record_has(&callee->record, RECORD_BY_CALLER))
    return;
  if (!from || !callee) {
    for (const struct tally *each = to->function; each; each = each->namesake)
      ask_for_remainder(linking, each);
    return;
  }
  exact &= !record_has(&from->function->record, RECORD_INEXACT) &&
           !record_has(&callee->record, RECORD_INEXACT);
  snapshot_add(&linking->process, &edges_kind,
               &(struct edge_row){end_of(callee), end_of(from->function), edge->calls, exact});
}

/* The last module's come first, and within a module the last record's. */
static int tally_order(const void *left, const void *right) {
  const struct tally *a = left;
  const struct tally *b = right;
  int order = COMPARE_NUMBERS(b->module, a->module);
  return order ? order : COMPARE_NUMBERS(*b->record.fields, *a->record.fields);
}

void keep_for_edges(struct reading *reading, const struct record *record, uint32_t module,
                    uint64_t calls) {
  struct tally tally = {*record, module, .calls = calls};
  uint64_t hash = hash_bytes(module, record->fields, sizeof *record->fields);
  struct tally *kept = table_find(&reading->tallies, hash, &tally, tally_order);
  if (kept)
    kept->calls = add_counts(kept->calls, calls);
  else
    table_add(&reading->tallies, &reading->scratch, hash, &tally, sizeof tally);
}

/* Gives the calls the record that a direct call would have. Its tag says that the callee must be
   one that is counted by caller, and whether the key is that of a public symbol. */
static void keep_target(struct reading *reading, uint64_t caller, uint64_t key, uint64_t calls) {
  struct made_record {
    char tag[4];
    struct function_key callee, caller;
  } made = {{RECORD_EDGE, RECORD_BY_CALLER, key & TARGET_BY_SYMBOL ? RECORD_PUBLIC : '\0'},
            key_text(key),
            key_text(caller)};
  const struct made_record *text =
      (void *)arena_copy(&reading->scratch, (char *)&made, sizeof made);
  if (text)
    keep_for_edges(reading,
                   &(struct record){{[RECORD_TAG] = text->tag,
                                     [RECORD_NAME] = text->callee.text,
                                     [RECORD_CALLER] = text->caller.text}},
                   0, calls);
}

void read_targets(struct reading *reading, const struct chunk *targets) {
  struct span rest = payload_bytes(targets);
  for (const struct target_table *table; reading->snapshot && (table = take_target_table(&rest));)
    for (const struct target_cell *cell = table->cells; (const char *)cell < rest.begin; cell++) {
      uint64_t key = cell->key;
      uint64_t baseline = cell->baseline;
      uint64_t calls = add_counts(0, at_least_zero(cell->calls, baseline));
      if (calls && key & KEY_BITS)
        keep_target(reading, table->caller, key, calls);
    }
}

/* A function of a module's `by_key`. */
struct indexed {
  struct function_key key;
  uint32_t record; /* its offset */
  struct indexed *next;
};

static struct indexed *find_indexed(const struct known_names *known, const char *key) {
  return table_find(&known->by_key, hash_string(0, key), key, key_order);
}

/* Each file that calls a function lists it, and one of those records is enough. */
static void index_function(struct known_names *known, struct span text, struct function_key key) {
  const char *records = known->names.records.begin;
  struct indexed fresh = {key, (uint32_t)(text.begin - records), NULL};
  struct indexed *first = find_indexed(known, key.text);
  if (!first) {
    table_add(&known->by_key, known->arena, hash_string(0, key.text), &fresh, sizeof fresh);
    return;
  }
  /* An earlier record is followed by this one at least, so the comparison stays in bounds. */
  for (const struct indexed *each = first; each; each = each->next)
    if (memcmp(records + each->record, text.begin, span_length(text)) == 0)
      return;
  struct indexed *added = arena_allocate(known->arena, sizeof *added);
  if (added) {
    fresh.next = first->next;
    first->next = memcpy(added, &fresh, sizeof fresh);
  }
}

static void index_functions(struct known_names *known) {
  known->is_indexed = true;
  struct record record;
  for (struct span rest = known->names.records; record_next(&rest, &record);) {
    if (record_kind(&record) != RECORD_FUNCTION && record_kind(&record) != RECORD_UNCOUNTED)
      continue;
    struct span text = {*record.fields, rest.begin};
    struct function_row row = function_of(&record, 0);
    if (*row.file)
      index_function(known, text, function_key(row.symbol, row.file, row.line));
    if (record_has(&record, RECORD_PUBLIC))
      index_function(known, text, function_key(row.symbol, "", 0));
  }
}

/* An edge that ran may name a function that did not, or that is not counted. */
static void keep_functions_with_key(struct reading *reading, const char *key) {
  for (const struct read_module *module = reading->modules; module; module = module->next) {
    if (!module->known->is_indexed)
      index_functions(module->known);
    reading->scratch.failed |= module->known->arena->failed;
    for (const struct indexed *each = find_indexed(module->known, key); each; each = each->next) {
      struct record record = record_at(module->known, each->record);
      keep_for_edges(reading, &record, module->number, 0);
    }
  }
}

static bool is_edge(const struct tally *tally) {
  return record_kind(&tally->record) == RECORD_EDGE;
}

void read_edges(struct reading *reading) {
  struct table *tallies = &reading->tallies;
  for (size_t i = 0, ran = tallies->count; i < ran; i++) {
    const struct tally *each = tallies->rows[i];
    if (is_edge(each)) {
      keep_functions_with_key(reading, each->record.fields[RECORD_CALLER]);
      keep_functions_with_key(reading, each->record.fields[RECORD_NAME]);
    }
  }
  sort_rows(tallies->rows, tallies->count, tally_order);
  struct linking linking = {0};
  for (size_t i = 0; i < tallies->count; i++)
    if (!is_edge(tallies->rows[i]))
      add_function(&linking, tallies->rows[i]);
  for (size_t i = 0; i < tallies->count; i++)
    if (is_edge(tallies->rows[i]))
      add_edge(&linking, tallies->rows[i]);
  snapshot_finish(&linking.process);
  for (size_t i = 0; i < linking.process.edges.count; i++)
    snapshot_add(reading->snapshot, &edges_kind, linking.process.edges.rows[i]);
  reading->scratch.failed |= linking.process.arena.failed;
  snapshot_free(&linking.process);
}
