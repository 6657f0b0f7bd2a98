/* Function coverage: how many of each file's functions were called, and what such a figure or a
   list of uncalled functions leaves out. */
#ifndef INSTR_TOOLS_REPORT_COVERAGE_H
#define INSTR_TOOLS_REPORT_COVERAGE_H

#include "filter.h"
#include "shared/render/report.h"

/* The list of functions of --group-by=file, with "called N of M" added to each row. `groups` has a
   row for each file, made of those functions of `whole` that the filter admits. The arena owns the
   result. */
struct report_list list_files(const struct table *groups, const struct snapshot *whole,
                              const struct filter *filter, struct arena *arena);
/* The text of such a list, as a text_options.write_functions. */
void write_files(struct sink *sink, const struct table *files, const struct text_options *options);

/* A line for each reason why the run's list of functions may not be the build's, after `prefix`. */
void write_coverage_doubts(struct sink *sink, const struct snapshot *whole, bool has_objects,
                           const char *prefix);

#endif
