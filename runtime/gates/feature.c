/* What the gates do as the process starts, loads a module, forks, resets and ends. */
#include "gates/gates.h"
#include "shared/spec/near_names.h"

#include <string.h>

static void join(bool is_first) {
  if (!is_first)
    return;
  ignore_program_calls();
  read_gate_variables();
  notice_program_calls();
}

static void add_module(struct module *module) {
  const struct abi_module *abi = module->abi;
  struct module_gates *own = module->feature_data[GATES_FEATURE];
  size_t count = span_length(section_of(&abi->gates)) / sizeof(struct abi_gate);
  if (!own) {
    own = permanent_allocate(sizeof *own + count * sizeof *own->gates);
    own->has_unread_settings = true;
    own->count = count;
    __atomic_store_n(&module->feature_data[GATES_FEATURE], own, __ATOMIC_RELEASE);
  }
  struct abi_gate *in_module = follow(&abi->gates.start);
  for (size_t i = 0; i < own->count; i++) {
    own->gates[i].record = lasting_record(module, &in_module[i].record);
    own->gates[i].abi = &in_module[i];
  }
  own->is_new = process->unsettled = true;
}

static void repair(void) {
  gates->gated_symbols = (struct table){0};
  gates->draft_capacity = 0;
  gates->rules_changed = process->unsettled = true;
}

static void before_fork(void) {
  if (gates->tracer)
    tracer_before_fork(gates->tracer);
}

static void start_child(void) {
  if (gates->tracer)
    tracer_start_child(gates->tracer);
  for (struct counter *counter = gates->counters; counter; counter = counter->next) {
    if (counter->config)
      counter->config->tally->values[COUNTER_FIRST_HIT] = (uint64_t)counter->next_hit;
    sequences_start_child(counter);
  }
}

static void reset_tally(struct entry *entry) {
  if (entry->kind != ENTRY_COUNTER)
    return;
  uint64_t hits = atomic_exchange(&entry->values[COUNTER_EXECUTED], 0);
  hits += atomic_exchange(&entry->values[COUNTER_SKIPPED], 0);
  entry->values[COUNTER_FIRST_HIT] += hits;
}

static void reset(void) {
  runtime_enter();
  ledger_for_each(reset_tally);
  runtime_leave();
}

static void try_name(struct near_names *near, const struct pattern *name, const char *other) {
  near_names_add(near, other, name_distance(name, other));
}

/* A function that counter= was meant for has no gate, so the plugin has noted its name. */
static void try_noted_names(struct near_names *near, const struct pattern *name,
                            const struct module *module) {
  struct span rest = module->names.records;
  for (struct record record; record_next(&rest, &record);)
    if (record_kind(&record) == RECORD_NEAR_NAME &&
        strcmp(record.fields[RECORD_NAME], name->text) == 0)
      try_name(near, name, record.fields[RECORD_SYMBOL]);
}

/* Returns the end of a message, in `text`. */
static const char *offer_near_gates(struct sink text, const struct pattern *name) {
  struct near_names near = {0};
  ignore_program_calls();
  for (const struct module *module = process->modules; module; module = module->next) {
    const struct module_gates *own = module->feature_data[GATES_FEATURE];
    for (size_t i = 0; own && i < own->count; i++)
      try_name(&near, name, own->gates[i].record.fields[RECORD_NAME]);
    try_noted_names(&near, name, module);
  }
  for (const struct index_item *item = gates->source_gates.newest; item; item = item->older)
    try_name(&near, name, ((const struct source_gate *)item)->gate.record.fields[RECORD_NAME]);
  notice_program_calls();
  write_near_names(&text, &near);
  return sink_string(&text);
}

enum { OFFER_SIZE = 400 };

static void warn_of_counter(const struct pattern *name) {
  char offer[OFFER_SIZE];
  const char *advice = advice_on_unmatched(name);
  WARN("counter '", name->text, "' matches no gate in ", process->program, "; ",
       advice ? advice
              : "check the name, and that it was compiled with counter=, gate= or gate-calls=",
       advice ? "" : offer_near_gates(sink_into(offer, sizeof offer), name));
}

static void warn_of_return_value(const struct return_spec *spec) {
  char offer[OFFER_SIZE];
  const char *advice = advice_on_unmatched(&spec->name);
  WARN("return value ", spec->text, " matches no gate in ", process->program, advice ? "; " : "",
       advice ? advice : offer_near_gates(sink_into(offer, sizeof offer), &spec->name));
}

static void warn_of_unmatched_rules(void) {
  if (process->forked)
    return;
  for (struct counter *counter = gates->counters; counter; counter = counter->next) {
    if (!counter->matched && counter->origin != ORIGIN_PROGRAM)
      warn_of_counter(&counter->name);
    if (counter->key && counter->next_hit && !counter->has_met_key)
      WARN("no hit of counter '", counter->name.text, "' had a context called '", counter->key,
           "' in ", process->program);
    counter->matched = true;
    counter->has_met_key = true;
  }
  for (struct return_rule *rule = gates->returns; rule; rule = rule->next) {
    if (rule->tried && !rule->matched)
      warn_of_return_value(&rule->spec);
    rule->matched = true;
  }
}

static void finish(void) {
  if (gates->tracer)
    tracer_set_flags(gates->tracer, PROCESS_EXITED);
  warn_of_unmatched_rules();
}

FEATURE(GATES_FEATURE, gates, .join = join, .add_module = add_module, .settle = bind_gates,
        .repair = repair, .before_fork = before_fork, .start_child = start_child, .finish = finish,
        .reset = reset);
