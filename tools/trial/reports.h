/* The sanitizers' log files. */
#ifndef INSTR_TOOLS_TRIAL_REPORTS_H
#define INSTR_TOOLS_TRIAL_REPORTS_H

#include "trace.h"

/* Adds a note for each report, and for each place that leaked. Changes `log`. */
void read_reports(struct trace *trace, char *log, const struct traced_process *process);

#endif
