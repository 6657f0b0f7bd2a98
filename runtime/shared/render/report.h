/* Writes a finished snapshot. The runtime and the command share this code, so
   it uses no stdio, malloc or locale. Failures are left in sink->error. */
#ifndef INSTR_RENDER_REPORT_H
#define INSTR_RENDER_REPORT_H

#include "shared/render/json.h"
#include "shared/render/units.h"
#include "shared/rows/snapshot.h"

#define REPORT_FORMAT "instr-report"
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
  const char *function_noun;    /* what a row of functions stands for, if they are grouped */
  const char *function_title;
  const char *title_start; /* in place of the empty line before a title */
  const char *title_end;
  void (*lay_out)(struct sink *sink, const struct text_table *table,
                  const struct text_options *options);
};

void report_text(struct sink *sink, const struct snapshot *snapshot,
                 const struct text_options *options);
void report_json(struct sink *sink, const struct snapshot *snapshot);

/* The part of `path` below `folder`, or all of it. */
const char *path_below(const char *path, const char *folder);

#endif
