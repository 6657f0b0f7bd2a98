/* Works out which counters and return value each gate obeys. */
#include "shared/base/hash.h"
#include "gates/gates.h"

#include <string.h>

static size_t binding_size(size_t counter_count) {
  return sizeof(struct binding) + counter_count * sizeof(struct counter *);
}

/* A counter from the environment takes the gate from those in the program. */
static void choose_counters(struct binding *draft) {
  size_t matches = 0;
  bool steered = false;
  for (struct counter *counter = gates->counters; counter; counter = counter->next)
    if (pattern_matches_record(&counter->name, &draft->gate->record)) {
      draft->counters[matches++] = counter;
      counter->matched = true;
      steered |= counter->origin == ORIGIN_ENVIRONMENT;
    }
  for (size_t i = 0; i < matches; i++) {
    enum origin origin = draft->counters[i]->origin;
    if (!steered || origin == ORIGIN_ENVIRONMENT || origin == ORIGIN_IMPLIED)
      draft->counters[draft->counter_count++] = draft->counters[i];
  }
}

static const char *misfit_of(const struct return_rule *rule, const struct gate *gate) {
  return return_spec_misfit(&rule->spec, record_has(&gate->record, RECORD_RETURNS_INTEGER),
                            record_has(&gate->record, RECORD_RETURNS_REAL),
                            signature_of(gate->abi));
}

/* Zero in a parameter's place would crash the program, and mislead a search. A wildcard passes over
   the functions that it does not suit. */
static bool has_argument_for(struct return_rule *rule, const struct gate *gate) {
  const char *misfit = rule->spec.argument ? misfit_of(rule, gate) : NULL;
  bool is_exact = rule->spec.name.kind == PATTERN_EXACT;
  bool is_fatal = misfit && is_exact && rule->origin == ORIGIN_ENVIRONMENT;
  if (is_fatal)
    stderr_insist();
  if (misfit && !rule->misfit_reported &&
      (is_exact || *signature_of(gate->abi) == ABI_HAS_RESULT)) {
    WARN("return value ", rule->spec.text, " does not suit ", gate->record.fields[RECORD_NAME],
         ": ", misfit);
    rule->misfit_reported = true;
  }
  if (is_fatal)
    stop_program();
  return !misfit;
}

static const struct return_rule *choose_result(const struct gate *gate) {
  const struct record *record = &gate->record;
  struct return_rule *best = NULL;
  for (struct return_rule *rule = gates->returns; rule; rule = rule->next) {
    bool matches = pattern_matches_record(&rule->spec.name, record) &&
                   (rule->origin != ORIGIN_IMPLIED || record_has(record, RECORD_AT_CALL));
    rule->tried = true;
    rule->matched |= matches;
    if (matches && (!best || rule->origin > best->origin) && has_argument_for(rule, gate))
      best = rule;
  }
  if (!best || best->spec.name.kind != PATTERN_EXACT || best->misfit_reported)
    return best;
  const char *misfit = misfit_of(best, gate);
  if (best->spec.throws && !record_has(record, RECORD_THROWS) && best->origin == ORIGIN_ENVIRONMENT)
    misfit = "it was not compiled with return=NAME:throw";
  bool must_throw = !best->spec.throws && record_has(record, RECORD_ONLY_THROWS);
  if (misfit || must_throw) {
    WARN("return value ", best->spec.text, " does not suit ", record->fields[RECORD_NAME], ": ",
         must_throw ? "it can only throw" : misfit, must_throw ? "" : "; using zero");
    best->misfit_reported = true;
  }
  return best;
}

/* Under a sweep, a call fails as libc's does. That is also so if the user has only chosen another
   errno for it, and not if the value means something else, as the end of a file does. */
static const struct call_failure *choose_failure(const struct binding *draft) {
  const struct return_rule *chosen = draft->result;
  for (const struct return_rule *rule = gates->returns; chosen && rule; rule = rule->next)
    if (rule->origin == ORIGIN_IMPLIED && record_has(&draft->gate->record, RECORD_AT_CALL) &&
        pattern_matches_record(&rule->spec.name, &draft->gate->record) &&
        (rule->spec.sets_errno
             ? chosen->spec.sets_errno && chosen->spec.integer == rule->spec.integer
             : chosen->spec.integer != 0)) {
      const struct call_failure *failure = failure_of_call(rule->spec.name.text);
      return failure && failure->subject != ON_NOTHING ? failure : NULL;
    }
  return NULL;
}

/* A function that has a gate inside it. */
struct gated_symbol {
  const char *symbol;
  const struct module *owner; /* NULL if any module can call it */
};

static int gated_symbol_order(const void *left, const void *right) {
  const struct gated_symbol *a = left;
  const struct gated_symbol *b = right;
  int order = COMPARE_NUMBERS((uintptr_t)a->owner, (uintptr_t)b->owner);
  return order ? order : strcmp(a->symbol, b->symbol);
}

