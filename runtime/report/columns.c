#include "report/columns.h"

/* A longer cell pushes its own row out of line, not every row. */
enum { WIDEST_COLUMN = 56, GAP = 2 };

void write_columns(struct sink *sink, const char *alignment,
                   void (*fill)(struct columns *, const void *context), const void *context) {
  struct columns columns = {.alignment = alignment};
  fill(&columns, context);
  columns.sink = sink;
  fill(&columns, context);
}

void cell_pair(struct columns *columns, const char *text, const char *suffix) {
  if (columns->take_cell) {
    columns->take_cell(columns, text, suffix);
    return;
  }
  size_t width = printable_width(span_of(text)) + printable_width(span_of(suffix));
  size_t *column_width = &columns->widths[columns->column];
  bool to_right = is_right_aligned(columns->alignment[columns->column]);
  bool last = !columns->alignment[columns->column + 1];
  columns->column = last ? 0 : columns->column + 1;
  if (!columns->sink) {
    if (width > *column_width && width <= WIDEST_COLUMN)
      *column_width = width;
    return;
  }
  size_t padding = *column_width > width ? *column_width - width : 0;
  columns->owed_spaces += GAP + (to_right ? padding : 0);
  if (width) {
    sink_repeat(columns->sink, ' ', columns->owed_spaces);
    sink_printable(columns->sink, text);
    sink_printable(columns->sink, suffix);
    columns->owed_spaces = 0;
  }
  columns->owed_spaces = last ? 0 : columns->owed_spaces + (to_right ? 0 : padding);
  sink_repeat(columns->sink, '\n', last);
}

void cell_text(struct columns *columns, const char *text) { cell_pair(columns, text, ""); }

void cell_calls(struct columns *columns, uint64_t calls, bool exact) {
  char buffer[32];
  struct sink number = sink_into(buffer, sizeof buffer);
  sink_grouped(&number, calls);
  cell_pair(columns, exact ? "" : "~", sink_string(&number));
}

void cell_count(struct columns *columns, uint64_t count) { cell_calls(columns, count, true); }

void cell_share(struct columns *columns, uint64_t part, uint64_t whole) {
  bool any = part > 0;
  while (whole > UINT64_MAX / 2000) {
    part /= 2;
    whole /= 2;
  }
  uint64_t tenths = whole ? (part * 1000 + whole / 2) / whole : 0;
  columns->share = tenths < 1000 ? (unsigned)tenths : 1000;
  char buffer[32];
  struct sink number = sink_into(buffer, sizeof buffer);
  sink_unsigned(&number, tenths / 10);
  sink_text(&number, ".");
  sink_unsigned(&number, tenths % 10);
  cell_pair(columns, any && !tenths ? "<0.1" : sink_string(&number), "%");
}

void cell_headings(struct columns *columns, const char *words) {
  char buffer[32];
  while (*words) {
    struct sink word = sink_into(buffer, sizeof buffer);
    while (*words && *words++ != ' ')
      sink_bytes(&word, words - 1, 1);
    cell_text(columns, sink_string(&word));
  }
}

void cell_place(struct columns *columns, const char *file, uint64_t line) {
  char buffer[32];
  struct sink suffix = sink_into(buffer, sizeof buffer);
  sink_text(&suffix, ":");
  sink_unsigned(&suffix, line);
  cell_pair(columns, file, *file ? sink_string(&suffix) : "");
}
