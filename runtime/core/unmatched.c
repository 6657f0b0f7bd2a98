/* The warnings at exit about counters and return values that were of no use. */
#include "core/message.h"
#include "core/process.h"

#include <string.h>

static void warn_of_counter(const char *name) {
  WARN("counter '", name, "' matches no gate in ", process->program,
       "; check the name, and that it was compiled with counter=, gate= or gate-calls=");
}

static const char *name_in(struct span spec) {
  const char *end = spec.end;
  for (const char *at = spec.end; at > spec.begin && strchr("0123456789-:= ", *--at);)
    if (*at == ':' || *at == '=')
      end = at;
  struct span name = span_trim((struct span){spec.begin, end});
  return required(arena_copy(&process->arena, name.begin, span_length(name)));
}

/* With no gates there is no parser, so the variables are still as they were typed. */
static void warn_of_unread_variables(void) {
  const char **values = process->gates.unread_variables;
  for (int i = 0; i < GATE_VARIABLE_COUNT; i++) {
    struct span list = span_of(values[i] && i != VARIABLE_RETURN ? values[i] : "");
    for (struct span item; span_next_item(&list, &item);)
      warn_of_counter(name_in(item));
  }
}

void warn_of_unmatched_rules(void) {
  if (!process->gates.warned_of_variables)
    warn_of_unread_variables();
  process->gates.warned_of_variables = true;
  for (struct counter *counter = process->rules.counters; counter; counter = counter->next) {
    if (!counter->matched && counter->origin != ORIGIN_PROGRAM)
      warn_of_counter(counter->name.text);
    counter->matched = true;
  }
  for (struct return_rule *rule = process->rules.returns; rule; rule = rule->next) {
    if (rule->tried && !rule->matched)
      WARN("return value ", rule->spec.text, " matches no gate in ", process->program);
    rule->matched = true;
  }
}
