#include "measures.h"

const struct measure_words measure_words[MEASURE_COUNT] = {
    {"function", "Functions: calls"},   {"counter", "Counters: hits"},
    {"statistic", "Statistics: value"}, {"event", "Events: count"},
    {"scope", "Scopes: flat amount"},   {"loop", "Loops: iterations"}};

const struct table *rows_of(const struct snapshot *snapshot, enum measure measure) {
  const struct table *tables[MEASURE_COUNT] = {&snapshot->functions,  &snapshot->counters,
                                               &snapshot->statistics, &snapshot->events,
                                               &snapshot->scopes,     &snapshot->loops};
  return tables[measure];
}

static struct facts counted(const char *name, const char *symbol, const char *file, uint64_t line,
                            uint64_t calls, uint64_t amount) {
  return (struct facts){name, symbol, "", "", file, line, calls, amount, (int64_t)amount, true};
}

static struct facts function_facts(const struct function_row *row) {
  struct facts facts =
      counted(row->name, row->symbol, row->file, row->line, row->calls, row->calls);
  facts.exact = row->exact;
  return facts;
}

static struct facts counter_facts(const struct counter_row *row) {
  return counted(row->name, row->name, "", 0, row->hits, row->hits);
}

static struct facts statistic_facts(const struct statistic_row *row) {
  struct facts facts = counted(row->name, row->name, "", 0, 0, 0);
  facts.family = row->group;
  facts.amount = row->value;
  return facts;
}

static struct facts event_facts(const struct event_row *row) {
  return counted(row->name, row->name, "", 0, row->count, row->count);
}

static struct facts scope_facts(const struct scope_row *row) {
  struct facts facts = counted(row->name, row->symbol, row->file, row->line, row->calls, row->flat);
  facts.family = row->metric;
  facts.unit = row->unit;
  facts.accumulated = row->accumulated;
  return facts;
}

static struct facts loop_facts(const struct loop_row *row) {
  return counted(row->function, row->symbol, row->file, row->line, row->entries, row->iterations);
}

struct facts facts_of(enum measure measure, const void *row) {
  switch (measure) {
  case MEASURE_FUNCTIONS:
    return function_facts(row);
  case MEASURE_COUNTERS:
    return counter_facts(row);
  case MEASURE_STATISTICS:
    return statistic_facts(row);
  case MEASURE_EVENTS:
    return event_facts(row);
  case MEASURE_SCOPES:
    return scope_facts(row);
  default:
    return loop_facts(row);
  }
}
