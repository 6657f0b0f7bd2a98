/* The text report. Processes, edges, scopes and patterns have files of their own. */
#include "shared/base/assertion.h"
#include "shared/render/text.h"

#include <errno.h>
#include <string.h>

enum { MOST_EVENT_FILES_IN_BRIEF = 2 };

void write_part(struct sink *sink, uint64_t part, uint64_t whole, const char *noun) {
  sink_grouped(sink, part);
  sink_text(sink, " of ");
  write_counted(sink, whole, noun);
}

uint64_t total_calls(const struct table *functions) {
  uint64_t calls = 0;
  for (size_t i = 0; i < functions->count; i++)
    calls = add_counts(calls, ((const struct function_row *)functions->rows[i])->calls);
  return calls;
}

struct function_view {
  struct function_row *const *rows;
  const char *base_folder;
  const char **labels;
  uint64_t all_calls;
};

static void fill_function(struct columns *columns, const void *context, size_t index) {
  const struct function_view *view = context;
  const struct function_row *row = view->rows[index];
  cell_calls(columns, row->calls, row->exact);
  cell_share(columns, row->calls, view->all_calls);
  cell_text(columns, view->labels[index]);
  cell_place(columns, path_below(row->file, view->base_folder), row->line);
}

/* Those that were called come first. */
static void write_functions(struct sink *sink, const struct table *functions,
                            const struct text_options *options) {
  struct function_view view = {.rows = (struct function_row *const *)functions->rows,
                               .base_folder = options->base_folder};
  size_t called = 0;
  bool any_inexact = false;
  for (; called < functions->count && view.rows[called]->calls; called++) {
    view.all_calls = add_counts(view.all_calls, view.rows[called]->calls);
    any_inexact |= !view.rows[called]->exact && called < rows_shown(functions->count, options);
  }
  start_title(sink, options->function_title ? options->function_title : "Functions: ", options);
  write_counted(sink, view.all_calls, "call");
  sink_text(sink, " to ");
  write_part(sink, called, functions->count, "function");
  end_title(sink, options);
  if (options->whole)
    view.all_calls = total_calls(&options->whole->functions);
  struct arena scratch = {0};
  view.labels = choose_labels(functions->rows, functions->count, rows_shown(called, options),
                              options, &scratch);
  if (scratch.failed)
    sink->error = ENOMEM;
  else
    write_table(sink,
                &(struct text_table){"function", "calls share function location", ">%np", called,
                                     fill_function, &view},
                options);
  arena_free(&scratch);
  if (any_inexact)
    sink_text(sink, INEXACT_NOTE);
}

static void write_event_files(struct sink *sink, const struct table *files,
                              const struct text_options *options) {
  for (size_t i = 0; i < files->count; i++) {
    if (options->most_rows && i == MOST_EVENT_FILES_IN_BRIEF) {
      sink_text(sink, "  and to ");
      write_counted(sink, files->count - i, "more file");
      sink_text(sink, "\n");
      return;
    }
    const struct event_file_row *row = files->rows[i];
    sink_text(sink, "  written to ");
    sink_printable(sink, path_below(row->path, options->base_folder));
    sink_text(sink, "\n");
  }
}

/* The table of any other kind of row. */
struct field_view {
  const struct row_kind *kind;
  const char *base_folder;
  void **rows;
  const char **labels; /* NULL unless the rows belong to functions */
  const struct field *fields[MOST_COLUMNS];
  char alignment[MOST_COLUMNS + 1];
};

/* Columns come in this order, and within it in the order of their fields. */
enum column_group { FIGURES, CHOICES, TEXTS, PLACE, HISTOGRAMS, NOT_SHOWN };

static enum column_group group_of(const struct row_kind *kind, const struct field *field) {
  if (field->not_in & IN_TEXT || is_member(field, kind->symbol) || is_member(field, kind->line))
    return NOT_SHOWN;
  return is_member(field, kind->file)           ? PLACE
         : field->member.type == TYPE_CHOICE    ? CHOICES
         : field->member.type == TYPE_TEXT      ? TEXTS
         : field->member.type == TYPE_HISTOGRAM ? HISTOGRAMS
                                                : FIGURES;
}

