/* The long form, which is filled as the events are read. */
#include "database.h"

#include "cli.h"
#include "replace.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* A failed draft is thrown away, so it needs no journal. `value` has no type, so
   that SQLite converts nothing. */
static const char schema[] =
    "pragma journal_mode = off; pragma synchronous = off; pragma temp_store = file;"
    "begin;"
    "create table events (number integer primary key, id integer, name text, value,"
    " ev_row integer);"
    "create table contexts (id integer, key text, value text, primary key (id, key))"
    " without rowid;"
    "create temp table signatures (signature text primary key, id integer) without rowid;";

static bool has_sqlite_header(const char *path) {
  static const char expected[] = "SQLite format 3";
  char header[sizeof expected] = "";
  FILE *file = fopen(path, "r+e");
  if (!file)
    die("cannot write %s: %s", path, strerror(errno));
  size_t size = fread(header, 1, sizeof header, file);
  fclose(file);
  return size == sizeof header && memcmp(header, expected, size) == 0;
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

/* Exits if `path` holds anything but an idle database. To SQLite, an empty file is one. */
static void check_replaceable(const char *path) {
  refuse_journal(path, "-wal");
  refuse_journal(path, "-journal");
  struct stat status;
  if (stat(path, &status) == 0 &&
      (!S_ISREG(status.st_mode) || (status.st_size && !has_sqlite_header(path))))
    die("%s is not an SQLite database, so it will not be replaced", path);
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
