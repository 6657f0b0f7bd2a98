/* Where an event file that a run wrote is now. */
#ifndef INSTR_TOOLS_EVENTS_LOCATE_H
#define INSTR_TOOLS_EVENTS_LOCATE_H

#include "shared/rows/snapshot.h"

/* Returns a path for the caller to free. Warns if the file there may be another run's. */
char *locate_event_file(const struct event_file_row *file, const char *run);

#endif
