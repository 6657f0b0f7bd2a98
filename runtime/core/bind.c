/* Works out which counters and return value each gate obeys. */
#include "common/hash.h"
#include "core/message.h"
#include "core/process.h"

#include <string.h>

struct counter_matcher {
  struct counter *counter;
  struct matcher matcher;
};

struct return_matcher {
  struct return_rule *rule;
  struct matcher matcher;
};

struct binder {
  struct arena scratch;
  struct counter_matcher *counters;
  size_t counter_count;
  struct return_matcher *returns;
  size_t return_count;
  struct binding *draft;
  bool rules_changed;
};

static void *scratch_array(struct binder *binder, size_t count, size_t size) {
  return required(arena_allocate(&binder->scratch, count * size));
}

static size_t binding_size(size_t counter_count) {
  return sizeof(struct binding) + counter_count * sizeof(struct counter *);
}

static void binder_open(struct binder *binder) {
  size_t counters = 0;
  size_t returns = 0;
  for (struct counter *counter = process->rules.counters; counter; counter = counter->next)
    counters++;
  for (struct return_rule *rule = process->rules.returns; rule; rule = rule->next)
    returns++;
  if (!counters)
    return;
  binder->draft = scratch_array(binder, 1, binding_size(counters));
  binder->counters = scratch_array(binder, counters, sizeof *binder->counters);
  binder->returns = scratch_array(binder, returns, sizeof *binder->returns);
  for (struct counter *counter = process->rules.counters; counter; counter = counter->next) {
    binder->counters[binder->counter_count].counter = counter;
    matcher_open(&binder->counters[binder->counter_count++].matcher, &counter->name);
  }
  for (struct return_rule *rule = process->rules.returns; rule; rule = rule->next) {
    binder->returns[binder->return_count].rule = rule;
    matcher_open(&binder->returns[binder->return_count++].matcher, &rule->spec.name);
  }
}

static void binder_close(struct binder *binder) {
  for (size_t i = 0; i < binder->counter_count; i++)
    matcher_close(&binder->counters[i].matcher);
  for (size_t i = 0; i < binder->return_count; i++)
    matcher_close(&binder->returns[i].matcher);
  arena_free(&binder->scratch);
}

static bool names_gate(const struct matcher *matcher, const struct record *record) {
  const char *const *fields = record->fields;
  return matcher_matches(matcher, fields[RECORD_NAME]) ||
         (fields[RECORD_SYMBOL] != fields[RECORD_NAME] &&
          matcher_matches(matcher, fields[RECORD_SYMBOL])) ||
         matcher_matches(matcher, fields[RECORD_ALIAS]);
}

/* A counter from the environment takes the gate from those in the program. */
static void choose_counters(struct binder *binder, struct binding *draft) {
  size_t matches = 0;
  bool steered = false;
  for (size_t i = 0; i < binder->counter_count; i++)
    if (names_gate(&binder->counters[i].matcher, draft->record)) {
      struct counter *counter = draft->counters[matches++] = binder->counters[i].counter;
      counter->matched = true;
      steered |= counter->origin == ORIGIN_ENVIRONMENT;
    }
  for (size_t i = 0; i < matches; i++) {
    enum origin origin = draft->counters[i]->origin;
    if (!steered || origin == ORIGIN_ENVIRONMENT || origin == ORIGIN_IMPLIED)
      draft->counters[draft->counter_count++] = draft->counters[i];
  }
}

