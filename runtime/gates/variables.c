#include "gates/gates.h"
#include "os/environment.h"

#include <string.h>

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

/* Only the last part of a path counts, as in `./primes`. */
static void keep_file_names(struct alternative *list) {
  for (; list; list = list->next)
    for (const char *slash; (slash = strchr(list->expression, '/'));)
      list->expression = slash + 1;
}

static bool names_program(struct span text, const char *program, struct arena *scratch) {
  struct pattern pattern;
  struct parse_error error;
  if (!pattern_parse(&pattern, text, scratch, &error)) {
    if (program == process->program)
      WARN("bad INSTR_PROGRAM: ", error.message);
    return false;
  }
  keep_file_names(pattern.alternatives);
  keep_file_names(pattern.words);
  bool matches = pattern_matches(&pattern, program);
  if (!matches && program == process->program && pattern_matches_word(&pattern, program))
    WARN("INSTR_PROGRAM=", pattern.text, " does not match ", program, ": ", PATTERN_SPACE_ADVICE);
  return matches;
}

static bool is_listed(const char *list, const char *program) {
  struct arena scratch = {0};
  bool found = strcmp(list, program) == 0;
  struct span rest = span_of(list);
  for (struct span item; !found && span_next_item(&rest, &item);)
    found = names_program(item, program, &scratch);
  arena_free(&scratch);
  return found;
}

static bool is_chosen_program(void) {
  const char *value = setting("INSTR_PROGRAM");
  return !value || is_listed(value, process->program) || is_listed(value, interpreter_name());
}

static bool add_counter(struct span text, struct parse_error *error) {
  struct span rest = {text.end, text.end + strlen(text.end)};
  return gates->tracer && !span_next_item(&rest, &(struct span){0})
             ? counters_add_traced(text, error)
             : counters_add(text, ORIGIN_ENVIRONMENT, error);
}

static bool add_call_failure(struct span text, struct parse_error *error) {
  return counters_add_return(text, ORIGIN_IMPLIED, error);
}

/* Under INSTR_HEAP, the trial is about the preloaded allocator. */
static void join_trial(void) {
  const char *selector = setting("INSTR_PROCESS");
  if (!(selector || setting("INSTR_TRACE")) || setting("INSTR_HEAP"))
    return;
  gates->tracer = permanent_allocate(sizeof *gates->tracer);
  if (!tracer_start(gates->tracer, TRACE_NUMBERS_HITS))
    refuse("INSTR_PROCESS", selector, &(struct parse_error){"it names no process", selector},
           "the whole line that sweep or bisect printed");
}

static bool add_return(struct span text, struct parse_error *error) {
  return counters_add_return(text, ORIGIN_ENVIRONMENT, error);
}

static bool add_break(struct span text, struct parse_error *error) {
  return counters_add_action(text, true, error);
}

static bool add_watch(struct span text, struct parse_error *error) {
  return counters_add_action(text, false, error);
}

/* Running on without a counter would mislead a search, so a bad one is fatal. */
static void read_list(const char *name, bool (*add)(struct span, struct parse_error *),
                      const char *form) {
  const char *value = setting(name);
  struct span list = span_of(value ? value : "");
  struct parse_error error;
  for (struct span item; span_next_item(&list, &item);)
    if (!add(item, &error))
      refuse(name, value, &error, form);
}

void read_gate_variables(void) {
  if (!is_chosen_program())
    return;
  join_trial();
  process->keeps_contexts = gates->notes_details = setting("INSTR_DETAILS");
  read_list("INSTR_CALL_FAILURES", add_call_failure, RETURN_SPEC_FORM);
  read_list("INSTR_COUNTER", add_counter, COUNTER_SPEC_FORM);
  read_list("INSTR_RETURN", add_return, RETURN_SPEC_FORM);
  read_list("INSTR_BREAK", add_break, HIT_SPEC_FORM);
  read_list("INSTR_WATCH", add_watch, COUNTER_SPEC_FORM);
}
