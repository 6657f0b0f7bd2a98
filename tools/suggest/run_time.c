/* How long the run would have taken with no instrumentation. */
#include "suggestion.h"

/* Too short an estimate only makes the suggestion cautious. */
static const double cost_margin = 1.25;
static const double most_slowdown = 20;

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

bool estimate_plain_time(struct suggestion *suggestion, const struct snapshot *snapshot) {
  double elapsed = 1000 * (double)busy_microseconds(&snapshot->processes);
  for (size_t i = 0; i < snapshot->functions.count; i++) {
    const struct function_row *function = snapshot->functions.rows[i];
    suggestion->measuring_time += COUNTED_CALL_COST * (double)function->calls;
  }
  double rest = elapsed - cost_margin * suggestion->measuring_time;
  suggestion->plain_time = rest > elapsed / most_slowdown ? rest : elapsed / most_slowdown;
  suggestion->plain_time_is_rough = suggestion->measuring_time > elapsed / 2;
  return elapsed > 0;
}
