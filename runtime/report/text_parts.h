/* The sections of the text report, and what they share. */
#ifndef INSTR_REPORT_TEXT_PARTS_H
#define INSTR_REPORT_TEXT_PARTS_H

#include "report/columns.h"
#include "report/report.h"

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

/* text.c */
void write_processes(struct sink *sink, const struct table *processes,
                     const struct text_options *options);
uint64_t total_calls(const struct table *functions);
#define INEXACT_NOTE                                                                               \
  "  ~ not exact: the compiler may remove const, pure, constexpr and built-in calls\n"

/* text_measures.c */
bool is_same_metric(const struct scope_row *left, const struct scope_row *right);
/* The flat amounts of all the scopes that have the metric of this one. */
uint64_t metric_total(const struct table *scopes, const struct scope_row *scope);

/* labels.c: a name for each of the first `labelled` rows, whose first two members are
   a name and a symbol. Rows that share a name get more. Returns NULL when out of memory. */
const char **choose_labels(void *const *rows, size_t count, size_t labelled,
                           const struct text_options *options, struct arena *arena);

#endif
