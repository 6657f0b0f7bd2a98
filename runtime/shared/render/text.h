/* The sections of the text report, and what they share. */
#ifndef INSTR_RENDER_TEXT_H
#define INSTR_RENDER_TEXT_H

#include "shared/render/columns.h"
#include "shared/render/report.h"

struct text_table {
  const char *noun; /* for one row */
  const char *headings;
  const char *alignment;
  size_t row_count; /* those beyond options->most_rows included */
  void (*fill_row)(struct columns *columns, const void *context, size_t index);
  const void *context;
};

/* text_table.c */
size_t rows_shown(size_t row_count, const struct text_options *options);
/* The headings, then the rows that are shown. */
void fill_table(struct columns *columns, const struct text_table *table,
                const struct text_options *options);
void write_table(struct sink *sink, const struct text_table *table,
                 const struct text_options *options);
void start_title(struct sink *sink, const char *text, const struct text_options *options);
void end_title(struct sink *sink, const struct text_options *options);
/* "1 loop", or "2,000 processes". */
void write_counted(struct sink *sink, uint64_t count, const char *noun);

struct named_row {
  const char *name;
  const char *symbol;
};

/* A name for each of the first `labelled` rows, which start as a named_row does. Different
   symbols get different labels. Returns NULL when out of memory. */
const char **choose_labels(void *const *rows, size_t count, size_t labelled,
                           const struct text_options *options, struct arena *arena);

/* text_edges.c */
void write_edge_table(struct sink *sink, const struct snapshot *snapshot,
                      const struct text_options *options);
#define UNKNOWN_CALLER_LABEL "(unknown)"
#define UNCOUNTED_LABEL "(not counted)"
/* A set of the ends of edges, in a table that starts zeroed. */
void add_end(struct table *labels, const struct edge_end *end, struct arena *arena);
struct labelled_end *find_end(const struct table *labels, const struct edge_end *end);
/* Adds all the snapshot's, each with a label. Returns false when out of memory. */
bool label_edge_ends(struct table *labels, const struct snapshot *snapshot,
                     const struct text_options *options, struct arena *arena);
const char *label_of_end(const struct table *labels, const struct edge_end *end);
void cell_callee_place(struct columns *columns, const struct snapshot *run,
                       const struct edge_row *edge, const char *base_folder);
/* What a reader must know of the edges that were shown. */
struct edge_notes {
  bool inexact;
  bool unknown;
  bool uncounted;
};
void note_edge(struct edge_notes *notes, const struct snapshot *run, const struct edge_row *edge);
void write_edge_notes(struct sink *sink, struct edge_notes notes);

/* text_patterns.c: a line for each, after `prefix`. */
void write_unmatched_patterns(struct sink *sink, const struct snapshot *run, const char *prefix);

/* text_processes.c */
void write_processes(struct sink *sink, const struct table *processes,
                     const struct text_options *options);
/* A line for each thread that has any. */
void write_open_contexts(struct sink *sink, const struct table *contexts,
                         const struct text_options *options);
/* A line for each reason that some have, after `prefix`. */
void write_partial_memory(struct sink *sink, const struct table *processes, const char *prefix);

/* text.c */
/* "3 of 7 functions". */
void write_part(struct sink *sink, uint64_t part, uint64_t whole, const char *noun);
uint64_t total_calls(const struct table *functions);
#define INEXACT_NOTE                                                                               \
  "  ~ not exact: the compiler may remove const, pure, constexpr and built-in calls\n"

/* text_scopes.c */
void write_scopes(struct sink *sink, const struct table *scopes,
                  const struct text_options *options);
bool is_same_metric(const struct scope_row *left, const struct scope_row *right);
bool has_sleepers(const struct table *scopes);
/* All the scopes that have the metric of this one, as one row of their flat amounts. */
struct scope_row metric_total(const struct table *scopes, const struct scope_row *scope);
/* For such a total of time, a line that names the clock and what was taken out, unless it is
   plain wall-clock time. Further lines tell of other measures' cost, and of untimed calls. */
void write_time_note(struct sink *sink, const char *before, const struct scope_row *total);
/* The same for each clock of these scopes. */
void write_time_notes(struct sink *sink, const char *before, const struct table *scopes);
/* What goes before a scope's amounts. */
const char *mark_of_accumulated(const struct scope_row *row);
const char *mark_of_flat(const struct scope_row *row);
/* Gathers the marks of the rows that are shown, so that each is explained once below them. */
struct scope_notes {
  bool rough, slept;
};
void note_scope(struct scope_notes *notes, const struct scope_row *row);
void write_scope_notes(struct sink *sink, struct scope_notes notes);
#define MOSTLY_OVERHEAD_NOTE "  * rough: the measuring itself was most of what was measured\n"

#endif
