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

static int key_order(const void *row, const void *key) {
  return strcmp(((const struct keyed *)row)->key.text, key);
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

static void add_edge(struct linking *linking, const struct tally *edge) {
  const struct keyed *from = find_keyed(linking, edge->record.fields[RECORD_CALLER]);
  const struct keyed *to = find_keyed(linking, edge->record.fields[RECORD_NAME]);
  if (!to)
    return;
  bool exact = true;
  const struct tally *callee = record_has(&to->function->record, RECORD_PUBLIC)
                                   ? choose_namesake(to->function, edge->module, &exact)
                                   : to->function;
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

void read_edges(struct reading *reading) {
  struct linking linking = {0};
  for (struct tally *each = reading->tallies; each; each = each->next)
    if (record_kind(&each->record) != RECORD_EDGE)
      add_function(&linking, each);
  for (const struct tally *each = reading->tallies; each; each = each->next)
    if (record_kind(&each->record) == RECORD_EDGE && each->calls)
      add_edge(&linking, each);
  snapshot_finish(&linking.process);
  for (size_t i = 0; i < linking.process.edges.count; i++)
    snapshot_add(reading->snapshot, &edges_kind, linking.process.edges.rows[i]);
  reading->scratch.failed |= linking.process.arena.failed;
  snapshot_free(&linking.process);
}
