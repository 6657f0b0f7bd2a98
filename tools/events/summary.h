/* Count, sum, minimum, mean and maximum for each event, or each event and context. */
#ifndef INSTR_TOOLS_EVENTS_SUMMARY_H
#define INSTR_TOOLS_EVENTS_SUMMARY_H

#include "reader.h"
#include "rows.h"

/* Both arguments must outlast the summary. */
struct summary *summary_new(const struct reader *reader, const struct words *keys);
/* Adds an event, in the contexts that the reader has open. */
void summary_add(struct summary *summary, const struct name *name, struct value value);
/* Also warns of each key that never occurred. */
void summary_write(struct summary *summary, struct rows *rows);
/* Takes NULL too. */
void summary_free(struct summary *summary);

#endif
