/* The debug counters and return values that the process has been given. */
#include "gates/gates.h"

#include <string.h>

struct gates *gates;

static void rules_changed(void) { process->unsettled = gates->rules_changed = true; }

static struct counter *find_or_add_counter(const struct pattern *name) {
  struct counter *previous = NULL;
  struct counter *next = gates->counters;
  for (; next && strcmp(next->name.text, name->text) < 0; next = next->next)
    previous = next;
  if (next && strcmp(next->name.text, name->text) == 0)
    return next;
  struct counter *counter = permanent_allocate(sizeof *counter);
  counter->name = *name;
  counter->next = next;
  gates->counter_count++;
  atomic_signal_fence(memory_order_seq_cst);
  if (previous)
    previous->next = counter;
  else
    gates->counters = counter;
  rules_changed();
  return counter;
}

static const struct counter_config *newest_config(const struct counter *counter) {
  return counter->next_config ? counter->next_config : counter->config;
}

static void set_spec(struct counter *counter, const struct counter_spec *spec, enum origin origin) {
  const struct counter_config *old = newest_config(counter);
  if (old && origin < counter->origin)
    return;
  bool differs = !old || strcmp(old->spec.text, spec->text) != 0;
  if (old && differs && origin == ORIGIN_COMPILED && counter->origin == ORIGIN_COMPILED) {
    WARN("counter ", old->spec.text, " is also compiled in as ", spec->text,
         "; using the first (rebuild, or choose with INSTR_COUNTER)");
    return;
  }
  if (origin != counter->origin)
    rules_changed();
  counter->origin = origin;
  if (differs) {
    struct counter_config *config = permanent_allocate(sizeof *config);
    config->spec = *spec;
    __atomic_store_n(&counter->next_config, config, __ATOMIC_RELEASE);
    process->unsettled = true;
  }
}

static struct tracer *own_tracer(void) {
  if (!gates->tracer)
    tracer_start(gates->tracer = permanent_allocate(sizeof *gates->tracer), 0, false);
  return gates->tracer;
}

/* Gives the rule's counter any key that the rule names. */
static struct counter *counter_for(struct hit_rule *rule, struct span text,
                                   struct parse_error *error) {
  struct counter *counter = find_or_add_counter(&rule->hits.name);
  const struct counter_scope *scope = &rule->hits.scope;
  if (scope->key && counter->key && strcmp(scope->key, counter->key) != 0) {
    parse_fail(error, text.begin, "this counter has another key already");
    return NULL;
  }
  counter->key = scope->key ? scope->key : counter->key;
  process->keeps_contexts |= scope->key != NULL;
  rule->processes = EVERY_PROCESS;
  if (scope->process && !tracer_select(own_tracer(), scope->process, &rule->processes)) {
    parse_fail(error, text.begin,
               "it names no process; use the whole line that bisect or sweep printed");
    return NULL;
  }
  return counter;
}

/* The config is that of the last item, so that the report has a row for it. */
bool counters_add(struct span text, enum origin origin, const char *selector,
                  struct parse_error *error) {
  struct hit_rule rule = {0};
  if (!counter_spec_parse(&rule.hits, text, permanent_arena(), error))
    return false;
  rule.hits.scope.process = rule.hits.scope.process ? rule.hits.scope.process : selector;
  bool narrows = is_narrowed(&rule.hits.scope);
  if (narrows && origin != ORIGIN_ENVIRONMENT)
    return parse_fail(error, text.begin, "only INSTR_COUNTER can name a key or a process");
  struct counter *counter = counter_for(&rule, text, error);
  if (!counter)
    return false;
  if (narrows && !counter->is_narrowed)
    counter->unnarrowed = newest_config(counter) ? &newest_config(counter)->spec : NULL;
  if (origin == ORIGIN_ENVIRONMENT) {
    counter->is_narrowed = narrows;
    rule.next = counter->narrowed;
    /* Bisect gives a rule for each program of a trial, and every hit would walk past them all. */
    if (!narrows)
      counter->narrowed = NULL;
    else if (rule.processes.has_family)
      counter->narrowed = memcpy(permanent_allocate(sizeof rule), &rule, sizeof rule);
  }
  set_spec(counter, &rule.hits, origin);
  return true;
}

bool counters_trace(struct span name, struct parse_error *error) {
  struct pattern pattern;
  if (!pattern_parse(&pattern, name, permanent_arena(), error))
    return false;
  for (struct counter *counter = gates->counters; counter; counter = counter->next)
    if (strcmp(counter->name.text, pattern.text) == 0)
      gates->traced = counter;
  tracer_set_flags(own_tracer(), PROCESS_NUMBERS_HITS);
  gates->takes_census = gates->tracer->journal && gates->tracer->journal->survey.takes_census;
  return true;
}

bool counters_add_return(struct span text, enum origin origin, struct parse_error *error) {
  /* Every file of a build usually brings the same ones. */
  for (struct return_rule *rule = gates->returns; rule; rule = rule->next)
    if (origin == ORIGIN_COMPILED && span_is(text, rule->spec.text))
      return true;
  struct return_rule *rule = permanent_allocate(sizeof *rule);
  *rule = (struct return_rule){
      .next = gates->returns, .origin = origin, .matched = origin == ORIGIN_IMPLIED};
  if (!return_spec_parse(&rule->spec, text, permanent_arena(), error))
    return false;
  gates->returns = rule;
  rules_changed();
  return true;
}

bool counters_add_action(struct span text, bool stops, const char *selector,
                         struct parse_error *error) {
  struct hit_rule *action = permanent_allocate(sizeof *action);
  struct counter_spec *hits = &action->hits;
  if (!(stops ? hit_spec_parse : counter_spec_parse)(hits, text, permanent_arena(), error))
    return false;
  hits->scope.process = hits->scope.process ? hits->scope.process : selector;
  static const struct hit_range every_hit = {0, HIT_UNLIMITED};
  struct counter *counter = counter_for(action, text, error);
  if (!counter)
    return false;
  if (!newest_config(counter)) {
    struct hit_range *range = permanent_allocate(sizeof *range);
    *range = every_hit;
    const char *text = ARENA_JOIN(permanent_arena(), hits->name.text, ":0:-1");
    set_spec(counter,
             &(struct counter_spec){
                 .name = hits->name, .text = text, .count = -1, .ranges = range, .range_count = 1},
             ORIGIN_IMPLIED);
  }
  action->stops = stops;
  action->next = counter->actions;
  counter->actions = action;
  return true;
}

void counters_apply_configs(void) {
  for (struct counter *counter = gates->counters; counter; counter = counter->next) {
    struct counter_config *config = counter->next_config;
    /* An implied spec may yet give way to a compiled one, and leave an empty row. */
    if (!config || (counter->origin == ORIGIN_IMPLIED && !counter->matched))
      continue;
    const char *strings[] = {
        [COUNTER_NAME] = counter->name.text, [COUNTER_SPEC] = config->spec.text};
    config->tally = ledger_add(ENTRY_COUNTER, COUNTER_VALUE_COUNT, strings, COUNTER_STRING_COUNT);
    config->tally->values[COUNTER_FIRST_HIT] = (uint64_t)counter->next_hit;
    counter->config = config;
    counter->next_config = NULL;
  }
}
