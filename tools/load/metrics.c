#include "metrics.h"

#include "base/cli.h"

#include <stdlib.h>
#include <string.h>

bool has_metric(const struct snapshot *run, const char *metric) {
  for (size_t i = 0; i < run->scopes.count; i++)
    if (strcmp(((const struct scope_row *)run->scopes.rows[i])->metric, metric) == 0)
      return true;
  return false;
}

/* The index of the first run that has it, or of the NULL that ends the runs. */
static size_t first_with_metric(const struct snapshot *const *runs, const char *metric) {
  size_t r = 0;
  while (runs[r] && !has_metric(runs[r], metric))
    r++;
  return r;
}

bool any_has_metric(const struct snapshot *const *runs, const char *metric) {
  return runs[first_with_metric(runs, metric)];
}

void reject_metric(const char *metric, const char *choices, const struct snapshot *const *runs) {
  struct text known;
  FILE *list = text_open(&known);
  size_t r = 0;
  for (; runs[r]; r++) {
    struct scope_row *const *rows = (struct scope_row *const *)runs[r]->scopes.rows;
    for (size_t i = 0; i < runs[r]->scopes.count; i++)
      if ((!i || strcmp(rows[i - 1]->metric, rows[i]->metric) != 0) &&
          first_with_metric(runs, rows[i]->metric) == r)
        fprintf(list, ", %s", rows[i]->metric);
  }
  die("%s metric '%s'; choose from %s%s",
      r == 1   ? "this run has no"
      : r == 2 ? "neither run has the"
               : "no run has the",
      metric, choices, text_close(&known));
}

void check_metric(const char *metric, const struct snapshot *const *runs) {
  if (metric && strcmp(metric, "calls") != 0 && !any_has_metric(runs, metric))
    reject_metric(metric, "calls", runs);
}

const char *clock_of_run(const struct table *scopes) {
  const char *clock = "";
  for (size_t i = 0; i < scopes->count; i++) {
    const struct scope_row *row = scopes->rows[i];
    if (*row->clock && *clock && strcmp(row->clock, clock) != 0)
      return SEVERAL_CLOCKS;
    clock = *row->clock ? row->clock : clock;
  }
  return clock;
}
