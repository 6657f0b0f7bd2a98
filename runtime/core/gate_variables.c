/* Parses INSTR_COUNTER and its kin. Every program does, so that a bad one is always named. */
#include "core/message.h"
#include "core/process.h"

static _Noreturn void refuse(const char *variable, const char *value,
                             const struct parse_error *error, const char *form) {
  struct message message;
  struct sink *sink =
      message_begin(&message, (const char *const[]){"bad ", variable, ": ", error->message, NULL});
  sink_caret(sink, span_of(value), error->at);
  sink_text(sink, "  write ");
  sink_text(sink, form);
  sink_text(sink, "\n");
  sink_flush(sink);
  stop_program();
}

static bool parse(struct waiting_rule *rule, struct span text, struct parse_error *error) {
  if (rule->variable == VARIABLE_RETURN)
    return return_spec_parse(&rule->result, text, &process->arena, error);
  if (rule->variable == VARIABLE_BREAK)
    return hit_spec_parse(&rule->hits, text, &process->arena, error);
  return counter_spec_parse(&rule->hits, text, &process->arena, error);
}

/* Running on without a counter would mislead a search, so a bad one is fatal. */
static struct waiting_rule **read_list(struct waiting_rule **end, enum gate_variable variable,
                                       const char *name, const char *form) {
  const char *value = setting(name);
  struct span list = span_of(value ? value : "");
  struct parse_error error;
  for (struct span item; span_next_item(&list, &item); end = &(*end)->next) {
    *end = process_allocate(sizeof **end);
    (*end)->variable = variable;
    if (!parse(*end, item, &error))
      refuse(name, value, &error, form);
  }
  return end;
}

void read_gate_variables(void) {
  struct waiting_rule **end = &process->rules.waiting;
  end = read_list(end, VARIABLE_COUNTER, "INSTR_COUNTER", COUNTER_SPEC_FORM);
  end = read_list(end, VARIABLE_RETURN, "INSTR_RETURN", RETURN_SPEC_FORM);
  end = read_list(end, VARIABLE_BREAK, "INSTR_BREAK", HIT_SPEC_FORM);
  read_list(end, VARIABLE_WATCH, "INSTR_WATCH", COUNTER_SPEC_FORM);
}
