/* One table for all kinds of row. Each field goes in the column of its name. */
#include "export.h"

#include "base/cli.h"
#include "csv.h"
#include "doubts.h"
#include "shorten.h"

#include <stdlib.h>
#include <string.h>

/* These keep their places. A field with another name adds a column, if some row has it. */
static const char fixed_headings[] =
    "type,name,symbol,file,line,calls,exact,metric,unit,accumulated,flat,overhead,id,parent,"
    "entries,iterations,count,sum,min,max,histogram,group,description,kind,value,spec,hits,"
    "executed,host,pid,finished,complete";

struct sheet {
  struct sink *sink;
  struct arena arena;
  struct column {
    const char *heading;
    const struct field *field; /* of the kind that is being written, or NULL */
  } * columns;
  size_t width;
};

static struct column *find_or_add_column(struct sheet *sheet, const char *heading) {
  for (size_t i = 0; i < sheet->width; i++)
    if (strcmp(sheet->columns[i].heading, heading) == 0)
      return &sheet->columns[i];
  sheet->columns = make_room(sheet->columns, sheet->width, sizeof *sheet->columns);
  sheet->columns[sheet->width] = (struct column){.heading = heading};
  return &sheet->columns[sheet->width++];
}

static bool has_field(const void *row, const struct field *field) {
  return !field->is_in_json || field->is_in_json(row);
}

static bool is_in_use(const struct table *table, const struct field *field) {
  size_t i = 0;
  while (i < table->count && !has_field(table->rows[i], field))
    i++;
  return i < table->count;
}

static void assign_columns(struct sheet *sheet, const struct row_kind *kind,
                           const struct table *table) {
  for (size_t i = 0; i < sheet->width; i++)
    sheet->columns[i].field = NULL;
  FOR_EACH_FIELD (field, kind)
    if (!(field->not_in & IN_CSV) && is_in_use(table, field))
      find_or_add_column(sheet, is_member(field, kind->name) ? "name" : field->key)->field = field;
}

static void write_field(struct sink *sink, const struct field *field, const void *row) {
  if (field_text(field, row)) {
    char *printable = printable_copy(field_text(field, row), "");
    csv_write_text(sink, printable);
    free(printable);
  } else if (field->member.type == TYPE_COUNT) {
    sink_unsigned(sink, count_in(row, field->member));
  } else if (field->member.type == TYPE_FLAG) {
    sink_text(sink, field_number(field, row) ? "true" : "false");
  } else if (field->member.type == TYPE_HISTOGRAM) {
    sink_histogram(sink, field_histogram(field, row));
  } else {
    sink_number(sink, field_number(field, row));
  }
}

/* `path` is NULL, unless the row is a scope with that path's figures. */
static void write_line(const struct sheet *sheet, const char *type, const void *row,
                       const struct path_row *path) {
  sink_text(sheet->sink, type);
  for (size_t i = 1; i < sheet->width; i++) {
    const struct column *column = &sheet->columns[i];
    sink_text(sheet->sink, ",");
    if (path && strcmp(column->heading, "id") == 0)
      sink_unsigned(sheet->sink, path->index);
    else if (path && path->parent && strcmp(column->heading, "parent") == 0)
      sink_unsigned(sheet->sink, path->parent->index);
    else if (column->field && has_field(row, column->field) &&
             !(path && strcmp(column->heading, "overhead_left") == 0))
      write_field(sheet->sink, column->field, row);
  }
  sink_text(sheet->sink, "\n");
}

static void write_list(struct sheet *sheet, const struct report_lists *lists, size_t index) {
  const struct row_kind *kind = lists->each[index].kind;
  const struct table *table = lists->each[index].table;
  const struct table *paths = lists->each[ROW_KIND_paths].table;
  if (!kind->noun || !table->count)
    return;
  assign_columns(sheet, kind, table);
  for (size_t i = 0; i < table->count; i++)
    write_line(sheet, kind->noun, table->rows[i], NULL);
  for (size_t i = 0; kind == &scopes_kind && i < paths->count; i++) {
    const struct path_row *path = paths->rows[i];
    struct scope_row scope = *path->scope;
    scope.calls = path->calls;
    scope.accumulated = path->accumulated;
    scope.flat = path->flat;
    scope.accumulated_overhead = path->accumulated_overhead;
    scope.overhead = path->overhead;
    write_line(sheet, "path", &scope, path);
  }
}

void export_csv(struct sink *sink, const struct report_lists *lists) {
  struct sheet sheet = {.sink = sink};
  for (struct span rest = span_of(fixed_headings), word; span_next_item(&rest, &word);)
    find_or_add_column(&sheet, arena_copy(&sheet.arena, word.begin, span_length(word)));
  for (size_t i = 0; i < lists->count; i++)
    if (lists->each[i].kind->noun)
      assign_columns(&sheet, lists->each[i].kind, lists->each[i].table);
  for (size_t i = 0; i < sheet.width; i++) {
    sink_text(sink, sheet.columns[i].heading);
    sink_text(sink, i + 1 < sheet.width ? "," : "\n");
  }
  for (size_t i = 0; i < lists->count; i++)
    if (i != ROW_KIND_processes)
      write_list(&sheet, lists, i);
  write_list(&sheet, lists, ROW_KIND_processes);
  /* Every other doubt has a column. */
  struct output errors;
  write_tree_doubts(output_to_stream(&errors, stderr, "stderr"), lists->each[ROW_KIND_scopes].table,
                    NULL, "instr: ");
  sink_flush(&errors.sink);
  free(sheet.columns);
  arena_free(&sheet.arena);
}
