#include "callers.h"

#include <stdlib.h>
#include <string.h>

enum side { CALLERS, CALLEES };

static bool admits(const struct filter *filter, const struct edge_end *end) {
  return filter_admits(
      filter, &(struct facts){.name = end->name, .symbol = end->symbol, .file = end->file});
}

static const struct edge_end *subject_of(const struct edge_row *edge, enum side side) {
  return side == CALLERS ? &edge->callee : &edge->caller;
}

static const struct edge_end *far_end_of(const struct edge_row *edge, enum side side) {
  return side == CALLERS ? &edge->caller : &edge->callee;
}

static bool is_on_side(const struct callers_view *view, const struct edge_row *edge,
                       enum side side) {
  return *subject_of(edge, side)->name && admits(&view->subjects, subject_of(edge, side));
}

static bool is_shown(const struct callers_view *view, const struct edge_row *edge, enum side side) {
  return is_on_side(view, edge, side) && admits(view->others, far_end_of(edge, side));
}

static bool is_subject(const struct callers_view *view, const struct function_row *function) {
  struct facts facts = facts_of(&functions_kind, function);
  return filter_admits(&view->subjects, &facts);
}

static bool was_built_with_callers(const struct snapshot *run) {
  for (size_t i = 0; i < run->patterns.count; i++)
    if (strcmp(((const struct pattern_row *)run->patterns.rows[i])->key, "callers") == 0)
      return true;
  return false;
}

static bool has_subject(const struct callers_view *view) {
  const struct snapshot *run = view->run;
  for (size_t i = 0; i < run->edges.count; i++)
    if (is_on_side(view, run->edges.rows[i], CALLERS) ||
        is_on_side(view, run->edges.rows[i], CALLEES))
      return true;
  for (size_t i = 0; i < run->functions.count; i++)
    if (is_subject(view, run->functions.rows[i]))
      return true;
  return false;
}

void check_callers(const struct callers_view *view) {
  bool is_known = has_subject(view);
  if (is_known && view->run->edges.count)
    return;
  if (!is_known && filter_has_near_names(&view->subjects)) {
    filter_warn(&view->subjects);
    exit(STATUS_TROUBLE);
  }
  if (view->run->edges.count)
    die("'%s' matches no function of this run; one of a system header needs its exact name in "
        "callers=",
        view->subjects.included);
  if (was_built_with_callers(view->run))
    die("this run counted no calls by caller, since nothing that its callers= chose was called");
  die("this run counted no calls by caller; build with -fplugin-arg-instr-callers='%s', or '*'",
      view->subjects.included);
}

void select_callers(struct snapshot *into, const struct callers_view *view) {
  const struct snapshot *run = view->run;
  for (size_t i = 0; i < run->processes.count; i++)
    snapshot_add(into, &processes_kind, run->processes.rows[i]);
  for (size_t i = 0; i < run->functions.count; i++)
    if (is_subject(view, run->functions.rows[i]))
      snapshot_add(into, &functions_kind, run->functions.rows[i]);
  for (size_t i = 0; i < run->edges.count; i++)
    if (is_shown(view, run->edges.rows[i], CALLERS) || is_shown(view, run->edges.rows[i], CALLEES))
      snapshot_add(into, &edges_kind, run->edges.rows[i]);
}

struct side_table {
  const struct callers_view *view;
  const char *base_folder;
  const struct table *labels;
  enum side side;
  const struct edge_row **rows;
  size_t count;
  uint64_t calls;
  uint64_t unfiltered_calls;
  bool has_one_subject;
};

static void cell_end(struct columns *columns, const struct side_table *table,
                     const struct edge_row *edge, const struct edge_end *end) {
  cell_text(columns, label_of_end(table->labels, end));
  if (end == &edge->callee)
    cell_callee_place(columns, table->view->run, edge, table->base_folder);
  else
    cell_place(columns, path_below(end->file, table->base_folder), end->line);
}

static void fill_row(struct columns *columns, const void *context, size_t index) {
  const struct side_table *table = context;
  const struct edge_row *edge = table->rows[index];
  cell_calls(columns, edge->calls, edge->exact);
  cell_share(columns, edge->calls, table->unfiltered_calls);
  if (!table->has_one_subject)
    cell_end(columns, table, edge, subject_of(edge, table->side));
  cell_end(columns, table, edge, far_end_of(edge, table->side));
}

