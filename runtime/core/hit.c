/* One hit of an armed gate. */
#include "core/process.h"
#include "core/system.h"

#include <errno.h>

LINK_WITH(gates_update);

struct watched_hit {
  int64_t hit;
  const struct record *record;
  const struct place *place;
};

static void note_watched_hit(void *argument) {
  const struct watched_hit *watched = argument;
  const char *const *fields = watched->record->fields;
  const struct place *place = watched->place;
  const char *strings[] = {
      [WATCHED_FUNCTION] = place ? place->function : fields[RECORD_NAME],
      [WATCHED_CALLER] = fields[RECORD_CALLER],
      [WATCHED_FILE] = place ? place->file : fields[RECORD_FILE],
  };
  runtime_enter();
  struct entry *entry =
      ledger_add(ENTRY_WATCHED_HIT, WATCHED_VALUE_COUNT, strings, WATCHED_STRING_COUNT);
  entry->values[WATCHED_LINE] = place ? place->line : record_number(watched->record, RECORD_LINE);
  entry->values[WATCHED_HIT_PLUS_ONE] = (uint64_t)watched->hit + 1;
  runtime_leave();
}

static unsigned take_actions(const struct counter *counter, struct watched_hit *watched) {
  unsigned verdict = 0;
  for (const struct hit_action *action = counter->actions; action; action = action->next) {
    if (!counter_spec_executes(&action->hits, watched->hit))
      continue;
    if (action->stops)
      verdict = ABI_VERDICT_BREAK;
    else
      call_keeping_vectors(note_watched_hit, watched);
  }
  return verdict;
}

/* Each counter numbers the hit, and any one of them can skip it. */
static unsigned decide(const struct binding *binding, const struct place *place) {
  unsigned verdict = 0;
  for (size_t i = 0; i < binding->counter_count; i++) {
    struct counter *counter = binding->counters[i];
    int64_t hit = atomic_fetch_add_explicit(&counter->next_hit, 1, memory_order_relaxed);
    if (!counter_spec_executes(&counter->term->spec, hit))
      verdict |= ABI_VERDICT_SKIP;
    if (counter->actions)
      verdict |= take_actions(counter, &(struct watched_hit){hit, binding->record, place});
  }
  return verdict;
}

unsigned gate_hit(const struct abi_gate *gate, const struct place *place) {
  uint64_t state = __atomic_load_n(&gate->state, __ATOMIC_ACQUIRE);
  if (state == ABI_GATE_DORMANT || state == ABI_GATE_UNBOUND || program_calls_are_ignored())
    return 0;
  const struct binding *binding = (const struct binding *)(uintptr_t)state;
  unsigned verdict = decide(binding, place);
  bool skip = verdict & ABI_VERDICT_SKIP;
  for (size_t i = 0; i < binding->counter_count; i++) {
    struct entry *tally = binding->counters[i]->term->tally;
    atomic_fetch_add_explicit(&tally->values[skip ? COUNTER_SKIPPED : COUNTER_EXECUTED], 1,
                              memory_order_relaxed);
  }
  if (skip && binding->result && binding->result->spec.sets_errno)
    errno = binding->result->spec.error_number;
  return verdict;
}

uint64_t gate_hook(struct abi_module *module, intptr_t tls_offset, const struct abi_gate *gate) {
  if (__atomic_load_n(&gate->state, __ATOMIC_ACQUIRE) == ABI_GATE_UNBOUND)
    module_register_from_hook(module, tls_offset);
  unsigned verdict = gate_hit(gate, NULL);
  if (!GATES_HAVE_BREAKPOINT && verdict & ABI_VERDICT_BREAK)
    breakpoint();
  return verdict;
}
