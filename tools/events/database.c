/* The long form, which is filled as the events are read. */
#include "database.h"

#include "base/cli.h"
#include "base/replace.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* `value` has no type, so that SQLite converts nothing. These two definitions also show that instr
   wrote a database, so a change to them must still let `own_tables` find the old ones. */
#define EVENTS_TABLE                                                                               \
  "events (number integer primary key, id integer, name text, value, ev_row integer)"
#define CONTEXTS_TABLE                                                                             \
  "contexts (id integer, key text, value text, primary key (id, key)) without rowid"

/* A failed draft is thrown away, so it needs no journal. */
static const char schema[] =
    "pragma journal_mode = off; pragma synchronous = off; pragma temp_store = file;"
    "begin; create table " EVENTS_TABLE "; create table " CONTEXTS_TABLE ";"
    "create temp table signatures (signature text primary key, id integer) without rowid;";

static const char own_tables[] =
    "select 1 from sqlite_master where sql in ('CREATE TABLE " EVENTS_TABLE "',"
    " 'CREATE TABLE " CONTEXTS_TABLE "') or type = 'table' and name in ('ctx', 'ev', 'columns')"
    " limit 1 offset 4";

/* What a user has added would be lost. An index and SQLite's own tables hold nothing of theirs. */
static const char additions[] =
    "select type || ' ' || name from sqlite_master where type != 'index'"
    " and name not in ('events', 'contexts', 'ctx', 'ev', 'columns') and name not glob 'sqlite_*'"
    " union all select 'column ' || added.name"
    " from (select 'ctx' as wide union select 'ev'), pragma_table_info(wide) as added"
    " where added.name != 'id' and (wide, added.name) not in"
    " (select table_name, column_name from columns)"
    " union all select 'column ' || name from pragma_table_info('columns') where cid > 2";

/* The first value that a query gives, for the caller to free; NULL if it gives none. Sets *error if
   it fails. */
static char *first_value(sqlite3 *connection, const char *query, int *error) {
  sqlite3_stmt *statement = NULL;
  int result = sqlite3_prepare_v2(connection, query, -1, &statement, NULL);
  result = result == SQLITE_OK ? sqlite3_step(statement) : result;
  char *value = result == SQLITE_ROW ? format_text("%s", sqlite3_column_text(statement, 0)) : NULL;
  *error = value || result == SQLITE_DONE ? *error : result;
  sqlite3_finalize(statement);
  return value;
}

static void refuse_other_database(const char *path) {
  /* With ./ in front, SQLite takes no name for a URI. */
  char *plain_path = format_text("%s%s", *path == '/' ? "" : "./", path);
  sqlite3 *connection;
  /* Opened only to read, a database in WAL mode would be left with two more files beside it. */
  int error = sqlite3_open_v2(plain_path, &connection, SQLITE_OPEN_READWRITE, NULL);
  char *is_own = error ? NULL : first_value(connection, own_tables, &error);
  char *added = is_own ? first_value(connection, additions, &error) : NULL;
  sqlite3_close(connection);
  if (error == SQLITE_NOTADB)
    die("%s is not an SQLite database, so it will not be replaced", path);
  if (error)
    die("cannot tell whether instr wrote %s, so it will not be replaced: %s", path,
        sqlite3_errstr(error));
  if (!is_own)
    die("%s is a database that instr did not write, so it will not be replaced", path);
  if (added)
    die("%s has the %s, which instr did not write, so it will not be replaced", path, added);
  free(is_own);
  free(plain_path);
}

/* SQLite would apply the old database's journal to the new one. */
static void refuse_journal(const char *path, const char *suffix) {
  char *target = realpath(path, NULL);
  char *journal =
      format_text("%s%s%s", target || *path == '/' ? "" : "./", target ? target : path, suffix);
  struct stat status;
  if (stat(journal, &status) == 0 && status.st_size > 0)
    die("%s is in use or was not closed, since %s exists", path, journal);
  free(journal);
  free(target);
}

/* Exits unless `path` is missing, is empty, or holds an idle database that instr wrote. */
static void check_replaceable(const char *path) {
  refuse_journal(path, "-wal");
  refuse_journal(path, "-journal");
  struct stat status;
  if (stat(path, &status) != 0)
    return;
  if (!S_ISREG(status.st_mode))
    die("%s is not an SQLite database, so it will not be replaced", path);
  if (status.st_size)
    refuse_other_database(path);
}

