/* The warnings at exit about counters and return values that were of no use. */
#include "core/message.h"
#include "core/process.h"

static void warn_of_counter(const char *name) {
  WARN("counter '", name, "' matches no gate in ", process->program,
       "; check the name, and that it was compiled with counter=, gate= or gate-calls=");
}

void warn_of_unmatched_rules(void) {
  for (struct waiting_rule *rule = process->rules.waiting; rule; rule = rule->next) {
    if (rule->variable != VARIABLE_RETURN && !rule->warned_of)
      warn_of_counter(rule->hits.name.text);
    rule->warned_of = true;
  }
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
