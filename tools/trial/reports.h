/* The sanitizers' log files. */
#ifndef INSTR_TOOLS_TRIAL_REPORTS_H
#define INSTR_TOOLS_TRIAL_REPORTS_H

#include "trace.h"

/* Each process adds a dot and its pid. */
#define REPORT_FILE "report"

/* Gives `add` a note for each report, and for each place that leaked. Changes `log`. */
void read_reports(char *log, pid_t pid, void (*add)(void *, struct note), void *context);

#endif
