/* libFirm's tables, with a column for each key or name. They are made last, when
   all the columns and their types are known. */
#include "base/cli.h"
#include "database.h"

#include <stdlib.h>

struct wide_table {
  const char *name;
  const char *id_type;
  const char *long_name;
  const char *cells; /* a query for the row, id, name and value of each cell, by row */
  const struct names *names;
  const char *(*type_of)(const struct database *database, const struct name *name);
};

static const char *type_of_key(const struct database *database, const struct name *key) {
  (void)database;
  return key->is_boolean && !key->is_text ? "int" : "text";
}

/* libFirm's queries count on doubles, as in `spills / nodes`. But where a double
   would round a value or a sum, a column has no type, which keeps integers whole. */
static const char *type_of_event(const struct database *database, const struct name *name) {
  if (name->is_text)
    return "text";
  if (database->columns[name->index].weight > LARGEST_SAFE_INTEGER)
    return "";
  return name->is_boolean ? "int" : "double";
}

static size_t columns_that_fit(sqlite3 *connection, const struct wide_table *table) {
  size_t room = (size_t)sqlite3_limit(connection, SQLITE_LIMIT_COLUMN, -1) - 1;
  size_t count = table->names->table.count;
  if (count <= room)
    return count;
  complain("SQLite's column limit lets the table %s hold only the first %zu of %zu names; "
           "the table %s has them all",
           table->name, room, count, table->long_name);
  return room;
}

static char *finish_sql(sqlite3_str *sql) {
  char *text = sqlite3_str_finish(sql);
  if (!text)
    die("the names are too long for an SQL statement");
  return text;
}

/* Returns the statement that inserts a row. */
static sqlite3_stmt *create_table(const struct database *database, const struct wide_table *table,
                                  size_t count) {
  sqlite3 *connection = database->connection;
  struct arena arena = {0};
  const char **headings = headings_for(table->names, count, (const char *[]){"id", NULL}, &arena);
  sqlite3_stmt *describe = sql_prepare(connection, "insert into columns values (?, ?, ?)");
  sqlite3_str *create = sqlite3_str_new(connection);
  sqlite3_str *insert = sqlite3_str_new(connection);
  sqlite3_str_appendf(create, "create table %s (id %s", table->name, table->id_type);
  sqlite3_str_appendf(insert, "insert into %s values (?", table->name);
  for (size_t i = 0; i < count; i++) {
    const struct name *name = table->names->table.rows[i];
    sqlite3_str_appendf(create, ", \"%w\" %s", headings[i], table->type_of(database, name));
    sqlite3_str_appendall(insert, ", ?");
    sql_run(describe, (struct value[]){text_value(table->name), text_value(headings[i]),
                                       text_value(name->text)});
  }
  sqlite3_str_appendall(create, ")");
  sqlite3_str_appendall(insert, ")");
  char *create_text = finish_sql(create);
  char *insert_text = finish_sql(insert);
  sql_execute(connection, create_text);
  sqlite3_stmt *statement = sql_prepare(connection, insert_text);
  sqlite3_free(create_text);
  sqlite3_free(insert_text);
  sqlite3_finalize(describe);
  arena_free(&arena);
  return statement;
}

static void add_table(const struct database *database, const struct wide_table *table) {
  size_t count = columns_that_fit(database->connection, table);
  sqlite3_stmt *insert = create_table(database, table, count);
  sqlite3_stmt *cells = sql_prepare(database->connection, table->cells);
  for (bool more = sql_step(cells); more;) {
    int64_t row = sqlite3_column_int64(cells, 0);
    sqlite3_clear_bindings(insert);
    sql_bind(insert, 1, sql_column(cells, 1));
    for (; more && sqlite3_column_int64(cells, 0) == row; more = sql_step(cells)) {
      const struct name *name = names_find(table->names, sql_column(cells, 2).text);
      if (name->index < count)
        sql_bind(insert, 2 + (int)name->index, sql_column(cells, 3));
    }
    sql_step(insert);
  }
  sqlite3_finalize(cells);
  sqlite3_finalize(insert);
}

void database_add_wide_tables(struct database *database) {
  sql_execute(database->connection,
              "create table columns (table_name text, column_name text, name text)");
  add_table(database, &(struct wide_table){"ctx", "integer primary key", "contexts",
                                           "select id, id, key, value from contexts order by id",
                                           &database->reader->keys, type_of_key});
  add_table(database,
            &(struct wide_table){"ev", "int", "events",
                                 "select ev_row, id, name, value from events order by number",
                                 &database->reader->events, type_of_event});
  sql_execute(database->connection, "create index evindex on ev (id)");
}
