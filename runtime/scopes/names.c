/* Gives metrics and scopes their numbers, and puts their names in the ledger. */
#include "scopes/scopes.h"
#include "scopes/tree.h"

#include <string.h>

struct scope_name {
  struct index_item item;
  uint32_t number;
};

struct scopes *scopes;

static void name_in_ledger(enum entry_kind kind, uint64_t number, uint64_t detail,
                           const char *const *strings, size_t string_count) {
  struct entry *entry = ledger_add(kind, NAMED_VALUE_COUNT, strings, string_count);
  entry->values[NAMED_DETAIL] = detail;
  entry->values[NAMED_NUMBER] = number;
}

void metric_add(struct instr_metric *metric, const char *unit) {
  metric->name = ARENA_JOIN(permanent_arena(), metric->name);
  const char *strings[] = {[METRIC_NAME] = metric->name, [METRIC_UNIT] = unit};
  name_in_ledger(ENTRY_METRIC, metric->index + 1, 0, strings, METRIC_STRING_COUNT);
  scopes->metrics[metric->index] = metric;
}

void scope_note_sleep(uint32_t scope, const struct clock *clock) {
  name_in_ledger(ENTRY_SLEEPER, scope, kind_of_clock(clock), NULL, 0);
}

EXPORTED struct instr_metric *instr_metric_define(const char *name, const char *unit,
                                                  instr_metric_read *read, instr_scope_hook *hook,
                                                  void *data) {
  runtime_enter();
  _Atomic(struct instr_metric *) *metrics = scopes->metrics;
  uint32_t index = FIRST_USER_METRIC;
  while (name && index < MOST_METRICS && metrics[index] && strcmp(metrics[index]->name, name) != 0)
    index++;
  const char *problem = !name || !read ? "it needs a name and a read function"
                        : !strcmp(name, "time") || !strcmp(name, "memory") ? "that name is built in"
                        : index == MOST_METRICS                            ? "there are 30 already"
                                                                           : NULL;
  struct instr_metric *metric = NULL;
  if (problem) {
    WARN("cannot define the metric '", name ? name : "", "': ", problem);
  } else {
    if (!(metric = metrics[index])) {
      metric = permanent_allocate(sizeof *metric);
      *metric = (struct instr_metric){.index = index, .name = name};
      metric_add(metric, unit ? unit : "");
    }
    metric->read = read;
    metric->hook = hook;
    metric->data = data;
  }
  runtime_leave();
  return metric;
}

static struct scope_name *add_scope(const char *key, const char *const *strings, unsigned line) {
  struct scope_name *scope = index_make_item(key, sizeof *scope);
  size_t number = ++scopes->last_number;
  if (number >= scopes->capacity) {
    const char **larger = permanent_allocate(2 * number * sizeof *larger);
    scopes->names_by_number = scopes->capacity ? memcpy(larger, scopes->names_by_number,
                                                        scopes->capacity * sizeof *larger)
                                               : larger;
    scopes->capacity = 2 * number;
  }
  scopes->names_by_number[number] = ARENA_JOIN(permanent_arena(), strings[SCOPE_NAME]);
  scope->number = (uint32_t)number;
  name_in_ledger(ENTRY_SCOPE, number, line, strings, SCOPE_STRING_COUNT);
  index_add(&scopes->names, &scope->item);
  return scope;
}

/* Every copy of an inline function must get the same number, or re-entry through
   another copy would count twice. */
uint32_t scope_number(const char *name, const char *symbol, const char *file, unsigned line) {
  struct scope_name *scope = !*file ? index_find(&scopes->names, symbol) : NULL;
  if (scope)
    return scope->number;
  char buffer[16];
  struct sink digits = sink_into(buffer, sizeof buffer);
  sink_unsigned(&digits, line);
  struct arena scratch = {0};
  const char *key =
      *file ? ARENA_JOIN(&scratch, symbol, "\n", file, "\n", sink_string(&digits)) : symbol;
  runtime_enter();
  scope = index_find(&scopes->names, key);
  if (!scope)
    scope = add_scope(
        key, (const char *[]){[SCOPE_NAME] = name, [SCOPE_SYMBOL] = symbol, [SCOPE_FILE] = file},
        line);
  runtime_leave();
  arena_free(&scratch);
  return scope->number;
}
