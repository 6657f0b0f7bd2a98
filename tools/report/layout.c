#include "layout.h"

#include "shorten.h"

#include <stdlib.h>
#include <string.h>

enum { BAR_WIDTH = 10, WIDEST_ALIGNED = 80, LEAST_NAME_WIDTH = 8 };

struct layout {
  struct columns columns; /* first, so that a cell finds the rest */
  const struct look *look;
  bool in_headings;
  bool used[MOST_COLUMNS];
  size_t bar_width;
};

static size_t table_width(const struct layout *layout) {
  size_t width = layout->bar_width ? COLUMN_GAP + layout->bar_width : 0;
  for (size_t i = 0; layout->columns.alignment[i]; i++)
    width += layout->used[i] ? COLUMN_GAP + layout->columns.widths[i] : 0;
  return width;
}

/* The columns that shrink when a table is too wide, in order, and to what width. For a share,
   it is the bar that shrinks. */
static const struct concession {
  char kind;
  size_t least;
} concessions[] = {{COLUMN_PLACE, 30},
                   {COLUMN_PROSE, 30},
                   {COLUMN_NAME, 48},
                   {COLUMN_PLACE, 20},
                   {COLUMN_SHARE, 5},
                   {COLUMN_NAME, 28},
                   {COLUMN_PROSE, 16},
                   {COLUMN_PLACE, 14},
                   {COLUMN_PLACE, 0},
                   {COLUMN_SHARE, 0},
                   {COLUMN_NAME, 20},
                   {COLUMN_PROSE, 0},
                   {COLUMN_NAME, LEAST_NAME_WIDTH}};

static void concede(struct layout *layout, size_t column, size_t least) {
  size_t total = table_width(layout);
  if (total <= layout->look->width)
    return;
  bool is_bar = layout->columns.alignment[column] == COLUMN_SHARE;
  size_t *width = is_bar ? &layout->bar_width : &layout->columns.widths[column];
  size_t excess = total - layout->look->width;
  if (*width > least)
    *width = least && *width - least > excess ? *width - excess : least;
  layout->used[column] &= is_bar || *width;
}

static void fit_width(struct layout *layout) {
  const char *kinds = layout->columns.alignment;
  size_t *widths = layout->columns.widths;
  size_t wanted[MOST_COLUMNS];
  memcpy(wanted, widths, sizeof wanted);
  for (size_t step = 0; step < sizeof concessions / sizeof *concessions; step++)
    for (size_t i = 0; kinds[i]; i++)
      if (kinds[i] == concessions[step].kind)
        concede(layout, i, concessions[step].least);
  /* Dropping a column may have freed more than was needed. */
  for (size_t i = 0; kinds[i]; i++)
    while (layout->used[i] && widths[i] < wanted[i] && table_width(layout) < layout->look->width)
      widths[i]++;
}

static void write_styled(struct layout *layout, const char *style, const char *text,
                         size_t column_width, char kind) {
  struct sink *sink = layout->columns.sink;
  bool styled = layout->look->colour && style && *text;
  align_cell(&layout->columns, display_width(text), column_width, kind);
  sink_text(sink, styled ? style : "");
  sink_text(sink, text);
  sink_text(sink, styled ? STYLE_END : "");
}

static void write_bar(struct layout *layout) {
  static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  size_t steps = layout->look->unicode ? 8 : 1;
  size_t share = layout->in_headings ? 0 : layout->columns.share;
  size_t length = (share * layout->bar_width * steps + 500) / 1000;
  char buffer[BAR_WIDTH * sizeof "█"];
  struct sink bar = sink_into(buffer, sizeof buffer);
  for (size_t i = 0; i < length / steps; i++)
    sink_text(&bar, layout->look->unicode ? "█" : "#");
  sink_text(&bar, eighths[length % steps]);
  write_styled(layout, "\033[36m", sink_string(&bar), layout->bar_width, COLUMN_LEFT);
}

static const char *style_of(const struct layout *layout, char kind, const char *cell) {
  if (layout->in_headings || kind == COLUMN_PLACE)
    return STYLE_DIM;
  if (kind == COLUMN_CHANGE)
    return *cell == '-' ? "\033[32m" : "\033[31m";
  return *cell == '~' && kind == COLUMN_RIGHT ? "\033[33m" : NULL;
}

static void write_cell(struct layout *layout, char *cell, size_t kept_bytes) {
  struct columns *columns = &layout->columns;
  char kind = columns->alignment[columns->column];
  size_t room = columns->widths[columns->column];
  size_t kept_width = display_width(cell) - display_width(cell + kept_bytes);
  if (layout->look->width && kept_width + LEAST_NAME_WIDTH <= room)
    shorten(cell + kept_bytes, room - kept_width, kind);
  else if (layout->look->width && display_width(cell) > room)
    shorten(cell, room, kind);
  write_styled(layout, style_of(layout, kind, cell), cell, room, kind);
  if (kind == COLUMN_SHARE && layout->bar_width)
    write_bar(layout);
}

static void measure_cell(struct layout *layout, const char *cell) {
  size_t column = layout->columns.column;
  size_t width = display_width(cell);
  layout->used[column] |= width && !layout->in_headings;
  if (width > layout->columns.widths[column] && (layout->look->width || width <= WIDEST_ALIGNED))
    layout->columns.widths[column] = width;
}

static void take_cell(struct columns *columns, const char *text, const char *suffix) {
  struct layout *layout = (struct layout *)columns;
  char *cell = printable_copy(text, suffix);
  bool has_prefix = *suffix && columns->alignment[columns->column] == COLUMN_NAME;
  if (!columns->sink)
    measure_cell(layout, cell);
  else if (layout->used[columns->column])
    write_cell(layout, cell, has_prefix ? strlen(text) : 0);
  free(cell);
  layout->in_headings &= columns->alignment[columns->column + 1] != 0;
}

void lay_out_table(struct sink *sink, const struct text_table *table,
                   const struct text_options *options, const struct look *look) {
  size_t widths[MOST_COLUMNS] = {0};
  struct layout layout = {
      .columns = {.alignment = table->alignment, .widths = widths, .take_cell = take_cell},
      .look = look,
      .in_headings = true};
  if (look->bars && strchr(table->alignment, COLUMN_SHARE))
    layout.bar_width = BAR_WIDTH;
  fill_table(&layout.columns, table, options);
  if (look->width)
    fit_width(&layout);
  layout.columns.sink = sink;
  layout.in_headings = true;
  fill_table(&layout.columns, table, options);
}
