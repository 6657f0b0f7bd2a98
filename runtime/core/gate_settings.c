/* Turns INSTR_COUNTER and its kin into rules. */
#include "core/message.h"
#include "core/process.h"

static bool read_counter(struct span text, struct parse_error *error) {
  return counters_add(text, ORIGIN_ENVIRONMENT, error);
}

static bool read_return(struct span text, struct parse_error *error) {
  return counters_add_return(text, ORIGIN_ENVIRONMENT, error);
}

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

/* Running on without a counter would mislead a search, so a bad one is fatal. */
static void read_list(int variable, bool (*read_item)(struct span, struct parse_error *),
                      const char *form) {
  static const char *const names[] = GATE_VARIABLES;
  const char *value = process->gates.unread_variables[variable];
  process->gates.unread_variables[variable] = NULL;
  struct span list = span_of(value ? value : "");
  struct parse_error error;
  for (struct span item; span_next_item(&list, &item);)
    if (!read_item(item, &error))
      refuse(names[variable], value, &error, form);
}

void gates_update(void) {
  ignore_program_calls();
  read_list(VARIABLE_COUNTER, read_counter, COUNTER_SPEC_FORM);
  read_list(VARIABLE_RETURN, read_return, RETURN_SPEC_FORM);
  read_list(VARIABLE_BREAK, counters_add_break, HIT_SPEC_FORM);
  read_list(VARIABLE_WATCH, counters_add_watch, COUNTER_SPEC_FORM);
  notice_program_calls();
  store_open();
  gates_refresh();
}
