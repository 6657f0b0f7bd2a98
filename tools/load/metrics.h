/* Which metrics and clocks finished runs have. */
#ifndef INSTR_TOOLS_LOAD_METRICS_H
#define INSTR_TOOLS_LOAD_METRICS_H

#include "shared/rows/snapshot.h"

/* Whether some scope has it. Here and below, a NULL ends `runs`. */
bool has_metric(const struct snapshot *run, const char *metric);
bool any_has_metric(const struct snapshot *const *runs, const char *metric);
/* Exits, and offers `choices` and the metrics of the runs' scopes in its place. */
_Noreturn void reject_metric(const char *metric, const char *choices,
                             const struct snapshot *const *runs);
/* Exits unless `metric` is NULL, "calls", or in one of the runs. */
void check_metric(const char *metric, const struct snapshot *const *runs);

#define SEVERAL_CLOCKS "both wall and cpu"
/* Empty if no scope has a clock. */
const char *clock_of_run(const struct table *scopes);

#endif
