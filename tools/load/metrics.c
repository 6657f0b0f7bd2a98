#include "metrics.h"

#include "base/cli.h"

#include <stdlib.h>
#include <string.h>

static bool has_metric(const struct snapshot *run, const char *metric) {
  for (size_t i = 0; i < run->scopes.count; i++)
    if (strcmp(((const struct scope_row *)run->scopes.rows[i])->metric, metric) == 0)
      return true;
  return false;
}

void check_metric(const char *metric, const struct snapshot *const *runs) {
  if (!metric || strcmp(metric, "calls") == 0)
    return;
  for (size_t r = 0; runs[r]; r++)
    if (has_metric(runs[r], metric))
      return;
  struct text known;
  FILE *list = text_open(&known);
  for (size_t r = 0; runs[r]; r++) {
    struct scope_row *const *rows = (struct scope_row *const *)runs[r]->scopes.rows;
    for (size_t i = 0; i < runs[r]->scopes.count; i++)
      if ((!i || strcmp(rows[i - 1]->metric, rows[i]->metric) != 0) &&
          !(r && has_metric(runs[0], rows[i]->metric)))
        fprintf(list, ", %s", rows[i]->metric);
  }
  die("%s metric '%s'; choose from calls%s", runs[1] ? "neither run has the" : "this run has no",
      metric, text_close(&known));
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
