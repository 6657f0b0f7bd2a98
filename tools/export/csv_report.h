#ifndef INSTR_TOOLS_EXPORT_CSV_REPORT_H
#define INSTR_TOOLS_EXPORT_CSV_REPORT_H

#include "common/sink.h"
#include "profile/snapshot.h"

/* One table of every row. The first column says what a row is, and the others are
   named as in the JSON report. */
void export_csv(struct sink *sink, const struct snapshot *snapshot);

#endif
