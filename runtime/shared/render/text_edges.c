/* The text report's table of edges, and what `instr report --callers` shares with it. */
#include "shared/base/hash.h"
#include "shared/render/text.h"

#include <errno.h>

struct labelled_end {
  struct edge_end end;
  const char *label;
};

struct labelled_end *find_end(const struct table *labels, const struct edge_end *end) {
  return table_find(labels, hash_string(end->line, end->symbol), end, edge_end_order);
}

void add_end(struct table *labels, const struct edge_end *end, struct arena *arena) {
  if (!find_end(labels, end))
    table_add(labels, arena, hash_string(end->line, end->symbol),
              &(struct labelled_end){*end, NULL}, sizeof(struct labelled_end));
}

bool label_edge_ends(struct table *labels, const struct snapshot *snapshot,
                     const struct text_options *options, struct arena *arena) {
  for (size_t i = 0; i < snapshot->edges.count; i++) {
    const struct edge_row *edge = snapshot->edges.rows[i];
    add_end(labels, &edge->callee, arena);
    add_end(labels, &edge->caller, arena);
  }
  const char **chosen = choose_labels(labels->rows, labels->count, labels->count, options, arena);
  for (size_t i = 0; chosen && i < labels->count; i++)
    ((struct labelled_end *)labels->rows[i])->label = path_below(chosen[i], options->base_folder);
  return !arena->failed;
}

const char *label_of_end(const struct table *labels, const struct edge_end *end) {
  const struct labelled_end *found = find_end(labels, end);
  return !*end->name ? UNKNOWN_CALLER_LABEL : found ? found->label : end->name;
}

void note_edge(struct edge_notes *notes, const struct snapshot *run, const struct edge_row *edge) {
  notes->inexact |= !edge->exact;
  notes->unknown |= !has_caller(edge);
  notes->uncounted |= !find_function(run, &edge->callee);
}

void write_edge_notes(struct sink *sink, struct edge_notes notes) {
  if (notes.inexact)
    sink_text(sink, "  ~ not exact: the compiler may remove calls, or some did not reach this "
                    "callee\n");
  if (notes.unknown)
    sink_text(sink, "  " UNKNOWN_CALLER_LABEL ": as a rule, from code built without callers=\n");
  if (notes.uncounted)
    sink_text(sink, "  " UNCOUNTED_LABEL ": it may have more calls than these direct ones\n");
}

void cell_callee_place(struct columns *columns, const struct snapshot *run,
                       const struct edge_row *edge, const char *base_folder) {
  if (find_function(run, &edge->callee))
    cell_place(columns, path_below(edge->callee.file, base_folder), edge->callee.line);
  else
    cell_text(columns, UNCOUNTED_LABEL);
}

struct edge_view {
  const struct snapshot *run;
  struct edge_row *const *rows;
  const char *base_folder;
  struct table labels;
};

static void fill_edge(struct columns *columns, const void *context, size_t index) {
  const struct edge_view *view = context;
  const struct edge_row *edge = view->rows[index];
  cell_calls(columns, edge->calls, edge->exact);
  cell_text(columns, label_of_end(&view->labels, &edge->callee));
  cell_callee_place(columns, view->run, edge, view->base_folder);
  cell_text(columns, label_of_end(&view->labels, &edge->caller));
  cell_place(columns, path_below(edge->caller.file, view->base_folder), edge->caller.line);
}

void write_edge_table(struct sink *sink, const struct snapshot *snapshot,
                      const struct text_options *options) {
  size_t count = snapshot->edges.count;
  if (!count)
    return;
  struct edge_view view = {.run = snapshot,
                           .rows = (struct edge_row *const *)snapshot->edges.rows,
                           .base_folder = options->base_folder};
  struct edge_notes notes = {0};
  for (size_t i = 0; i < rows_shown(count, options); i++)
    note_edge(&notes, view.run, view.rows[i]);
  start_title(sink, edges_kind.title, options);
  end_title(sink, options);
  struct arena scratch = {0};
  if (label_edge_ends(&view.labels, snapshot, options, &scratch))
    write_table(sink,
                &(struct text_table){"edge", "calls function location caller location", ">npnp",
                                     count, fill_edge, &view},
                options);
  else
    sink->error = ENOMEM;
  arena_free(&scratch);
  write_edge_notes(sink, notes);
}
