/* Gives metrics and scopes their numbers, and puts their names in the ledger. */
#include "core/message.h"
#include "core/process.h"
#include "core/scopes.h"

#include <string.h>

struct scope_name {
  struct index_item item;
  uint32_t number;
};

static struct scopes *scopes_of_process(void) {
  if (!process->scopes) {
    struct scopes *scopes = process_allocate(sizeof *scopes);
    scopes->pid = process->pid;
    process->scopes = scopes;
    /* From here on, a guest's ledger stays out of its host's file. */
    if (store_is_guest(&process->store) && process->ledger.newest)
      process->ledger.used = process->ledger.newest->payload_size;
  }
  return process->scopes;
}

static void name_in_ledger(enum entry_kind kind, uint64_t number, uint64_t detail,
                           const char *const *strings, size_t string_count) {
  struct entry *entry = ledger_add(kind, NAMED_VALUE_COUNT, strings, string_count);
  entry->values[NAMED_DETAIL] = detail;
  entry->values[NAMED_NUMBER] = number;
}

static struct instr_metric *add_metric(uint32_t index, const char *name, const char *unit) {
  struct instr_metric *metric = process_allocate(sizeof *metric);
  metric->index = index;
  metric->name = ARENA_JOIN(&process->arena, name);
  uint64_t cost = 0;
  if (index == METRIC_TIME) {
    ignore_program_calls();
    clock_start(&metric->clock);
    cost = measure_scope_cost(metric);
    notice_program_calls();
  }
  const char *strings[] = {[METRIC_NAME] = name, [METRIC_UNIT] = unit};
  name_in_ledger(ENTRY_METRIC, index + 1, cost, strings, METRIC_STRING_COUNT);
  scopes_of_process()->metrics[index] = metric;
  return metric;
}

struct instr_metric *built_in_metric(uint32_t index) {
  runtime_start();
  struct scopes *scopes = process->scopes;
  if (scopes && scopes->metrics[index])
    return scopes->metrics[index];
  runtime_enter();
  struct instr_metric *metric = scopes_of_process()->metrics[index];
  if (!metric)
    metric = index == METRIC_TIME ? add_metric(index, "time", "ns")
                                  : add_metric(index, "memory", "bytes");
  runtime_leave();
  return metric;
}

EXPORTED struct instr_metric *instr_time_metric(void) { return built_in_metric(METRIC_TIME); }
EXPORTED struct instr_metric *instr_memory_metric(void) { return built_in_metric(METRIC_MEMORY); }

EXPORTED struct instr_metric *instr_metric_define(const char *name, const char *unit,
                                                  instr_metric_read *read, instr_scope_hook *hook,
                                                  void *data) {
  runtime_enter();
  _Atomic(struct instr_metric *) *metrics = scopes_of_process()->metrics;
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
    metric = metrics[index] ? metrics[index] : add_metric(index, name, unit ? unit : "");
    metric->read = read;
    metric->hook = hook;
    metric->data = data;
  }
  runtime_leave();
  return metric;
}

static struct scope_name *add_scope(const char *key, const char *const *strings, unsigned line) {
  struct scopes *scopes = scopes_of_process();
  struct scope_name *scope = index_make_item(key, sizeof *scope);
  size_t number = scopes->names.count + 1;
  const char **names = scopes->names_by_number;
  if ((number & (number - 1)) == 0) {
    const char **larger = process_allocate(2 * number * sizeof *names);
    names = names ? memcpy(larger, names, number * sizeof *names) : larger;
  }
  names[number] = ARENA_JOIN(&process->arena, strings[SCOPE_NAME]);
  scopes->names_by_number = names;
  scope->number = (uint32_t)number;
  name_in_ledger(ENTRY_SCOPE, number, line, strings, SCOPE_STRING_COUNT);
  index_add(&scopes->names, &scope->item);
  return scope;
}

/* Every copy of an inline function must get the same number, or re-entry through
   another copy would count twice. */
uint32_t scope_number(const char *name, const char *symbol, const char *file, unsigned line) {
  struct scope_name *scope = !*file ? index_find(&process->scopes->names, symbol) : NULL;
  if (scope)
    return scope->number;
  char buffer[16];
  struct sink digits = sink_into(buffer, sizeof buffer);
  sink_unsigned(&digits, line);
  struct arena scratch = {0};
  const char *key =
      *file ? ARENA_JOIN(&scratch, symbol, "\n", file, "\n", sink_string(&digits)) : symbol;
  runtime_enter();
  scope = index_find(&process->scopes->names, key);
  if (!scope)
    scope = add_scope(
        key, (const char *[]){[SCOPE_NAME] = name, [SCOPE_SYMBOL] = symbol, [SCOPE_FILE] = file},
        line);
  runtime_leave();
  arena_free(&scratch);
  return scope->number;
}
