/* The differences between two runs. */
#ifndef INSTR_TOOLS_VIEWS_CHANGES_H
#define INSTR_TOOLS_VIEWS_CHANGES_H

#include "filter.h"
#include "page.h"

/* One thing in both runs. It is new if `old_row` is NULL, and vanished if `new_row` is. */
struct change {
  const void *old_row;
  const void *new_row;
};

struct change_list {
  enum measure measure;
  struct change *changes;
  size_t count;
};

/* match.c: pairs the rows of one measure, whatever their lines and build folders.
   The caller frees the list. */
struct change_list match_rows(const struct snapshot *old_run, const struct snapshot *new_run,
                              enum measure measure);

/* The check that --fail-above asks for. */
struct limit {
  const char *text; /* NULL if there is none */
  long double percent;
  uint64_t least_growth; /* in calls */
};

struct comparison {
  struct limit limit;
  /* What differs: rows above the limit first, then the largest changes. */
  struct change_list lists[MEASURE_COUNT];
  /* Of the functions whose counts are exact in both runs. */
  uint64_t old_calls;
  uint64_t new_calls;
  size_t unchanged_functions;
  size_t functions_above;
  bool total_is_above;
};

/* A change in plain figures. What is missing from a run counts as zero. */
struct difference {
  struct facts facts; /* of the new row, if there is one */
  int64_t old_amount;
  int64_t new_amount;
  bool exact;
  bool above;
  const char *status; /* "changed", "new" or "vanished" */
};

/* changes.c. The comparison points into the snapshots. */
void compare_runs(struct comparison *comparison, const struct snapshot *old_run,
                  const struct snapshot *new_run, const struct filter *filter);
struct difference difference_of(const struct comparison *comparison, enum measure measure,
                                const struct change *change);
bool comparison_fails(const struct comparison *comparison);
void comparison_free(struct comparison *comparison);

/* changes_text.c: takes a struct comparison. */
page_writer write_changes;
/* changes_json.c: at most `most_rows` in each list, unless that is zero. */
void write_changes_json(struct sink *sink, const struct comparison *comparison, size_t most_rows);

#endif