/* Returns their headings. */
static const char *choose_columns(struct field_view *view, struct arena *arena) {
  static const char alignments[] = {COLUMN_RIGHT, COLUMN_LEFT, COLUMN_NAME, COLUMN_PLACE,
                                    COLUMN_PROSE};
  const char *headings = "";
  size_t count = 0;
  for (enum column_group group = 0; group < NOT_SHOWN; group++)
    FOR_EACH_FIELD (field, view->kind) {
      if (group_of(view->kind, field) != group)
        continue;
      ASSERT(count < MOST_COLUMNS);
      view->fields[count] = field;
      view->alignment[count++] = alignments[field->is_prose ? HISTOGRAMS : group];
      const char *heading = field->heading ? field->heading : field->key;
      headings = ARENA_JOIN(arena, headings, group == PLACE ? "location" : heading, " ");
    }
  return headings;
}

static void fill_fields(struct columns *columns, const void *context, size_t index) {
  const struct field_view *view = context;
  const void *row = view->rows[index];
  for (size_t i = 0; view->alignment[i]; i++) {
    const struct field *field = view->fields[i];
    const char *text = field_text(field, row);
    if (view->alignment[i] == COLUMN_PLACE) {
      cell_place(columns, path_below(text, view->base_folder), count_in(row, view->kind->line));
    } else if (view->labels && is_member(field, view->kind->name)) {
      cell_text(columns, view->labels[index]);
    } else if (text) {
      cell_text(columns, text);
    } else if (field->member.type == TYPE_HISTOGRAM) {
      char buffer[1024];
      struct sink histogram = sink_into(buffer, sizeof buffer);
      sink_histogram(&histogram, field_histogram(field, row));
      cell_text(columns, sink_string(&histogram));
    } else if (field->member.type == TYPE_COUNT && !is_exact(view->kind, row)) {
      cell_calls(columns, count_in(row, field->member), false);
    } else {
      cell_number(columns, field_number(field, row));
    }
  }
}

static const char **label_rows(const struct field_view *view, size_t count,
                               const struct text_options *options, struct arena *arena) {
  struct named_row *names = arena_allocate(arena, count * sizeof *names);
  void **rows = arena_allocate(arena, count * sizeof *rows);
  if (arena->failed)
    return NULL;
  for (size_t i = 0; i < count; i++) {
    names[i] = (struct named_row){text_in(view->rows[i], view->kind->name),
                                  text_in(view->rows[i], view->kind->symbol)};
    rows[i] = &names[i];
  }
  return choose_labels(rows, count, rows_shown(count, options), options, arena);
}

static void write_fields(struct sink *sink, const struct row_kind *kind, const struct table *table,
                         const struct text_options *options) {
  struct arena scratch = {0};
  struct field_view view = {.kind = kind,
                            .base_folder = options->base_folder,
                            .rows = arena_allocate(&scratch, table->count * sizeof *view.rows)};
  size_t count = 0;
  for (size_t i = 0; view.rows && i < table->count; i++)
    if (!kind->is_idle || !kind->is_idle(table->rows[i]))
      view.rows[count++] = table->rows[i];
  if (kind->symbol.type)
    view.labels = label_rows(&view, count, options, &scratch);
  const char *headings = choose_columns(&view, &scratch);
  start_title(sink, kind->title, options);
  end_title(sink, options);
  if (scratch.failed)
    sink->error = ENOMEM;
  else
    write_table(
        sink, &(struct text_table){kind->noun, headings, view.alignment, count, fill_fields, &view},
        options);
  bool are_exact = true;
  for (size_t i = 0; i < rows_shown(count, options); i++)
    are_exact &= is_exact(kind, view.rows[i]);
  sink_text(sink, are_exact ? "" : INEXACT_NOTE);
  arena_free(&scratch);
}

void report_text(struct sink *sink, const struct snapshot *snapshot,
                 const struct text_options *options) {
  ASSERT(snapshot->is_finished);
  for (size_t i = 0; i < ROW_KIND_COUNT; i++) {
    const struct row_kind *kind = row_kinds[i];
    const struct table *table = rows_of(snapshot, kind);
    bool has_files = kind == &events_kind && snapshot->event_files.count;
    if (kind == &processes_kind)
      write_processes(sink, table, options);
    else if (kind == &open_contexts_kind)
      write_open_contexts(sink, table, options);
    else if (kind == &patterns_kind)
      write_unmatched_patterns(sink, snapshot, "");
    else if (kind == &functions_kind)
      (options->write_functions ? options->write_functions : write_functions)(sink, table, options);
    else if (kind == &edges_kind)
      write_edge_table(sink, snapshot, options);
    else if (kind == &scopes_kind)
      write_scopes(sink, table, options);
    else if (kind->noun && (table->count || has_files))
      write_fields(sink, kind, table, options);
    if (has_files)
      write_event_files(sink, &snapshot->event_files, options);
  }
}
