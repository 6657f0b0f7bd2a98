#include "shared/render/columns.h"

#include "shared/base/assertion.h"
#include "shared/base/real.h"
#include "shared/render/units.h"

#include <string.h>

/* A longer cell pushes its own row out of line, not every row. */
enum { WIDEST_COLUMN = 56 };

void write_columns(struct sink *sink, const char *alignment,
                   void (*fill)(struct columns *, const void *context), const void *context) {
  size_t widths[MOST_COLUMNS] = {0};
  ASSERT(strlen(alignment) <= MOST_COLUMNS);
  struct columns columns = {.alignment = alignment, .widths = widths};
  fill(&columns, context);
  columns.sink = sink;
  fill(&columns, context);
}

void align_cell(struct columns *columns, size_t width, size_t column_width, char kind) {
  size_t padding = column_width > width ? column_width - width : 0;
  bool to_right = kind == COLUMN_RIGHT || kind == COLUMN_SHARE || kind == COLUMN_CHANGE;
  columns->owed_spaces += COLUMN_GAP + (to_right ? padding : 0);
  if (width) {
    sink_repeat(columns->sink, ' ', columns->owed_spaces);
    columns->owed_spaces = 0;
  }
  columns->owed_spaces += to_right ? 0 : padding;
}

void cell_pair(struct columns *columns, const char *text, const char *suffix) {
  if (columns->take_cell) {
    columns->take_cell(columns, text, suffix);
  } else {
    size_t width = printable_width(span_of(text)) + printable_width(span_of(suffix));
    size_t *column_width = &columns->widths[columns->column];
    if (columns->sink) {
      align_cell(columns, width, *column_width, columns->alignment[columns->column]);
      sink_printable(columns->sink, text);
      sink_printable(columns->sink, suffix);
    } else if (width > *column_width && width <= WIDEST_COLUMN) {
      *column_width = width;
    }
  }
  if (columns->alignment[++columns->column])
    return;
  if (columns->sink)
    sink_repeat(columns->sink, '\n', 1);
  columns->column = columns->owed_spaces = 0;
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

void cell_signed(struct columns *columns, int64_t number) {
  char buffer[32];
  struct sink digits = sink_into(buffer, sizeof buffer);
  sink_signed(&digits, number);
  cell_text(columns, sink_string(&digits));
}

void cell_number(struct columns *columns, long double number) {
  char buffer[REAL_TEXT_SIZE];
  struct sink digits = sink_into(buffer, sizeof buffer);
  int64_t integer;
  if (!is_whole_number(number, &integer)) {
    format_real(buffer, (double)number);
    cell_text(columns, buffer);
    return;
  }
  sink_grouped(&digits, integer < 0 ? -(uint64_t)integer : (uint64_t)integer);
  cell_pair(columns, integer < 0 ? "-" : "", sink_string(&digits));
}

void cell_amount(struct columns *columns, const char *mark, uint64_t amount, const char *unit) {
  char buffer[96];
  struct sink text = sink_into(buffer, sizeof buffer);
  sink_amount(&text, amount, unit);
  cell_pair(columns, mark, sink_string(&text));
}
