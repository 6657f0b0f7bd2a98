/* Which metrics and clocks finished runs have. */
#ifndef INSTR_TOOLS_LOAD_METRICS_H
#define INSTR_TOOLS_LOAD_METRICS_H

#include "shared/rows/snapshot.h"

/* Exits unless `metric` is NULL, "calls", or in one of the runs. A NULL ends those. */
void check_metric(const char *metric, const struct snapshot *const *runs);

#define SEVERAL_CLOCKS "both wall and cpu"
/* Empty if no scope has a clock. */
const char *clock_of_run(const struct table *scopes);

#endif
