/* Hits that are numbered within one value of a context. */
#include "gates/gates.h"
#include "os/system.h"
#include "shared/base/hash.h"
#include "shared/rows/event_format.h"

#include <string.h>

/* The end of a long value gives way to a hash of the whole. */
void copy_context_value(char copy[CONTEXT_VALUE_SIZE], struct span value) {
  struct sink sink = sink_into(copy, CONTEXT_VALUE_SIZE);
  const char *at = value.begin;
  while (at < value.end && sink.used < CONTEXT_VALUE_SIZE - sizeof "#18446744073709551615" - 1) {
    char escaped = event_unescape(value, at);
    sink_bytes(&sink, escaped ? &escaped : at, 1);
    at += escaped ? EVENT_ESCAPE_LENGTH : 1;
  }
  if (at < value.end) {
    sink_text(&sink, "#");
    sink_unsigned(&sink, hash_bytes(0, value.begin, span_length(value)));
  }
  sink_string(&sink);
}

struct lookup {
  struct counter *counter;
  char value[CONTEXT_VALUE_SIZE];
  struct sequence *found;
};

static void take_if_key(void *argument, const char *key, struct span value) {
  struct lookup *lookup = argument;
  if (strcmp(key, lookup->counter->key) != 0)
    return;
  copy_context_value(lookup->value, value);
  if (!lookup->counter->has_met_key)
    lookup->counter->has_met_key = true;
}

static void add_sequence(void *argument) {
  struct lookup *lookup = argument;
  struct counter *counter = lookup->counter;
  runtime_enter();
  if (!(lookup->found = index_find(&counter->sequences, lookup->value))) {
    struct sequence *sequence = lookup->found = index_make_item(lookup->value, sizeof *sequence);
    const char *strings[] = {
        [SEQUENCE_COUNTER] = counter->name.text, [SEQUENCE_VALUE] = sequence->item.name};
    if (gates->notes_details)
      sequence->tally =
          ledger_add(ENTRY_SEQUENCE, SEQUENCE_VALUE_COUNT, strings, SEQUENCE_STRING_COUNT);
    index_add(&counter->sequences, &sequence->item);
  }
  runtime_leave();
}

static void tally_hit(struct sequence *sequence) {
  atomic_fetch_add_explicit(&sequence->tally->values[SEQUENCE_HITS], 1, memory_order_relaxed);
  char *own = thread_pointer();
  char *before = sequence->thread == own ? own : atomic_exchange(&sequence->thread, own);
  if (before && before != own)
    sequence->tally->values[SEQUENCE_SHARED] = true;
}

int64_t number_in_sequence(struct counter *counter, const char **value) {
  struct lookup lookup;
  lookup.counter = counter;
  lookup.value[0] = '\0';
  if (counter->key)
    TELL_FEATURES(visit_contexts, take_if_key, &lookup)
  if (!(lookup.found = index_find(&counter->sequences, lookup.value)))
    call_keeping_vectors(add_sequence, &lookup);
  *value = lookup.found->item.name;
  if (lookup.found->tally)
    tally_hit(lookup.found);
  return atomic_fetch_add_explicit(&lookup.found->next_hit, 1, memory_order_relaxed);
}

void sequences_start_child(struct counter *counter) {
  for (struct index_item *item = counter->sequences.newest; item; item = item->older) {
    struct sequence *sequence = (struct sequence *)item;
    sequence->thread = NULL;
    if (sequence->tally)
      sequence->tally->values[SEQUENCE_FIRST_HIT] = (uint64_t)sequence->next_hit;
  }
}
