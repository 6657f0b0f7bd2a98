/* What every section of the text report is made of. */
#include "report/text_parts.h"

#include <string.h>

size_t rows_shown(size_t row_count, const struct text_options *options) {
  return options->most_rows && options->most_rows < row_count ? options->most_rows : row_count;
}

void fill_table(struct columns *columns, const struct text_table *table,
                const struct text_options *options) {
  cell_headings(columns, table->headings);
  for (size_t i = 0; i < rows_shown(table->row_count, options); i++)
    table->fill_row(columns, table->context, i);
}

void write_table(struct sink *sink, const struct text_table *table,
                 const struct text_options *options) {
  if (!table->row_count)
    return;
  if (options->lay_out) {
    options->lay_out(sink, table, options);
    return;
  }
  struct columns columns = {.alignment = table->alignment};
  fill_table(&columns, table, options);
  columns.sink = sink;
  fill_table(&columns, table, options);
}

void start_title(struct sink *sink, const char *text, const struct text_options *options) {
  sink_text(sink, options->title_start ? options->title_start : "\n");
  sink_text(sink, text);
}

void end_title(struct sink *sink, const struct text_options *options) {
  sink_text(sink, options->title_end ? options->title_end : "\n");
}

void write_counted(struct sink *sink, uint64_t count, const char *noun) {
  sink_grouped(sink, count);
  sink_text(sink, " ");
  sink_text(sink, noun);
  if (count != 1)
    sink_text(sink, noun[strlen(noun) - 1] == 's' ? "es" : "s");
}