static void gather_side(struct side_table *table, struct arena *arena) {
  const struct table *edges = &table->view->selected->edges;
  const struct table *all = &table->view->run->edges;
  table->rows = arena_allocate(arena, edges->count * sizeof(void *));
  table->has_one_subject = true;
  for (size_t i = 0; i < edges->count; i++) {
    const struct edge_row *edge = edges->rows[i];
    if (!is_shown(table->view, edge, table->side))
      continue;
    table->rows[table->count++] = edge;
    table->calls = add_counts(table->calls, edge->calls);
    table->has_one_subject &=
        edge_end_order(subject_of(edge, table->side), subject_of(table->rows[0], table->side)) == 0;
  }
  for (size_t i = 0; i < all->count; i++) {
    const struct edge_row *edge = all->rows[i];
    if (is_on_side(table->view, edge, table->side))
      table->unfiltered_calls = add_counts(table->unfiltered_calls, edge->calls);
  }
}

static void write_side_title(struct sink *sink, const struct side_table *table,
                             const struct text_options *options) {
  start_title(sink, table->side == CALLERS ? "Callers of " : "Called by ", options);
  if (table->count && table->has_one_subject) {
    const struct edge_end *subject = subject_of(table->rows[0], table->side);
    bool is_counted = table->side == CALLEES || find_function(table->view->run, subject);
    sink_printable(sink, label_of_end(table->labels, subject));
    if (!is_counted) {
      sink_text(sink, " " UNCOUNTED_LABEL);
    } else if (*subject->file) {
      sink_text(sink, " (");
      sink_printable(sink, path_below(subject->file, table->base_folder));
      sink_text(sink, ":");
      sink_unsigned(sink, subject->line);
      sink_text(sink, ")");
    }
  } else {
    sink_printable(sink, table->view->subjects.included);
  }
  sink_text(sink, ": ");
  if (table->calls != table->unfiltered_calls) {
    sink_grouped(sink, table->calls);
    sink_text(sink, " of ");
  }
  if (table->unfiltered_calls)
    write_counted(sink, table->unfiltered_calls, "call");
  else
    sink_text(sink, "none seen");
  end_title(sink, options);
}

static void write_side(struct sink *sink, const struct side_table *table, struct edge_notes *notes,
                       const struct text_options *options, struct arena *arena) {
  write_side_title(sink, table, options);
  const char *headings =
      ARENA_JOIN(arena, "calls share ", table->has_one_subject ? "" : "function location ",
                 table->side == CALLERS ? "caller" : "callee", " location");
  write_table(sink,
              &(struct text_table){table->side == CALLERS ? "caller" : "callee", headings,
                                   table->has_one_subject ? ">%np" : ">%npnp", table->count,
                                   fill_row, table},
              options);
  for (size_t i = 0; i < rows_shown(table->count, options); i++)
    note_edge(notes, table->view->run, table->rows[i]);
}

/* A function that was called has an edge, if only from an unknown caller, unless callers= left it
   out. */
static void write_subjects_without_edges(struct sink *sink, const struct callers_view *view,
                                         struct arena *arena) {
  enum { MOST_NAMED = 3 };
  struct table callees = {0};
  for (size_t i = 0; i < view->run->edges.count; i++)
    add_end(&callees, &((const struct edge_row *)view->run->edges.rows[i])->callee, arena);
  size_t count = 0;
  for (size_t i = 0; i < view->selected->functions.count; i++) {
    const struct function_row *row = view->selected->functions.rows[i];
    struct edge_end end = end_of_function(row);
    if (!row->calls || find_end(&callees, &end) || count++ >= MOST_NAMED)
      continue;
    sink_text(sink, count == 1 ? "  called, but built without callers= for it: " : ", ");
    sink_printable(sink, row->name);
  }
  if (count > MOST_NAMED) {
    sink_text(sink, " and ");
    write_counted(sink, count - MOST_NAMED, "other");
  }
  sink_repeat(sink, '\n', count > 0);
}

void write_callers(struct sink *sink, const struct page *page, const void *context) {
  const struct callers_view *view = context;
  const struct text_options *options = &page->options;
  struct arena scratch = {0};
  struct table labels = {0};
  struct edge_notes notes = {0};
  label_edge_ends(&labels, view->run, options, &scratch);
  write_processes(sink, &view->run->processes, options);
  for (enum side side = CALLERS; side <= CALLEES; side++) {
    struct side_table table = {view, options->base_folder, &labels, .side = side};
    gather_side(&table, &scratch);
    write_side(sink, &table, &notes, options, &scratch);
    if (side == CALLERS)
      write_subjects_without_edges(sink, view, &scratch);
  }
  sink_text(sink, "  Callees are those called directly, from code built with callers= for them.\n");
  write_edge_notes(sink, notes);
  arena_free(&scratch);
}
