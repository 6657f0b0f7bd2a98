#include "core/counters.h"

#include "core/message.h"
#include "core/process.h"

#include <string.h>

static void rules_changed(void) { process->gates.stale = process->gates.rules_changed = true; }

static struct counter *find_or_add_counter(const struct pattern *name) {
  struct counter *previous = NULL;
  struct counter *next = process->rules.counters;
  for (; next && strcmp(next->name.text, name->text) < 0; next = next->next)
    previous = next;
  if (next && strcmp(next->name.text, name->text) == 0)
    return next;
  struct counter *counter = process_allocate(sizeof *counter);
  counter->name = *name;
  counter->next = next;
  if (previous)
    previous->next = counter;
  else
    process->rules.counters = counter;
  rules_changed();
  return counter;
}

static const struct counter_term *newest_term(const struct counter *counter) {
  return counter->next_term ? counter->next_term : counter->term;
}

static void set_spec(struct counter *counter, const struct counter_spec *spec, enum origin origin) {
  const struct counter_term *old = newest_term(counter);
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
    counter->next_term = process_allocate(sizeof *counter->next_term);
    counter->next_term->spec = *spec;
    process->gates.stale = true;
  }
}

bool counters_add(struct span text, enum origin origin, struct parse_error *error) {
  struct counter_spec spec;
  if (!counter_spec_parse(&spec, text, &process->arena, error))
    return false;
  set_spec(find_or_add_counter(&spec.name), &spec, origin);
  return true;
}

static void add_return(const struct return_spec *spec, enum origin origin) {
  struct return_rule *rule = process_allocate(sizeof *rule);
  *rule = (struct return_rule){.next = process->rules.returns, .spec = *spec, .origin = origin};
  process->rules.returns = rule;
  rules_changed();
}

bool counters_add_compiled_return(struct span text, struct parse_error *error) {
  struct return_spec spec;
  /* Every file of a build usually brings the same ones. */
  for (struct return_rule *rule = process->rules.returns; rule; rule = rule->next)
    if (span_is(text, rule->spec.text))
      return true;
  if (!return_spec_parse(&spec, text, &process->arena, error))
    return false;
  add_return(&spec, ORIGIN_COMPILED);
  return true;
}

static void add_action(const struct counter_spec *hits, bool stops) {
  static const struct hit_range every_hit = {0, HIT_UNLIMITED};
  struct counter *counter = find_or_add_counter(&hits->name);
  if (!newest_term(counter)) {
    struct hit_range *range = process_allocate(sizeof *range);
    *range = every_hit;
    const char *text = ARENA_JOIN(&process->arena, hits->name.text, ":0:-1");
    set_spec(counter,
             &(struct counter_spec){
                 .name = hits->name, .text = text, .count = -1, .ranges = range, .range_count = 1},
             ORIGIN_IMPLIED);
  }
  struct hit_action *action = process_allocate(sizeof *action);
  *action = (struct hit_action){counter->actions, *hits, stops};
  counter->actions = action;
}

void gates_update(void) {
  for (struct waiting_rule *rule = process->rules.waiting; rule; rule = rule->next)
    if (rule->variable == VARIABLE_COUNTER)
      set_spec(find_or_add_counter(&rule->hits.name), &rule->hits, ORIGIN_ENVIRONMENT);
    else if (rule->variable == VARIABLE_RETURN)
      add_return(&rule->result, ORIGIN_ENVIRONMENT);
    else
      add_action(&rule->hits, rule->variable == VARIABLE_BREAK);
  process->rules.waiting = NULL;
  store_open();
  gates_refresh();
}

void counters_open_terms(void) {
  for (struct counter *counter = process->rules.counters; counter; counter = counter->next) {
    struct counter_term *term = counter->next_term;
    /* An implied spec may yet give way to a compiled one, and leave an empty row. */
    if (!term || (counter->origin == ORIGIN_IMPLIED && !counter->matched))
      continue;
    const char *strings[] = {[COUNTER_NAME] = counter->name.text, [COUNTER_SPEC] = term->spec.text};
    term->tally = ledger_add(ENTRY_COUNTER, COUNTER_VALUE_COUNT, strings, COUNTER_STRING_COUNT);
    term->tally->values[COUNTER_FIRST_HIT] = (uint64_t)counter->next_hit;
    counter->term = term;
    counter->next_term = NULL;
  }
}
