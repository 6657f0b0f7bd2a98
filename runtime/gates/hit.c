/* One hit of an armed gate. */
#include "os/before_libc.h"
#include "gates/gates.h"
#include "os/system.h"
#include "shared/base/assertion.h"

#include <errno.h>
#include <sys/auxv.h>

struct watched_hit {
  struct numbered_hit hit;
  int64_t own_number; /* the process's, where INSTR_CALL has given the hit another */
  struct abi_gate *gate;
  const struct binding *binding;
  const struct place *place;
  const void *caller;
  struct numbered_hit noted; /* has a value if the details have been noted */
};

static const struct record *record_of(const struct watched_hit *watched) {
  return &watched->binding->gate->record;
}

static unsigned line_of(const struct watched_hit *watched) {
  return watched->place ? watched->place->line
                        : (unsigned)record_number(record_of(watched), RECORD_LINE);
}

/* Generated code calls through a stub. */
static struct call_site site_of(const struct watched_hit *watched) {
  return (struct call_site){
      watched->caller, !watched->place,
      .gate = hash_string(line_of(watched), record_of(watched)->fields[RECORD_NAME])};
}

static void count_with_stack(void *argument) {
  struct watched_hit *watched = argument;
  watched->hit.number = tracer_count_hit(gates->tracer, watched->own_number, site_of(watched));
}

static void note_watched_hit(void *argument) {
  struct watched_hit *watched = argument;
  const char *const *fields = record_of(watched)->fields;
  const struct place *place = watched->place;
  const char *strings[] = {
      [WATCHED_FUNCTION] = place ? place->function : fields[RECORD_NAME],
      [WATCHED_CALLER] = fields[RECORD_CALLER],
      [WATCHED_FILE] = place ? place->file : fields[RECORD_FILE],
  };
  unsigned line = line_of(watched);
  if (gates->tracer && !watched->binding->result && record_has(record_of(watched), RECORD_AT_CALL))
    tracer_set_flags(gates->tracer, PROCESS_CALL_HAD_NO_VALUE);
  if (gates->tracer)
    tracer_note(
        gates->tracer,
        &(struct note_request){NOTE_HIT, watched->own_number, line,
                               .strings = {strings[WATCHED_FUNCTION], strings[WATCHED_CALLER],
                                           strings[WATCHED_FILE], watched->hit.value},
                               .extra = (intptr_t)thread_pointer()},
        site_of(watched));
  runtime_enter();
  struct entry *entry =
      ledger_add(ENTRY_WATCHED_HIT, WATCHED_VALUE_COUNT, strings, WATCHED_STRING_COUNT);
  entry->values[WATCHED_LINE] = line;
  entry->values[WATCHED_HIT_PLUS_ONE] = (uint64_t)watched->hit.number + 1;
  if (gates->notes_details && !watched->noted.value) {
    struct place site = {strings[WATCHED_FUNCTION], strings[WATCHED_FILE], line};
    note_details(watched->noted = watched->hit, watched->gate, site, strings[WATCHED_CALLER]);
  }
  runtime_leave();
}

/* The unwinder may reach this gate again, so the gate has its note before the note has a stack. */
static void add_to_census(void *argument) {
  const struct watched_hit *watched = argument;
  const char *const *fields = record_of(watched)->fields;
  struct note_record *note = tracer_note_without_stack(
      gates->tracer, &(struct note_request){
                         NOTE_GATE, .strings = {fields[RECORD_NAME], fields[RECORD_SYMBOL],
                                                signature_of(watched->gate), fields[RECORD_TAG]}});
  watched->binding->gate->census_note = note;
  /* In a static program the unwinder allocates, and the gate may be within the allocator. */
  if (note && getauxval(AT_BASE))
    note->stack = tracer_record_stack(gates->tracer, site_of(watched), MOST_FRAMES).record;
}

static bool applies(const struct hit_rule *rule, const char *value) {
  return is_selected(gates->tracer, rule->processes) && scope_has_value(&rule->hits.scope, value);
}

static const struct counter_spec *spec_for(const struct counter *counter, const char *value) {
  for (const struct hit_rule *rule = counter->narrowed; rule; rule = rule->next)
    if (applies(rule, value))
      return &rule->hits;
  return counter->is_narrowed ? counter->unnarrowed : &counter->config->spec;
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

static void trace_hit(struct watched_hit *watched) {
  ASSERT(gates->tracer && watched->own_number >= 0);
  if (tracer_unwinds_hit(gates->tracer, watched->own_number))
    call_keeping_vectors(count_with_stack, watched);
  else
    watched->hit.number =
        tracer_count_hit(gates->tracer, watched->own_number, (struct call_site){0});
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
    watched->own_number = hit->number;
    if (counter == gates->traced)
      trace_hit(watched);
    if (hit->number < 0)
      continue;
    const struct counter_spec *spec = spec_for(counter, hit->value);
    if (spec && !counter_spec_executes(spec, hit->number))
      verdict |= ABI_VERDICT_SKIP;
    if (counter->actions)
      verdict |= take_actions(counter, watched);
  }
  return verdict;
}

unsigned gate_hit(struct abi_gate *gate, const struct place *place, const void *caller) {
  uint64_t state = __atomic_load_n(&gate->state, __ATOMIC_ACQUIRE);
  if (state == ABI_GATE_DORMANT || state == ABI_GATE_UNBOUND || hooks_are_off())
    return 0;
  const struct binding *binding = (const struct binding *)(uintptr_t)state;
  struct watched_hit watched = {.gate = gate, .binding = binding, .place = place, .caller = caller};
  struct note_record *note = binding->gate->census_note;
  if (note)
    atomic_fetch_add_explicit(&note->count, 1, memory_order_relaxed);
  else if (gates->takes_census)
    call_keeping_vectors(add_to_census, &watched);
  unsigned verdict = decide(binding, &watched);
  bool skip = verdict & ABI_VERDICT_SKIP;
  for (size_t i = 0; i < binding->counter_count; i++) {
    struct entry *tally = binding->counters[i]->config->tally;
    atomic_fetch_add_explicit(&tally->values[skip ? COUNTER_SKIPPED : COUNTER_EXECUTED], 1,
                              memory_order_relaxed);
  }
  if (skip && binding->result && binding->result->spec.sets_errno)
    errno = binding->result->spec.error_number;
  const struct binding *failing = skip && binding->failure ? binding : NULL;
  return watched.noted.value || failing ? ask_for_arguments(gate, watched.noted, failing, verdict)
                                        : verdict;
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
