/* One HTML file that works offline. */
#ifndef INSTR_TOOLS_EXPORT_HTML_H
#define INSTR_TOOLS_EXPORT_HTML_H

#include "common/sink.h"
#include "profile/snapshot.h"

/* Writes a finished snapshot, and the source files that it names. Failures are
   left in sink->error. A source file that cannot be read is noted in the page. */
void export_html(struct sink *sink, const struct snapshot *snapshot);

#endif
