#include "rows.h"

#include "report/csv.h"
#include "report/shorten.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* After this much, the widths are fixed and a wider cell pushes its row out of line. */
enum { MOST_HELD_BYTES = 4 << 20 };

static void release_held_cells(struct rows *rows) {
  for (size_t i = 0; i < rows->held_count; i++)
    cell_text(&rows->columns, rows->held_cells[i]);
  rows->columns.sink = &rows->output.sink;
  for (size_t i = 0; i < rows->held_count; i++)
    cell_text(&rows->columns, rows->held_cells[i]);
}

static void hold_cell(struct rows *rows, const char *text) {
  rows->held_cells = make_room(rows->held_cells, rows->held_count, sizeof *rows->held_cells);
  rows->held_cells[rows->held_count++] = arena_string(&rows->arena, text);
  rows->held_bytes += sizeof text + strlen(text);
}

static void add_text_row(struct rows *rows, const struct value *cells) {
  for (size_t i = 0; i < rows->width; i++) {
    struct digits digits = is_number(cells[i]) ? digits_of(cells[i]) : (struct digits){"-"};
    const char *text = cells[i].kind == VALUE_TEXT ? cells[i].text : digits.text;
    if (rows->columns.sink) {
      cell_text(&rows->columns, text);
      continue;
    }
    hold_cell(rows, text);
    if (is_number(cells[i]))
      rows->alignment[i] = '>';
  }
  if (!rows->columns.sink && rows->held_bytes > MOST_HELD_BYTES)
    release_held_cells(rows);
}

static void write_csv_cell(struct rows *rows, size_t column, struct value cell) {
  struct sink *sink = &rows->output.sink;
  char *shown =
      cell.kind == VALUE_TEXT && rows->is_on_terminal ? printable_copy(cell.text, "") : NULL;
  if (cell.kind == VALUE_TEXT)
    csv_write_text(sink, shown ? shown : cell.text);
  else if (is_number(cell))
    sink_text(sink, digits_of(cell).text);
  sink_text(sink, column + 1 < rows->width ? "," : "\n");
  free(shown);
}

static void write_json_value(struct sink *sink, struct value value) {
  if (value.kind == VALUE_MISSING)
    sink_text(sink, "null");
  else if (value.kind == VALUE_TEXT)
    json_write_string(sink, value.text);
  else if (value.kind == VALUE_INTEGER || isfinite(value.real))
    sink_text(sink, digits_of(value).text);
  else /* JSON has no such numbers. */
    json_write_string(sink, isnan(value.real) ? "NaN" : value.real > 0 ? "Infinity" : "-Infinity");
}

static void write_json_row(struct rows *rows, const struct value *cells) {
  struct sink *sink = rows->format == ROWS_JSON ? json_item(&rows->list, NULL) : &rows->output.sink;
  struct json object = JSON_OBJECT(sink);
  for (size_t i = 0; i < rows->width; i++) {
    /* These keys are users' text. */
    json_text(&object, NULL, rows->headings[i]);
    sink_text(sink, ": ");
    write_json_value(sink, cells[i]);
  }
  json_end(&object);
  sink_repeat(sink, '\n', rows->format != ROWS_JSON);
}

void rows_begin(struct rows *rows, const char *const *headings, size_t width) {
  struct sink *sink = output_open(&rows->output, rows->path);
  rows->is_on_terminal = isatty(fileno(rows->output.file));
  rows->headings = headings;
  rows->width = width;
  if (rows->format == ROWS_TEXT) {
    rows->columns.widths = arena_allocate(&rows->arena, width * sizeof *rows->columns.widths);
    rows->columns.alignment = rows->alignment =
        memset(arena_allocate(&rows->arena, width + 1), '<', width);
    for (size_t i = 0; i < width; i++)
      hold_cell(rows, headings[i]);
  } else if (rows->format == ROWS_CSV) {
    for (size_t i = 0; i < width; i++)
      write_csv_cell(rows, i, text_value(headings[i]));
  } else if (rows->format == ROWS_JSON) {
    rows->list = (struct json){sink, "[\n  ", ",\n  ", "\n]", false};
  }
}

void rows_add(struct rows *rows, const struct value *cells) {
  if (rows->format == ROWS_TEXT)
    add_text_row(rows, cells);
  else if (rows->format == ROWS_CSV)
    for (size_t i = 0; i < rows->width; i++)
      write_csv_cell(rows, i, cells[i]);
  else
    write_json_row(rows, cells);
  rows->count++;
  /* This reports the error and exits, so a long export stops at a full disk. */
  if (rows->output.sink.error)
    output_close(&rows->output);
}

void rows_end(struct rows *rows) {
  if (rows->format == ROWS_TEXT && !rows->columns.sink)
    release_held_cells(rows);
  if (rows->format == ROWS_JSON) {
    json_end(&rows->list);
    sink_text(&rows->output.sink, "\n");
  }
  output_close(&rows->output);
  free(rows->held_cells);
  arena_free(&rows->arena);
}
