/* Rows that come from a committed database. Both calls exit on failure. */
#ifndef INSTR_TOOLS_EVENTS_QUERY_H
#define INSTR_TOOLS_EVENTS_QUERY_H

#include "database.h"
#include "rows.h"

/* The result of the user's query. */
void write_query(struct rows *rows, const struct database *database, const char *sql);
/* Every event in order, with a column for each key. */
void write_raw_events(struct rows *rows, const struct database *database);

#endif
