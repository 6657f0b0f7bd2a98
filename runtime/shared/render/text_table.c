/* What every section of the text report is made of. */
#include "shared/render/text.h"

#include "shared/base/hash.h"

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
  size_t widths[MOST_COLUMNS] = {0};
  struct columns columns = {.alignment = table->alignment, .widths = widths};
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

struct label_use {
  const char *label;
  const char *symbol; /* of the first row that has it */
  bool is_ambiguous;  /* another symbol has it too */
};

static int label_order(const void *left, const void *right) {
  return strcmp(((const struct label_use *)left)->label, ((const struct label_use *)right)->label);
}

/* Returns NULL if the label is new, and there is no `add_to` or no memory. */
static struct label_use *note_use(struct table *uses, const char *label, const char *symbol,
                                  struct arena *add_to) {
  struct label_use key = {label, symbol, false};
  uint64_t hash = hash_string(0, label);
  struct label_use *use = table_find(uses, hash, &key, label_order);
  if (use)
    use->is_ambiguous |= strcmp(use->symbol, symbol) != 0;
  return use || !add_to ? use : table_add(uses, add_to, hash, &key, sizeof key);
}

static struct named_row names_of(const void *row) {
  struct named_row names;
  memcpy(&names, row, sizeof names);
  return names;
}

/* Overloads and template instances share a short name, so they need their signatures. Two
   local classes of one function can share even those. */
const char **choose_labels(void *const *rows, size_t count, size_t labelled,
                           const struct text_options *options, struct arena *arena) {
  struct table names = {0};
  struct table signatures = {0};
  const char **labels = arena_allocate(arena, labelled * sizeof *labels);
  for (size_t i = 0; i < count; i++) {
    struct named_row row = names_of(rows[i]);
    note_use(&names, row.name, row.symbol, i < labelled ? arena : NULL);
  }
  for (size_t i = 0; !arena->failed && i < labelled; i++) {
    struct named_row row = names_of(rows[i]);
    labels[i] = row.name;
    if (!note_use(&names, row.name, row.symbol, NULL)->is_ambiguous ||
        strcmp(row.name, row.symbol) == 0)
      continue;
    const char *signature = options->signature ? options->signature(row.symbol, arena) : NULL;
    labels[i] = signature ? signature : ARENA_JOIN(arena, row.name, " [", row.symbol, "]");
    if (signature)
      note_use(&signatures, signature, row.symbol, arena);
  }
  for (size_t i = 0; signatures.count && !arena->failed && i < labelled; i++) {
    const char *symbol = names_of(rows[i]).symbol;
    const struct label_use *use = note_use(&signatures, labels[i], symbol, NULL);
    if (use && use->is_ambiguous)
      labels[i] = ARENA_JOIN(arena, labels[i], " [", symbol, "]");
  }
  return arena->failed ? NULL : labels;
}

const char *path_below(const char *path, const char *folder) {
  size_t length = folder ? strlen(folder) : 0;
  bool below = length && strncmp(path, folder, length) == 0 && path[length] == '/';
  return below ? path + length + 1 : path;
}
