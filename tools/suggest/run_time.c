/* How long the run would have taken with no instrumentation. */
#include "suggestion.h"

#include <string.h>

/* Too short an estimate only makes the suggestion cautious. */
static const double cost_margin = 1.25;
static const double most_slowdown = 25;
/* Beyond this share of a run, an error in the cost of a timer swamps what is left. */
static const double heavy_timing = 0.2;
static const uint64_t light_timing_divisor = 20;

/* The time for which any process ran, so a parent that waits for its children
   adds nothing. Zero if a process that did not exit may have run outside that. */
static uint64_t busy_microseconds(const struct table *processes) {
  uint64_t total = 0;
  uint64_t covered_until = 0;
  for (size_t i = 0; i < processes->count; i++) {
    const struct process_row *process = processes->rows[i];
    uint64_t end = add_counts(process->started, process->elapsed);
    bool overlaps = process->started && process->started < covered_until;
    if (!process->elapsed && !overlaps)
      return 0;
    if (overlaps && end <= covered_until)
      continue;
    total = add_counts(total, overlaps ? end - covered_until : process->elapsed);
    covered_until = end;
  }
  return total;
}

/* The time in scopes that timing hardly disturbed, which a plain run takes too. */
static double undisturbed_time(const struct table *scopes) {
  double total = 0;
  for (size_t i = 0; i < scopes->count; i++) {
    const struct scope_row *scope = scopes->rows[i];
    if (strcmp(scope->metric, "time") == 0 &&
        all_overhead(scope) < raw_flat(scope) / light_timing_divisor)
      total += (double)(scope->flat - scope->overhead_left);
  }
  return total;
}

bool estimate_plain_time(struct suggestion *suggestion, const struct snapshot *snapshot) {
  double elapsed = 1000 * (double)busy_microseconds(&snapshot->processes);
  double cost = suggestion->timing_cost;
  for (size_t i = 0; i < snapshot->functions.count; i++) {
    const struct function_row *function = snapshot->functions.rows[i];
    cost += COUNTED_CALL_COST * (double)function->calls;
  }
  double rest = elapsed - cost_margin * cost;
  suggestion->plain_time_is_rough = suggestion->timing_cost > heavy_timing * elapsed;
  double certain = suggestion->plain_time_is_rough ? undisturbed_time(&snapshot->scopes) : rest;
  rest = certain < rest ? certain : rest;
  suggestion->plain_time = rest > elapsed / most_slowdown ? rest : elapsed / most_slowdown;
  return elapsed > 0;
}
