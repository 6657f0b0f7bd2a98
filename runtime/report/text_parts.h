/* The sections of the text report, and what they share. */
#ifndef INSTR_REPORT_TEXT_PARTS_H
#define INSTR_REPORT_TEXT_PARTS_H

#include "report/columns.h"
#include "report/report.h"

/* text_measures.c. Each writes nothing if it has no rows. */
void write_statistics(struct sink *sink, const struct snapshot *snapshot);
void write_events(struct sink *sink, const struct snapshot *snapshot, const char *base_folder);
void write_scopes(struct sink *sink, const struct snapshot *snapshot,
                  const struct text_options *options);
void write_loops(struct sink *sink, const struct snapshot *snapshot, const char *base_folder);

/* labels.c: a name for each of some rows, whose first two members are a name and
   a symbol. Rows that share a name get more. Returns NULL when out of memory. */
const char **choose_labels(void *const *rows, size_t count, size_t labelled,
                           const struct text_options *options, struct arena *arena);

#endif
