/* What the text report says beside its figures, for the views that have no such place.
   Each doubt is one line that starts with `prefix`. */
#ifndef INSTR_TOOLS_REPORT_DOUBTS_H
#define INSTR_TOOLS_REPORT_DOUBTS_H

#include "shared/base/sink.h"
#include "shared/rows/snapshot.h"

void write_doubt(struct sink *sink, bool applies, const char *prefix, const char *doubt);

/* On stderr: that some of the build's patterns matched nothing. */
void warn_of_unmatched_patterns(const struct snapshot *run, const char *prefix);
/* That some died, may still run, or lost counts. */
void write_process_doubts(struct sink *sink, const struct table *processes, const char *prefix);
/* That some counts are not exact. */
void write_count_doubts(struct sink *sink, const struct table *functions, const char *prefix);
/* That a call tree was full: the one of this scope's metric, or with NULL, any. */
void write_tree_doubts(struct sink *sink, const struct table *scopes, const struct scope_row *only,
                       const char *prefix);

#endif
