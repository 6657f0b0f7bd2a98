#include "query.h"

#include <stdlib.h>
#include <string.h>

/* SQLite aligns an aggregate's memory less strictly than `struct sum` needs, so
   that memory holds only a pointer. */
static void exact_sum_step(sqlite3_context *context, int count, sqlite3_value **arguments) {
  (void)count;
  int type = sqlite3_value_type(*arguments);
  if (type == SQLITE_NULL)
    return;
  const char *text = type == SQLITE_FLOAT ? NULL : (const char *)sqlite3_value_text(*arguments);
  struct value number = text ? parse_number(text) : number_of(sqlite3_value_double(*arguments));
  struct sum **sum = sqlite3_aggregate_context(context, sizeof *sum);
  if (!sum) {
    sqlite3_result_error_nomem(context);
  } else if (!is_number(number)) {
    sqlite3_result_error(context, "exact_sum was given text that is not a number", -1);
  } else {
    if (!*sum)
      *sum = allocate(1, sizeof **sum);
    sum_add(*sum, number);
  }
}

static void exact_sum_end(sqlite3_context *context) {
  struct sum **sum = sqlite3_aggregate_context(context, 0);
  if (!sum || !*sum)
    return;
  struct value total = sum_total(*sum);
  free(*sum);
  if (!fits_sqlite(total))
    sqlite3_result_text(context, digits_of(total).text, -1, SQLITE_TRANSIENT);
  else if (total.kind == VALUE_INTEGER)
    sqlite3_result_int64(context, (int64_t)total.integer);
  else
    sqlite3_result_double(context, total.real);
}

static _Noreturn void reject(sqlite3 *connection, const char *sql) {
  const char *problem = sqlite3_errmsg(connection);
  bool may_mean_text = strstr(problem, "no such column") && strchr(sql, '"');
  die("--sql: %s; %s", problem,
      may_mean_text
          ? "text goes in single quotes, and --sql='select * from columns' lists the names"
          : "'instr events --help' lists the tables");
}

static sqlite3_stmt *prepare_query(sqlite3 *connection, const char *sql) {
  /* Or a misspelt "column" would be taken for text, whose sum is 0. */
  sqlite3_db_config(connection, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
  sqlite3_create_function(connection, "exact_sum", 1, SQLITE_UTF8, NULL, NULL, exact_sum_step,
                          exact_sum_end);
  sqlite3_stmt *query;
  const char *rest;
  if (sqlite3_prepare_v2(connection, sql, -1, &query, &rest) != SQLITE_OK)
    reject(connection, sql);
  sqlite3_stmt *second;
  if (sqlite3_prepare_v2(connection, rest, -1, &second, NULL) != SQLITE_OK || second || !query ||
      !sqlite3_stmt_readonly(query) || !sqlite3_column_count(query))
    die("--sql takes one query that only reads; for more, use --db and the sqlite3 command");
  if (sqlite3_bind_parameter_count(query))
    die("--sql: nothing gives the parameter %s a value; a column's name has no $ or ?",
        sqlite3_bind_parameter_name(query, 1) ? sqlite3_bind_parameter_name(query, 1) : "?");
  return query;
}

/* A blob may hold zero bytes, so it is shown as hexadecimal digits. */
static struct value result_cell(sqlite3_stmt *query, int column, struct arena *arena) {
  if (sqlite3_column_type(query, column) != SQLITE_BLOB)
    return sql_column(query, column);
  const unsigned char *bytes = sqlite3_column_blob(query, column);
  size_t size = (size_t)sqlite3_column_bytes(query, column);
  char *hex = arena_allocate(arena, 2 * size + 1);
  for (size_t i = 0; i < size; i++)
    snprintf(hex + 2 * i, 3, "%02X", bytes[i]);
  return text_value(hex);
}

void write_query(struct rows *rows, const struct database *database, const char *sql) {
  sqlite3_stmt *query = prepare_query(database->connection, sql);
  /* A query that fails at once leaves the output file alone. */
  bool more = sql_step(query);
  int width = sqlite3_column_count(query);
  struct arena arena = {0};
  const char **headings = arena_allocate(&arena, width * sizeof *headings);
  struct value *cells = arena_allocate(&arena, width * sizeof *cells);
  for (int i = 0; i < width; i++)
    headings[i] = arena_string(&arena, sqlite3_column_name(query, i));
  make_distinct(headings, width, (const char *[]){NULL}, &arena);
  rows_begin(rows, headings, width);
  for (; more; more = sql_step(query)) {
    struct arena blobs = {0};
    for (int i = 0; i < width; i++)
      cells[i] = result_cell(query, i, &blobs);
    rows_add(rows, cells);
    arena_free(&blobs);
  }
  rows_end(rows);
  sqlite3_finalize(query);
  arena_free(&arena);
}

/* Sets one cell for each key, and frees the texts that they had. */
static void load_context(struct value *cells, const struct names *keys, sqlite3_stmt *pairs,
                         int64_t id) {
  for (size_t i = 0; i < keys->table.count; i++) {
    free((char *)cells[i].text);
    cells[i] = text_value(NULL);
  }
  sql_bind(pairs, 1, integer_value(id));
  while (sql_step(pairs)) {
    const struct name *key = names_find(keys, sql_column(pairs, 0).text);
    cells[key->index] = text_value(format_text("%s", sql_column(pairs, 1).text));
  }
}

/* A CSV heading must list every key, so the events go through the database first. */
void write_raw_events(struct rows *rows, const struct database *database) {
  static const char *const fixed[] = {"event", "value", NULL};
  enum { FIXED = 2 };
  const struct names *keys = &database->reader->keys;
  size_t count = keys->table.count;
  struct arena arena = {0};
  const char **headings = arena_allocate(&arena, (FIXED + count) * sizeof *headings);
  struct value *cells = arena_allocate(&arena, (FIXED + count) * sizeof *cells);
  memcpy(headings, fixed, FIXED * sizeof *headings);
  memcpy(headings + FIXED, headings_for(keys, count, fixed, &arena), count * sizeof *headings);

  sqlite3 *connection = database->connection;
  sqlite3_stmt *events =
      sql_prepare(connection, "select id, name, value from events order by number");
  sqlite3_stmt *pairs = sql_prepare(connection, "select key, value from contexts where id = ?");
  rows_begin(rows, headings, FIXED + count);
  for (int64_t loaded = NO_CONTEXT; sql_step(events);) {
    int64_t id = sqlite3_column_int64(events, 0);
    if (id != loaded)
      load_context(cells + FIXED, keys, pairs, id);
    loaded = id;
    cells[0] = sql_column(events, 1);
    cells[1] = sql_column(events, 2);
    /* A number that SQLite could hold only as text. */
    if (cells[1].kind == VALUE_TEXT &&
        !names_find(&database->reader->events, cells[0].text)->is_text)
      cells[1] = parse_number(cells[1].text);
    rows_add(rows, cells);
  }
  rows_end(rows);
  load_context(cells + FIXED, keys, pairs, NO_CONTEXT);
  sqlite3_finalize(events);
  sqlite3_finalize(pairs);
  arena_free(&arena);
}
