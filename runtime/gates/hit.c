/* One hit of an armed gate. */
#include "os/before_libc.h"
#include "gates/gates.h"
#include "os/system.h"

#include <errno.h>

struct watched_hit {
  struct numbered_hit hit;
  struct abi_gate *gate;
  const struct record *record;
  const struct place *place;
  const void *caller;
  struct numbered_hit noted; /* has a value if the details have been noted */
};

/* Generated code calls through a stub. */
static struct first_frame first_frame_of(const struct watched_hit *watched) {
  return (struct first_frame){watched->caller, !watched->place};
}

static void count_stack(void *argument) {
  const struct watched_hit *watched = argument;
  tracer_count_stack(gates->tracer, watched->hit.number, first_frame_of(watched));
}

static void note_watched_hit(void *argument) {
  struct watched_hit *watched = argument;
  const char *const *fields = watched->record->fields;
  const struct place *place = watched->place;
  const char *strings[] = {
      [WATCHED_FUNCTION] = place ? place->function : fields[RECORD_NAME],
      [WATCHED_CALLER] = fields[RECORD_CALLER],
      [WATCHED_FILE] = place ? place->file : fields[RECORD_FILE],
  };
  if (gates->tracer)
    tracer_note(gates->tracer, NOTE_HIT, watched->hit.number, strings[WATCHED_FUNCTION],
                first_frame_of(watched));
  runtime_enter();
  struct entry *entry =
      ledger_add(ENTRY_WATCHED_HIT, WATCHED_VALUE_COUNT, strings, WATCHED_STRING_COUNT);
  entry->values[WATCHED_LINE] = place ? place->line : record_number(watched->record, RECORD_LINE);
  entry->values[WATCHED_HIT_PLUS_ONE] = (uint64_t)watched->hit.number + 1;
  if (gates->notes_details && !watched->noted.value) {
    struct place site = {strings[WATCHED_FUNCTION], strings[WATCHED_FILE],
                         (unsigned)entry->values[WATCHED_LINE]};
    note_details(watched->noted = watched->hit, watched->gate, site, strings[WATCHED_CALLER]);
  }
  runtime_leave();
}

static bool applies(const struct hit_rule *rule, const char *value) {
  return is_selected(gates->tracer, rule->processes) && scope_has_value(&rule->hits.scope, value);
}

static const struct counter_spec *spec_for(const struct counter *counter, const char *value) {
  for (const struct hit_rule *rule = counter->narrowed; rule; rule = rule->next)
    if (applies(rule, value))
      return &rule->hits;
  return counter->narrowed ? counter->unnarrowed : &counter->config->spec;
}

static unsigned take_actions(const struct counter *counter, struct watched_hit *watched) {
  unsigned verdict = 0;
  for (const struct hit_rule *action = counter->actions; action; action = action->next) {
    if (!counter_spec_executes(&action->hits, watched->hit.number) ||
        !applies(action, watched->hit.value))
      continue;
    if (action->stops)
      verdict = ABI_VERDICT_BREAK;
    else
      call_keeping_vectors(note_watched_hit, watched);
  }
  return verdict;
}

/* Returns whether this process is the one to steer. */
static bool trace_hit(struct watched_hit *watched) {
  tracer_count_hit(gates->tracer, watched->hit.number);
  if (gates->tracer->tells_stacks_apart)
    call_keeping_vectors(count_stack, watched);
  return gates->tracer->chosen;
}

/* Each counter numbers the hit, and any one of them can skip it. */
static unsigned decide(const struct binding *binding, struct watched_hit *watched) {
  unsigned verdict = 0;
  for (size_t i = 0; i < binding->counter_count; i++) {
    struct counter *counter = binding->counters[i];
    struct numbered_hit *hit = &watched->hit;
    *hit = (struct numbered_hit){
        "", atomic_fetch_add_explicit(&counter->next_hit, 1, memory_order_relaxed)};
    if (counter->key || (gates->notes_details && counter == gates->traced))
      hit->number = number_in_sequence(counter, &hit->value);
    bool steered = counter != gates->traced || trace_hit(watched);
    const struct counter_spec *spec = steered ? spec_for(counter, hit->value) : gates->elsewhere;
    if (spec && !counter_spec_executes(spec, hit->number))
      verdict |= ABI_VERDICT_SKIP;
    if (steered && counter->actions)
      verdict |= take_actions(counter, watched);
  }
  return verdict;
}

unsigned gate_hit(struct abi_gate *gate, const struct place *place, const void *caller) {
  uint64_t state = __atomic_load_n(&gate->state, __ATOMIC_ACQUIRE);
  if (state == ABI_GATE_DORMANT || state == ABI_GATE_UNBOUND || hooks_are_off())
    return 0;
  const struct binding *binding = (const struct binding *)(uintptr_t)state;
  struct watched_hit watched = {
      .gate = gate, .record = binding->record, .place = place, .caller = caller};
  unsigned verdict = decide(binding, &watched);
  bool skip = verdict & ABI_VERDICT_SKIP;
  for (size_t i = 0; i < binding->counter_count; i++) {
    struct entry *tally = binding->counters[i]->config->tally;
    atomic_fetch_add_explicit(&tally->values[skip ? COUNTER_SKIPPED : COUNTER_EXECUTED], 1,
                              memory_order_relaxed);
  }
  if (skip && binding->result && binding->result->spec.sets_errno)
    errno = binding->result->spec.error_number;
  return watched.noted.value ? ask_for_arguments(gate, watched.noted, verdict) : verdict;
}

uint64_t gate_hook(struct abi_module *module, intptr_t unused, char *tagged_gate,
                   uint64_t argument) {
  (void)unused;
  if ((uintptr_t)tagged_gate & ABI_ARGUMENT_TAG)
    return take_argument((struct abi_gate *)(tagged_gate - ABI_ARGUMENT_TAG), argument);
  struct abi_gate *gate = (struct abi_gate *)tagged_gate;
  if (__atomic_load_n(&gate->state, __ATOMIC_ACQUIRE) == ABI_GATE_UNBOUND && !is_before_libc())
    module_register_from_hook(module);
  unsigned verdict = gate_hit(gate, NULL, __builtin_return_address(0));
  if (!GATES_HAVE_BREAKPOINT && verdict & ABI_VERDICT_BREAK)
    breakpoint();
  return verdict;
}