struct database *database_new(const struct reader *reader, const char *path) {
  if (path)
    check_replaceable(path);
  sqlite3 *connection = sql_open(path ? replace_begin(path) : "");
  sql_execute(connection, schema);
  struct database *database = allocate(1, sizeof *database);
  *database = (struct database){
      .connection = connection,
      .reader = reader,
      .path = path,
      .insert_event = sql_prepare(connection, "insert into events values (null, ?, ?, ?, ?)"),
      .insert_context = sql_prepare(connection, "insert into contexts values (?, ?, ?)"),
      .find_signature = sql_prepare(connection, "select id from signatures where signature = ?"),
      .insert_signature = sql_prepare(connection, "insert into signatures values (?, ?)"),
      .context_changes = UINT64_MAX};
  return database;
}

static int compare_keys(const void *left, const void *right) {
  return COMPARE_NUMBERS(((const struct name *)left)->index, ((const struct name *)right)->index);
}

/* The same text for the same open contexts, in whatever order they were pushed.
   The caller frees it. */
static char *signature_of(const struct reader *reader) {
  size_t count = reader->open_key_count;
  void **keys = memcpy(allocate(count, sizeof *keys), reader->open_keys, count * sizeof *keys);
  sort_rows(keys, count, compare_keys);
  struct text text;
  FILE *stream = text_open(&text);
  for (size_t i = 0; i < count; i++) {
    const struct name *key = keys[i];
    fprintf(stream, "%zu %zu %s", key->index, strlen(key->value), key->value);
  }
  free(keys);
  return text_close(&text);
}

/* There may be as many contexts as events, so the ones seen are kept on disk. */
static int64_t find_or_add_context(struct database *database) {
  const struct reader *reader = database->reader;
  if (!reader->open_key_count)
    return NO_CONTEXT;
  char *signature = signature_of(reader);
  int64_t id = 0;
  sql_bind(database->find_signature, 1, text_value(signature));
  while (sql_step(database->find_signature))
    id = sqlite3_column_int64(database->find_signature, 0);
  if (!id) {
    id = ++database->context_count;
    sql_run(database->insert_signature, (struct value[]){text_value(signature), integer_value(id)});
    for (size_t i = 0; i < reader->open_key_count; i++) {
      const struct name *key = reader->open_keys[i];
      sql_run(database->insert_context,
              (struct value[]){integer_value(id), text_value(key->text), text_value(key->value)});
    }
  }
  free(signature);
  return id;
}

void database_add_context(struct database *database) { find_or_add_context(database); }

void database_add_event(struct database *database, const struct name *name, struct value value) {
  if (name->index == database->column_count) {
    database->columns = make_room(database->columns, name->index, sizeof *database->columns);
    database->columns[database->column_count++] = (struct event_column){0};
  }
  struct event_column *column = &database->columns[name->index];
  bool context_changed = database->context_changes != database->reader->context_changes;
  if (context_changed) {
    database->context_changes = database->reader->context_changes;
    database->context_id = find_or_add_context(database);
  }
  /* As in libFirm, a row of `ev` ends at a push, a pop or a name that it already has. */
  database->row += context_changed || column->last_row == database->row;
  column->last_row = database->row;
  if (value.kind == VALUE_INTEGER)
    column->weight += value.integer < 0 ? -value.integer : value.integer;
  sql_run(database->insert_event,
          (struct value[]){integer_value(database->context_id), text_value(name->text), value,
                           integer_value(database->row)});
}

void database_commit(struct database *database) {
  sql_execute(database->connection, "commit; drop table signatures");
  if (database->path) {
    check_replaceable(database->path);
    replace_commit();
  }
  sql_execute(database->connection, "pragma query_only = on");
}

void database_free(struct database *database) {
  if (!database)
    return;
  sqlite3_finalize(database->insert_event);
  sqlite3_finalize(database->insert_context);
  sqlite3_finalize(database->find_signature);
  sqlite3_finalize(database->insert_signature);
  sqlite3_close(database->connection);
  free(database->columns);
  free(database);
}
