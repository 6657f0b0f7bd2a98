/* The snapshot as the JSON that model.js reads. */
#ifndef INSTR_TOOLS_EXPORT_HTML_DATA_H
#define INSTR_TOOLS_EXPORT_HTML_DATA_H

#include "common/sink.h"
#include "export/html/sources.h"

/* The files must have been read already. Failures are left in sink->error. */
void write_page_data(struct sink *sink, const struct snapshot *snapshot,
                     const struct source_files *files);

#endif
