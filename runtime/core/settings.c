#include "core/message.h"
#include "core/process.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

extern void *__libc_stack_end;

const char *setting(const char *variable) {
  char **host_environment = environ;
  /* A .preinit_array function runs before libc has set `environ`. The kernel's
     copy follows argc, argv and a null. */
  if (!host_environment) {
    long *start_of_stack = __libc_stack_end;
    environ = (char **)(start_of_stack + start_of_stack[0] + 2);
  }
  const char *value = secure_getenv(variable);
  if (!host_environment)
    environ = NULL;
  return value && span_length(span_trim(span_of(value))) ? value : NULL;
}

static unsigned read_report_choices(void) {
  const char *value = setting("INSTR_REPORT");
  unsigned choices = 0;
  struct span list = span_of(value ? value : "text,json");
  for (struct span item; span_next_item(&list, &item);) {
    if (span_is_word(item, "text")) {
      choices |= REPORT_TEXT;
    } else if (span_is_word(item, "json")) {
      choices |= REPORT_JSON;
    } else if (span_is_word(item, "stderr")) {
      choices |= REPORT_STDERR;
    } else if (!span_is_word(item, "none")) {
      WARN("INSTR_REPORT=", value, " is not a list of text, json, stderr or none; using text,json");
      return REPORT_TEXT | REPORT_JSON;
    }
  }
  return choices;
}

static bool read_counter(struct span text, struct parse_error *error) {
  return counters_add(text, ORIGIN_ENVIRONMENT, error);
}

static bool read_return(struct span text, struct parse_error *error) {
  return counters_add_return(text, ORIGIN_ENVIRONMENT, error);
}

/* Running on without a counter would mislead a search, so a bad one is fatal. */
static void read_list(const char *variable, bool (*read_item)(struct span, struct parse_error *),
                      const char *form) {
  const char *value = setting(variable);
  struct span list = span_of(value ? value : "");
  struct parse_error error;
  for (struct span item; span_next_item(&list, &item);)
    if (!read_item(item, &error))
      refuse_setting(variable, value, &error, form);
}

void settings_read(void) {
  process->reports = read_report_choices();
  const char *chosen_program = setting("INSTR_PROGRAM");
  if (chosen_program && strcmp(chosen_program, process->program) != 0)
    return;
  read_list("INSTR_COUNTER", read_counter, COUNTER_SPEC_FORM);
  read_list("INSTR_RETURN", read_return, RETURN_SPEC_FORM);
  read_list("INSTR_BREAK", counters_add_break, HIT_SPEC_FORM);
  read_list("INSTR_WATCH", counters_add_watch, COUNTER_SPEC_FORM);
}
