/* Writes a finished snapshot. The runtime and the command share this code, so
   it uses no stdio, malloc or locale. Failures are left in sink->error. */
#ifndef INSTR_RENDER_REPORT_H
#define INSTR_RENDER_REPORT_H

#include "shared/render/json.h"
#include "shared/render/units.h"
#include "shared/rows/snapshot.h"

#define REPORT_FORMAT "instr-report"
/* The list that `instr report --tests` adds. No snapshot holds it. */
#define TESTS_LIST "tests"
#define INFINITY_SUFFIX "_infinity"
enum { REPORT_VERSION = 1 };

struct text_table;

/* With the rest zero, the text is complete and plain. */
struct text_options {
  /* Files below this folder are shown relative to it. May be NULL. */
  const char *base_folder;
  /* Gives a symbol's signature, or NULL, for rows that would look alike.
     Without it, such rows show their symbols. */
  const char *(*signature)(const char *symbol, struct arena *arena);
  size_t most_rows;             /* in each table */
  const struct snapshot *whole; /* what shares are of, if the rows are a selection */
  const char *function_title;
  /* Takes the place of the table of functions. May be NULL. */
  void (*write_functions)(struct sink *sink, const struct table *functions,
                          const struct text_options *options);
  const char *title_start; /* in place of the empty line before a title */
  const char *title_end;
  void (*lay_out)(struct sink *sink, const struct text_table *table,
                  const struct text_options *options);
};

void report_text(struct sink *sink, const struct snapshot *snapshot,
                 const struct text_options *options);
void report_json(struct sink *sink, const struct snapshot *snapshot);

/* The lists of a report, in the order of row_kinds. A view of the command may replace any of
   them with longer rows, and may add one of its own. */
struct report_lists {
  struct report_list {
    const struct row_kind *kind;
    const struct table *table;
  } each[ROW_KIND_COUNT + 1];
  size_t count;
};

struct report_lists lists_of(const struct snapshot *snapshot);
void report_lists_json(struct sink *sink, const struct report_lists *lists);

/* The part of `path` below `folder`, or all of it. */
const char *path_below(const char *path, const char *folder);

#endif
