#include "gates/gates.h"
#include "os/environment.h"
#include "shared/spec/programs.h"

static _Noreturn void refuse(const char *variable, const char *value,
                             const struct parse_error *error, const char *form) {
  stderr_insist();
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

static bool is_chosen_program(void) {
  const char *list = trial_setting(VARIABLE_PROGRAM);
  struct parse_error error;
  enum program_match match = list ? match_program(list, process->program, &error) : PROGRAM_MATCHES;
  if (match == PROGRAM_LIST_IS_BAD)
    WARN("bad INSTR_PROGRAM: ", error.message);
  else if (match == PROGRAM_MATCHES_A_WORD)
    WARN("INSTR_PROGRAM=", list, " does not match ", process->program, ": ", PATTERN_SPACE_ADVICE);
  return match == PROGRAM_MATCHES || lists_program(list, interpreter_name());
}

/* INSTR_PROCESS is for the heap library if that fails calls. Otherwise it stands for a
   {process:...} in the last item of INSTR_COUNTER, and in those of INSTR_BREAK. */
static const char *selector_from_variable(void) {
  return trial_setting(VARIABLE_HEAP) || trial_setting(VARIABLE_IO)
             ? NULL
             : trial_setting(VARIABLE_PROCESS);
}

static bool add_item(enum trial_variable variable, struct span item, const char *selector,
                     struct parse_error *error) {
  switch (variable) {
  case VARIABLE_COUNTER:
    return counters_add(item, ORIGIN_ENVIRONMENT, selector, error);
  case VARIABLE_CALL_FAILURES:
    return counters_add_return(item, ORIGIN_IMPLIED, error);
  case VARIABLE_RETURN:
    return counters_add_return(item, ORIGIN_ENVIRONMENT, error);
  case VARIABLE_TRACED:
    return counters_trace(item, error);
  default:
    return counters_add_action(item, variable == VARIABLE_BREAK, selector, error);
  }
}

/* Running on without a counter would mislead a search, so a bad one is fatal. */
static void read_list(enum trial_variable variable, const char *form) {
  const char *value = trial_setting(variable);
  const char *selector = value ? selector_from_variable() : NULL;
  struct span list = span_of(value ? value : "");
  struct parse_error error;
  struct span next;
  for (bool has_next = span_next_item(&list, &next); has_next;) {
    struct span item = next;
    has_next = span_next_item(&list, &next);
    if (!add_item(variable, item, has_next && variable != VARIABLE_BREAK ? NULL : selector, &error))
      refuse(variable_name(variable), value, &error, form);
  }
}

void read_gate_variables(void) {
  static const char printed_line[] = "the whole line that sweep printed";
  if (!is_chosen_program())
    return;
  process->keeps_contexts = gates->notes_details = trial_setting(VARIABLE_DETAILS);
  read_list(VARIABLE_CALL_FAILURES, RETURN_SPEC_FORM);
  read_list(VARIABLE_COUNTER, COUNTER_SPEC_FORM);
  read_list(VARIABLE_RETURN, RETURN_SPEC_FORM);
  read_list(VARIABLE_BREAK, HIT_SPEC_FORM);
  read_list(VARIABLE_WATCH, COUNTER_SPEC_FORM);
  read_list(VARIABLE_TRACED, printed_line);
  if (gates->traced && !tracer_choose_first_call(gates->tracer)) {
    const char *call = trial_setting(VARIABLE_CALL);
    refuse("INSTR_CALL", call, &(struct parse_error){"it names no call", call}, printed_line);
  }
}
