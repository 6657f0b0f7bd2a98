/* One HTML file that works offline. */
#ifndef INSTR_TOOLS_EXPORT_HTML_H
#define INSTR_TOOLS_EXPORT_HTML_H

#include "common/sink.h"
#include "profile/snapshot.h"

void export_html(struct sink *sink, const struct snapshot *snapshot);

#endif
