/* The default view, and the functions that it leaves out for never being called. */
#include "coverage.h"
#include "views.h"

#include <string.h>

/* Files are grouped under their whole paths, which only the text shows shorter. */
static void shorten_paths(const struct row_kind *kind, struct table *table, const struct page *page,
                          struct arena *arena) {
  void **copies = arena_allocate(arena, table->count * sizeof *copies);
  for (size_t i = 0; i < table->count; i++) {
    copies[i] = memcpy(arena_allocate(arena, kind->row_size), table->rows[i], kind->row_size);
    const char **name = &VALUE(const char *, copies[i], kind->name);
    *name = path_below(*name, page->options.base_folder);
  }
  table->rows = copies;
}

static void write_hidden_functions(struct sink *sink, const struct view *view,
                                   const struct page *page) {
  const struct table *functions = &view->snapshot->functions;
  size_t called = functions->count;
  while (called && !facts_of(&functions_kind, functions->rows[called - 1]).calls)
    called--;
  if (called < functions->count && page->options.most_rows && !view->selection->grouping) {
    sink_text(sink, "Never called: ");
    write_counted(sink, functions->count - called, "function");
    sink_text(sink, ". See them with --never-called.\n");
  }
  if (!filter_is_empty(&view->selection->filter)) {
    uint64_t all_calls = total_calls(&page->options.whole->functions);
    sink_text(sink, "Filtered out: ");
    write_counted(sink, all_calls - total_calls(functions), "call");
    sink_text(sink, ". Shares are of the whole run.\n");
  }
}

void write_overview(struct sink *sink, const struct page *page, const void *context) {
  const struct view *view = context;
  struct snapshot shown = *view->snapshot;
  struct arena scratch = {0};
  bool by_file = view->selection->grouping == GROUP_BY_FILE;
  if (by_file)
    shown.functions =
        *list_files(&shown.functions, page->options.whole, &view->selection->filter, &scratch)
             .table;
  for (size_t i = 0; by_file && i < ROW_KIND_COUNT; i++)
    if (row_kinds[i] != &functions_kind && row_kinds[i]->file.type)
      shorten_paths(row_kinds[i], rows_of(&shown, row_kinds[i]), page, &scratch);
  report_text(sink, &shown, &page->options);
  if (by_file)
    write_coverage_doubts(sink, page->options.whole, view->has_objects, "");
  write_hidden_functions(sink, view, page);
  arena_free(&scratch);
}

struct idle_functions {
  void *const *rows;
  const char **labels;
  const char *base_folder;
};

static void fill_idle_function(struct columns *columns, const void *context, size_t index) {
  const struct idle_functions *idle = context;
  const struct function_row *row = idle->rows[index];
  cell_calls(columns, 0, row->exact);
  cell_text(columns, idle->labels[index]);
  cell_place(columns, path_below(row->file, idle->base_folder), row->line);
}

void write_never_called(struct sink *sink, const struct page *page, const void *context) {
  const struct view *view = context;
  const struct text_options *options = &page->options;
  const struct table *functions = &view->snapshot->functions;
  size_t shown = rows_shown(functions->count, options);
  struct arena scratch = {0};
  struct idle_functions idle = {
      functions->rows, choose_labels(functions->rows, functions->count, shown, options, &scratch),
      options->base_folder};
  write_processes(sink, &view->snapshot->processes, options);
  write_open_contexts(sink, &view->snapshot->open_contexts, options);
  start_title(sink, "Never called: ", options);
  write_part(sink, functions->count, options->whole->functions.count, "function");
  end_title(sink, options);
  write_table(sink,
              &(struct text_table){"function", "calls function location", ">np", functions->count,
                                   fill_idle_function, &idle},
              options);
  bool any_inexact = false;
  for (size_t i = 0; i < shown; i++)
    any_inexact |= !facts_of(&functions_kind, functions->rows[i]).exact;
  if (any_inexact)
    sink_text(sink, INEXACT_NOTE);
  sink_text(sink, "Not listed: unused inline functions of headers, and unused templates.\n");
  write_coverage_doubts(sink, options->whole, view->has_objects, "");
  arena_free(&scratch);
}