static bool is_gated(const char *symbol, const struct module *owner) {
  return table_find(&gates->gated_symbols, hash_string(0, symbol),
                    &(struct gated_symbol){symbol, owner}, gated_symbol_order);
}

/* A call that is gated inside the callee must not be numbered at the call too,
   as with counter=malloc in a program that has its own malloc. */
static bool is_second_gate(const struct record *record, const struct module *module) {
  const char *symbol = record->fields[RECORD_SYMBOL];
  if (record_has(record, RECORD_AT_CALL))
    return is_gated(symbol, NULL) || is_gated(symbol, module);
  struct gated_symbol entry = {symbol, record_has(record, RECORD_HIDDEN) ? module : NULL};
  if (record_has(record, RECORD_PUBLIC) && !is_gated(symbol, entry.owner))
    required(table_add(&gates->gated_symbols, permanent_arena(), hash_string(0, symbol), &entry,
                       sizeof entry));
  return false;
}

static uint64_t state_for(struct gate *gate, const struct module *module) {
  struct binding *draft = gates->draft;
  if (!gates->counters && !gates->takes_census)
    return ABI_GATE_DORMANT;
  *draft = (struct binding){.gate = gate};
  choose_counters(draft);
  draft->result = choose_result(gate);
  if ((!draft->counter_count && !gates->takes_census) || is_second_gate(&gate->record, module))
    return ABI_GATE_DORMANT;
  draft->failure = choose_failure(draft);
  size_t size = binding_size(draft->counter_count);
  if (!gate->binding || gate->binding->counter_count != draft->counter_count ||
      memcmp(gate->binding, draft, size) != 0)
    gate->binding = memcpy(permanent_allocate(size), draft, size);
  gate->abi->integer = draft->result ? draft->result->spec.integer : 0;
  if (draft->result && draft->result->spec.throws && record_has(&gate->record, RECORD_THROWS))
    gate->abi->integer = ABI_GATE_THROW;
  gate->abi->real = draft->result ? draft->result->spec.real : 0;
  gate->abi->argument = draft->result ? (uint64_t)draft->result->spec.argument : 0;
  /* Another thread may reach the gate as soon as it is armed. */
  for (size_t i = 0; i < draft->counter_count; i++)
    if (!draft->counters[i]->config)
      counters_apply_configs();
  return (uintptr_t)gate->binding;
}

/* A gate in source has no module. */
static void bind_gate(struct gate *gate, const struct module *module) {
  __atomic_store_n(&gate->abi->state, state_for(gate, module), __ATOMIC_RELEASE);
}

static void bind_module_gates(bool at_calls, bool old_ones_too) {
  for (struct module *module = process->present_modules; module; module = module->next_present) {
    struct module_gates *own = module->feature_data[GATES_FEATURE];
    if (module->closed || !(own->is_new || old_ones_too))
      continue;
    for (size_t i = 0; i < own->count; i++)
      if (record_has(&own->gates[i].record, RECORD_AT_CALL) == at_calls)
        bind_gate(&own->gates[i], module);
    own->is_new &= !at_calls;
  }
}

static void bind_source_gates(bool old_ones_too) {
  const struct index_item *end = old_ones_too ? NULL : gates->newest_bound;
  gates->newest_bound = gates->source_gates.newest;
  for (struct index_item *item = gates->newest_bound; item != end; item = item->older)
    bind_gate(&((struct source_gate *)item)->gate, NULL);
}

/* The plugin has checked these, with the same parsers. */
static void read_compiled_settings(struct module *module) {
  struct module_gates *own = module->feature_data[GATES_FEATURE];
  if (!own->has_unread_settings)
    return;
  own->has_unread_settings = false;
  struct span settings = section_of(&module->abi->settings);
  struct parse_error error;
  for (const int32_t *each = (const void *)settings.begin; each != (const void *)settings.end;
       each++) {
    struct record record = lasting_record(module, each);
    if (record_kind(&record) == RECORD_COUNTER)
      counters_add(span_of(record.fields[RECORD_NAME]), ORIGIN_COMPILED, NULL, &error);
    else if (record_kind(&record) == RECORD_RETURN)
      counters_add_return(span_of(record.fields[RECORD_NAME]), ORIGIN_COMPILED, &error);
  }
}

void bind_gates(void) {
  ignore_program_calls();
  for (struct module *module = process->present_modules; module; module = module->next_present)
    read_compiled_settings(module);
  bool rules_changed = gates->rules_changed;
  gates->rules_changed = false;
  counters_apply_configs();
  if (gates->counter_count >= gates->draft_capacity) {
    gates->draft = permanent_allocate(binding_size(2 * gates->counter_count + 1));
    gates->draft_capacity = 2 * gates->counter_count + 1;
  }
  size_t gated_symbols = gates->gated_symbols.count;
  bind_module_gates(false, rules_changed);
  bind_module_gates(true, rules_changed || gates->gated_symbols.count != gated_symbols);
  bind_source_gates(rules_changed);
  notice_program_calls();
}
