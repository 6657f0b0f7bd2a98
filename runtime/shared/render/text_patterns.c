/* The plugin's patterns that matched nothing. Only a whole run can tell, since any one file lacks
   most names. */
#include "shared/render/text.h"
#include "shared/spec/near_names.h"

#include <string.h>

static void write_unmatched(struct sink *sink, const struct pattern_row *pattern,
                            const struct table *near_names) {
  struct near_names near = {0};
  for (size_t i = 0; i < near_names->count; i++) {
    const struct near_name_row *row = near_names->rows[i];
    if (strcmp(row->key, pattern->key) == 0 && strcmp(row->pattern, pattern->pattern) == 0)
      near_names_add(&near, row->name,
                     row->distance < FAR_NAME ? (unsigned)row->distance : FAR_NAME);
  }
  sink_text(sink, "The build's ");
  sink_printable(sink, pattern->key);
  sink_text(sink, "=");
  sink_printable(sink, pattern->pattern);
  sink_text(sink, " matches nothing in this run's code");
  if (near.count && near.best[0].distance == IN_SYSTEM_HEADER)
    sink_text(sink, ", as a function in a system header needs its whole name or include-file=");
  write_near_names(sink, &near);
  sink_text(sink, near.count ? "\n" : ".\n");
}

void write_unmatched_patterns(struct sink *sink, const struct snapshot *run, const char *prefix) {
  enum { MOST_NAMED = 5 };
  size_t count = 0;
  for (size_t i = 0; i < run->patterns.count; i++) {
    const struct pattern_row *pattern = run->patterns.rows[i];
    if (pattern->matched || count++ >= MOST_NAMED)
      continue;
    sink_text(sink, prefix);
    write_unmatched(sink, pattern, &run->near_names);
  }
  if (count > MOST_NAMED) {
    sink_text(sink, prefix);
    sink_text(sink, "The same goes for ");
    write_counted(sink, count - MOST_NAMED, "more pattern");
    sink_text(sink, "; JSON lists them.\n");
  }
}
