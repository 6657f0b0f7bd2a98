/* A database file that is written under a temporary name, and takes its real one
   only when it is whole. There is one at a time. Both calls exit on failure. */
#ifndef INSTR_TOOLS_EVENTS_DRAFT_H
#define INSTR_TOOLS_EVENTS_DRAFT_H

/* Refuses a `path` that holds anything but an idle SQLite database. Returns the
   name of an empty file beside it, which an early exit removes. */
const char *draft_begin(const char *path);
void draft_publish(void);

#endif
