#include "core/message.h"
#include "core/process.h"

#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

extern void *__libc_stack_end;

const char *setting(const char *variable) {
  /* A set-uid program must not be steered by its caller. */
  if (getauxval(AT_SECURE))
    return NULL;
  /* A .preinit_array function runs before libc has set `environ`. The kernel's
     copy follows argc, argv and a null. */
  long *start_of_stack = __libc_stack_end;
  char **entry = environ ? environ : (char **)(start_of_stack + start_of_stack[0] + 2);
  size_t length = strlen(variable);
  while (*entry && (strncmp(*entry, variable, length) != 0 || (*entry)[length] != '='))
    entry++;
  const char *value = *entry ? *entry + length + 1 : "";
  return span_length(span_trim(span_of(value))) ? value : NULL;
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

void settings_read(void) {
  process->reports = read_report_choices();
  const char *chosen_program = setting("INSTR_PROGRAM");
  if (!chosen_program || strcmp(chosen_program, process->program) == 0)
    read_gate_variables();
}
