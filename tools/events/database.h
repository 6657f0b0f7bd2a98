/* The events as an SQLite database. Every call exits on failure. */
#ifndef INSTR_TOOLS_EVENTS_DATABASE_H
#define INSTR_TOOLS_EVENTS_DATABASE_H

#include "reader.h"
#include "sql.h"

/* The id of events outside any context. As in libFirm, `ctx` has no row for it. */
enum { NO_CONTEXT = -1 };

/* What is known of one event name. */
struct event_column {
  int64_t last_row;         /* of `ev` */
  unsigned __int128 weight; /* the sum of its integers, without their signs */
};

struct database {
  sqlite3 *connection;
  const struct reader *reader;
  const char *path;             /* NULL if it is temporary */
  struct event_column *columns; /* by the name's index */
  size_t column_count;

  sqlite3_stmt *insert_event, *insert_context, *find_signature, *insert_signature;
  uint64_t context_changes; /* the reader's, when `context_id` was found */
  int64_t context_id;
  int64_t context_count;
  int64_t row; /* of `ev` */
};

/* With a NULL path it is temporary. The reader and the path must outlast it. */
struct database *database_new(const struct reader *reader, const char *path);
/* These add to the long form, in the contexts that the reader has open. */
void database_add_event(struct database *database, const struct name *name, struct value value);
void database_add_context(struct database *database);
/* wide.c: makes `ctx`, `ev` and `columns` from the finished long form. */
void database_add_wide_tables(struct database *database);
/* Puts the file in place. From then on the database can only be read. */
void database_commit(struct database *database);
/* Takes NULL too. */
void database_free(struct database *database);

#endif