static const struct return_rule *choose_result(struct binder *binder, const struct record *record) {
  struct return_rule *best = NULL;
  for (size_t i = 0; i < binder->return_count; i++) {
    struct return_rule *rule = binder->returns[i].rule;
    bool matches = names_gate(&binder->returns[i].matcher, record);
    rule->tried = true;
    rule->matched |= matches;
    if (matches && (!best || rule->origin > best->origin))
      best = rule;
  }
  if (!best || best->spec.name.kind != PATTERN_EXACT || best->misfit_reported)
    return best;
  const char *misfit = return_spec_misfit(&best->spec, record_has(record, RECORD_RETURNS_INTEGER),
                                          record_has(record, RECORD_RETURNS_REAL));
  if (misfit) {
    WARN("return value ", best->spec.text, " does not suit ", record->fields[RECORD_NAME], ": ",
         misfit, "; using zero");
    best->misfit_reported = true;
  }
  return best;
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
  return table_find(&process->gates.gated_symbols, hash_string(0, symbol),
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
    required(table_add(&process->gates.gated_symbols, &process->arena, hash_string(0, symbol),
                       &entry, sizeof entry));
  return false;
}

static uint64_t state_for(struct binder *binder, struct gate *gate, const struct module *module) {
  struct binding *draft = binder->draft;
  if (!draft)
    return ABI_GATE_DORMANT;
  *draft = (struct binding){.record = &gate->record};
  choose_counters(binder, draft);
  draft->result = choose_result(binder, &gate->record);
  if (!draft->counter_count || is_second_gate(&gate->record, module))
    return ABI_GATE_DORMANT;
  size_t size = binding_size(draft->counter_count);
  if (!gate->binding || gate->binding->counter_count != draft->counter_count ||
      memcmp(gate->binding, draft, size) != 0)
    gate->binding = memcpy(process_allocate(size), draft, size);
  gate->abi->integer = draft->result ? draft->result->spec.integer : 0;
  gate->abi->real = draft->result ? draft->result->spec.real : 0;
  /* Another thread may reach the gate as soon as it is armed. */
  for (size_t i = 0; i < draft->counter_count; i++)
    if (!draft->counters[i]->term)
      counters_open_terms();
  return (uintptr_t)gate->binding;
}

/* A gate in source has no module. */
static void bind_gate(struct binder *binder, struct gate *gate, const struct module *module) {
  uint64_t state = gate->abi->state;
  bool armed_call = state != ABI_GATE_DORMANT && record_has(&gate->record, RECORD_AT_CALL);
  if (binder->rules_changed || state == ABI_GATE_UNBOUND || armed_call)
    __atomic_store_n(&gate->abi->state, state_for(binder, gate, module), __ATOMIC_RELEASE);
}

static void bind_module_gates(struct binder *binder, bool at_calls) {
  for (struct module *module = process->modules.first; module; module = module->next)
    for (size_t i = 0; module->loaded && i < module->gate_count; i++)
      if (record_has(&module->gates[i].record, RECORD_AT_CALL) == at_calls)
        bind_gate(binder, &module->gates[i], module);
}

static void bind_source_gates(struct binder *binder) {
  for (struct index_item *item = process->gates.source_gates.newest; item; item = item->older)
    bind_gate(binder, &((struct source_gate *)item)->gate, NULL);
}

/* The plugin has checked these, with the same parsers. */
static void read_compiled_settings(struct module *module) {
  struct span rest = module_records(module->description);
  struct parse_error error;
  for (struct record record; record_next(&rest, &record);) {
    if (record_kind(&record) == RECORD_COUNTER)
      counters_add(span_of(record.fields[RECORD_NAME]), ORIGIN_COMPILED, &error);
    else if (record_kind(&record) == RECORD_RETURN)
      counters_add_compiled_return(span_of(record.fields[RECORD_NAME]), &error);
  }
  module->has_unread_settings = false;
}

static struct module *module_with_unread_settings(void) {
  struct module *module = process->modules.first;
  while (module && !module->has_unread_settings)
    module = module->next;
  return module;
}

void gates_refresh(void) {
  /* Compiling a regex may call the program's malloc, and so add a module. */
  while (process->gates.stale) {
    ignore_program_calls();
    for (struct module *module; (module = module_with_unread_settings());)
      read_compiled_settings(module);
    struct binder binder = {.rules_changed = process->gates.rules_changed};
    process->gates.stale = process->gates.rules_changed = false;
    counters_open_terms();
    binder_open(&binder);
    bind_module_gates(&binder, false);
    bind_module_gates(&binder, true);
    bind_source_gates(&binder);
    binder_close(&binder);
    notice_program_calls();
  }
}
