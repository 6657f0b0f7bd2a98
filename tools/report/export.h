/* The formats that other programs read. Each takes a finished snapshot. */
#ifndef INSTR_TOOLS_REPORT_EXPORT_H
#define INSTR_TOOLS_REPORT_EXPORT_H

#include "shared/render/report.h"

/* One table of every row. The first column says what a row is, and the others are
   named as in the JSON report. */
void export_csv(struct sink *sink, const struct report_lists *lists);

/* For KCachegrind and callgrind_annotate. The events are calls, each metric, and
   loop iterations. The call graph comes from the edges and the scopes. */
void export_callgrind(struct sink *sink, const struct snapshot *snapshot);

/* Stacks for flamegraph.pl and speedscope: each path of one metric, with its flat
   amount. That is time if there is any, or else the first. A snapshot with no
   scopes gives each function alone, with its calls. */
void export_folded(struct sink *sink, const struct snapshot *snapshot);

/* Function coverage, as a tracefile for genhtml. The only lines that it counts are those on
   which functions start. Relative paths start from `source_root`, or stay relative if that is
   NULL. */
void export_lcov(struct sink *sink, const struct snapshot *snapshot, const char *source_root);

#endif
