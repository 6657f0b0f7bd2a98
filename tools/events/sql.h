/* Calls of SQLite that exit with its message when they fail. */
#ifndef INSTR_TOOLS_EVENTS_SQL_H
#define INSTR_TOOLS_EVENTS_SQL_H

#include "value.h"

#include <sqlite3.h>

/* An empty path gives a database on disk that goes away with the process. */
sqlite3 *sql_open(const char *path);
void sql_execute(sqlite3 *connection, const char *sql);
sqlite3_stmt *sql_prepare(sqlite3 *connection, const char *sql);
/* Returns false, and resets the statement, when there are no more rows. */
bool sql_step(sqlite3_stmt *statement);
/* Runs a statement that gives no rows, with these parameters. */
void sql_run(sqlite3_stmt *statement, const struct value *parameters);

/* SQLite has no NaN, and no integers outside int64_t. */
bool fits_sqlite(struct value number);
/* A number that does not fit becomes text. */
void sql_bind(sqlite3_stmt *statement, int parameter, struct value value);
/* A text lasts until the next step. A blob is read as text. */
struct value sql_column(sqlite3_stmt *statement, int column);

#endif
