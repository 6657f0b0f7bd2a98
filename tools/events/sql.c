#include "sql.h"

#include "base/cli.h"

#include <math.h>

static void check(sqlite3 *connection, int result) {
  if (result != SQLITE_OK)
    die("SQLite: %s", sqlite3_errmsg(connection));
}

sqlite3 *sql_open(const char *path) {
  sqlite3 *connection;
  int result =
      sqlite3_open_v2(path, &connection, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
  check(connection, result);
  return connection;
}

void sql_execute(sqlite3 *connection, const char *sql) {
  check(connection, sqlite3_exec(connection, sql, NULL, NULL, NULL));
}

sqlite3_stmt *sql_prepare(sqlite3 *connection, const char *sql) {
  sqlite3_stmt *statement;
  check(connection, sqlite3_prepare_v2(connection, sql, -1, &statement, NULL));
  return statement;
}

bool sql_step(sqlite3_stmt *statement) {
  if (sqlite3_step(statement) == SQLITE_ROW)
    return true;
  check(sqlite3_db_handle(statement), sqlite3_reset(statement));
  return false;
}

void sql_run(sqlite3_stmt *statement, const struct value *parameters) {
  for (int i = sqlite3_bind_parameter_count(statement); i > 0; i--)
    sql_bind(statement, i, parameters[i - 1]);
  sql_step(statement);
}

bool fits_sqlite(struct value number) {
  return number.kind == VALUE_INTEGER ? number.integer == (int64_t)number.integer
                                      : !isnan(number.real);
}

void sql_bind(sqlite3_stmt *statement, int parameter, struct value value) {
  int result;
  if (value.kind == VALUE_MISSING)
    result = sqlite3_bind_null(statement, parameter);
  else if (value.kind == VALUE_TEXT)
    result = sqlite3_bind_text(statement, parameter, value.text, -1, SQLITE_TRANSIENT);
  else if (!fits_sqlite(value))
    result = sqlite3_bind_text(statement, parameter, digits_of(value).text, -1, SQLITE_TRANSIENT);
  else if (value.kind == VALUE_INTEGER)
    result = sqlite3_bind_int64(statement, parameter, (int64_t)value.integer);
  else
    result = sqlite3_bind_double(statement, parameter, value.real);
  check(sqlite3_db_handle(statement), result);
}

struct value sql_column(sqlite3_stmt *statement, int column) {
  int type = sqlite3_column_type(statement, column);
  if (type == SQLITE_INTEGER)
    return integer_value(sqlite3_column_int64(statement, column));
  if (type == SQLITE_FLOAT)
    return real_value(sqlite3_column_double(statement, column));
  return text_value((const char *)sqlite3_column_text(statement, column));
}
