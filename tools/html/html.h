/* One HTML file that works offline. */
#ifndef INSTR_TOOLS_HTML_HTML_H
#define INSTR_TOOLS_HTML_HTML_H

#include "shared/base/sink.h"
#include "shared/rows/snapshot.h"

struct html_options {
  const struct snapshot *whole; /* which shares are of */
  bool is_part;                 /* some rows of `whole` were left out */
  bool without_source;
  const char *source_root; /* a real path, below which any file may be shown; or NULL */
};

/* Writes a finished snapshot, and the source files that belong to it. Failures are
   left in sink->error. A source file that cannot be read is noted in the page. */
void export_html(struct sink *sink, const struct snapshot *snapshot,
                 const struct html_options *options);

#endif
