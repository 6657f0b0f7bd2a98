/* What a watched call was working on: its arguments, and its thread's contexts. A call that is to
   fail as libc's does hands over its arguments in the same way. */
#include "gates/gates.h"
#include "os/system.h"
#include "shared/base/real.h"
#include "shared/spec/signature.h"

#include <errno.h>
#include <string.h>

enum { LONGEST_STRING = 120, LONGEST_NAME = 127 };

/* A thread's state between a watched hit and its last argument. Signals are blocked meanwhile. */
struct showing {
  struct abi_gate *gate;
  const char *rest; /* of the signature */
  struct numbered_hit hit;
  const struct binding *failing;
  uint64_t position;
  uint64_t bits;
  uint64_t first_arguments[ARGUMENTS_OF_FAILURE];
  uint64_t signals;
  unsigned verdict;
};

static struct showing *showing_in(struct thread_table *table) {
  return table ? (struct showing *)table->state.of[GATES_FEATURE] : NULL;
}

static void add_detail(struct numbered_hit hit, enum detail_part part, uint64_t number,
                       const char *name, const char *text) {
  const char *strings[] = {[DETAIL_VALUE] = hit.value, [DETAIL_NAME] = name, [DETAIL_TEXT] = text};
  struct entry *entry = ledger_add(ENTRY_DETAIL, DETAIL_VALUE_COUNT, strings, DETAIL_STRING_COUNT);
  entry->values[DETAIL_PART] = part;
  entry->values[DETAIL_NUMBER] = number;
  entry->values[DETAIL_HIT_PLUS_ONE] = (uint64_t)hit.number + 1;
}

struct context_notes {
  struct numbered_hit hit;
  uint64_t count;
};

static void add_context(void *argument, const char *key, struct span value) {
  struct context_notes *notes = argument;
  char text[CONTEXT_VALUE_SIZE];
  copy_context_value(text, value);
  add_detail(notes->hit, PART_CONTEXT, notes->count++, key, text);
}

void note_details(struct numbered_hit hit, const struct abi_gate *gate, struct place place,
                  const char *caller) {
  add_detail(hit, PART_SITE, place.line, place.function, place.file);
  add_detail(hit, PART_GATE, 0, caller, signature_of(gate));
  struct context_notes notes = {hit, 0};
  TELL_FEATURES(visit_contexts, add_context, &notes)
}

static void write_address(struct sink *sink, uint64_t bits) {
  sink_text(sink, "0x");
  for (int shift = (63 - __builtin_clzll(bits | 1)) / 4 * 4; shift >= 0; shift -= 4)
    sink_bytes(sink, &"0123456789abcdef"[bits >> shift & 15], 1);
}

/* Nothing says that it is a string, or that it points anywhere. */
static void write_string(struct sink *sink, const char *text) {
  size_t length = 0;
  while (length < LONGEST_STRING && is_readable(text + length) && text[length])
    length++;
  sink_text(sink, "\"");
  sink_bytes(sink, text, length);
  sink_text(sink, is_readable(text + length) && !text[length] ? "\"" : "\"...");
}

static double real_of_float(uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static void write_value(struct sink *sink, enum abi_value_kind kind, uint64_t bits) {
  char real[REAL_TEXT_SIZE];
  if (kind == ABI_VALUE_SIGNED)
    sink_signed(sink, (int64_t)bits);
  else if (kind == ABI_VALUE_UNSIGNED)
    sink_unsigned(sink, bits);
  else if (kind == ABI_VALUE_STRING && is_readable((const char *)bits))
    write_string(sink, (const char *)bits);
  else if (kind == ABI_VALUE_POINTER && bits == ABI_NO_ADDRESS)
    sink_text(sink, "&(a variable in registers)");
  else if (kind == ABI_VALUE_STRING || kind == ABI_VALUE_POINTER)
    write_address(sink, bits);
  else
    sink_bytes(sink, real,
               format_real(real, kind == ABI_VALUE_FLOAT ? real_of_float((uint32_t)bits)
                                                         : real_of_bits(bits)));
}

/* Passes over hidden parameters. Returns whether another is to be shown. */
static bool find_shown(struct showing *showing) {
  for (struct parameter parameter; *showing->rest == ABI_VALUE_HIDDEN; showing->position++)
    signature_next(&showing->rest, &parameter);
  return *showing->rest;
}

static void finish_failure(void *argument) {
  const struct showing *showing = argument;
  const struct return_spec *spec = &showing->failing->result->spec;
  int error = spec->sets_errno ? spec->error_number : errno;
  /* A function of the program's may have the name of libc's, and fewer parameters. */
  if (showing->position >= showing->failing->failure->argument)
    fail_as_libc_does(showing->failing->failure, showing->first_arguments);
  errno = error;
}

static void make_table(void *unused) {
  (void)unused;
  runtime_enter();
  own_table();
  runtime_leave();
}

unsigned ask_for_arguments(struct abi_gate *gate, struct numbered_hit hit,
                           const struct binding *failing, unsigned verdict) {
  struct showing first = {gate, signature_of(gate) + (gate->signature != 0), hit, failing,
                          .verdict = verdict & ABI_VERDICT_SKIP};
  if (!table_if_any())
    call_keeping_vectors(make_table, NULL);
  struct thread_table *table = table_if_any();
  if (!table || table == process->tables.ignoring || !find_shown(&first)) {
    if (failing)
      call_keeping_vectors(finish_failure, &first);
    return verdict;
  }
  first.signals = signals_block();
  /* A blocked SIGTRAP would kill the program. */
  if (verdict & ABI_VERDICT_BREAK)
    signals_restore(first.signals);
  *showing_in(table) = first;
  __atomic_fetch_add(&gate->watchers, 1, __ATOMIC_SEQ_CST);
  return verdict | ABI_VERDICT_SKIP;
}

static void note_argument(void *argument) {
  struct showing *showing = argument;
  struct parameter parameter = {0};
  signature_next(&(const char *){showing->rest}, &parameter);
  char name[LONGEST_NAME + 1] = {0};
  size_t length = span_length(parameter.name);
  memcpy(name, parameter.name.begin, length < LONGEST_NAME ? length : LONGEST_NAME);
  char text[LONGEST_STRING + sizeof "\"\"..." + 1];
  struct sink sink = sink_into(text, sizeof text);
  runtime_enter();
  ignore_program_calls();
  write_value(&sink, parameter.kind, showing->bits);
  notice_program_calls();
  add_detail(showing->hit, PART_ARGUMENT, showing->position, name, sink_string(&sink));
  runtime_leave();
}

unsigned take_argument(struct abi_gate *gate, uint64_t bits) {
  struct showing *showing = showing_in(table_if_any());
  if (!showing || showing->gate != gate)
    return ABI_VERDICT_SKIP;
  showing->bits = bits;
  if (showing->position < ARGUMENTS_OF_FAILURE)
    showing->first_arguments[showing->position] = bits;
  if (showing->hit.value)
    call_keeping_vectors(note_argument, showing);
  signature_next(&showing->rest, &(struct parameter){0});
  showing->position++;
  if (find_shown(showing))
    return ABI_VERDICT_SKIP;
  struct showing last = *showing;
  showing->gate = NULL;
  __atomic_fetch_sub(&gate->watchers, 1, __ATOMIC_SEQ_CST);
  signals_restore(last.signals);
  if (last.failing)
    call_keeping_vectors(finish_failure, &last);
  return last.verdict;
}
