/* The differences between two runs. */
#ifndef INSTR_TOOLS_DIFF_CHANGES_H
#define INSTR_TOOLS_DIFF_CHANGES_H

#include "report/filter.h"
#include "report/page.h"

/* One thing in both runs. It is new if `old_row` is NULL, and vanished if `new_row` is. */
struct change {
  const void *old_row;
  const void *new_row;
};

struct change_list {
  const struct row_kind *kind;
  struct change *changes;
  size_t count;
};

/* The check that --fail-above asks for. */
struct limit {
  const char *text; /* NULL if there is none */
  long double percent;
  uint64_t least_growth; /* in calls */
};

/* What the check made of each function. It passes over those that neither run called, unless it
   compared them. */
struct coverage {
  size_t compared;
  size_t below_least_growth; /* of those, the ones that only --min-calls lets pass */
  size_t inexact;
  size_t only_new;
  size_t only_old;
  size_t filtered_out;
  bool total_is_below_least_growth;
  bool has_old_count; /* some exact one that the filters admit */
  bool has_new_count;
};

/* How the processes of a run ended, other than by a normal exit with all their counts saved. */
struct endings {
  size_t left_on_purpose;   /* by _exit(0) or exec */
  size_t left_with_failure; /* by _exit with another status */
  size_t unseen_children;   /* which nothing shows to have died */
  size_t cut_short;
};

/* Of a run's processes: the highest peak, and the sum of the totals. */
struct heap_figures {
  bool followed;
  uint64_t peak;
  uint64_t total;
};

struct comparison {
  struct limit limit;
  const char *metric; /* the only one whose scopes are compared, or NULL */
  const struct snapshot *old_run;
  const struct snapshot *new_run;
  bool clocks_differ; /* so times are left out */
  /* What differs: rows above the limit first, then each metric's largest changes. */
  struct change_list lists[ROW_KIND_COUNT];
  size_t list_count;
  /* Of the functions whose counts are exact in both runs. */
  uint64_t old_calls;
  uint64_t new_calls;
  size_t unchanged_functions;
  size_t edges_left_out; /* since only one run counted their callees by caller */
  struct heap_figures old_heap;
  struct heap_figures new_heap;
  bool compares_heap;
  size_t functions_above;
  bool total_is_above;
  struct coverage coverage;
  struct endings endings[2]; /* of the old run and the new one */
  const char *no_verdict;    /* why the check can give none, or NULL */
};

/* A change in plain figures. What is missing from a run counts as zero. */
struct difference {
  struct facts facts; /* of the new row, if there is one */
  int64_t old_amount;
  int64_t new_amount;
  /* Of a scope: the cost of measuring, which has been taken out of the amounts. */
  uint64_t old_overhead;
  uint64_t new_overhead;
  bool rough;      /* that was most of what was measured */
  bool is_in_text; /* a new function with no calls is not, for one */
  bool exact;
  bool above;
  const char *status; /* "changed", "new" or "vanished" */
};

/* changes.c. The comparison points into the snapshots. */
void compare_runs(struct comparison *comparison, const struct filter *filter);
struct difference difference_of(const struct comparison *comparison, const struct row_kind *kind,
                                const struct change *change);
bool comparison_fails(const struct comparison *comparison);
void comparison_free(struct comparison *comparison);

/* endings.c */
void count_endings(struct comparison *comparison);

/* verdict.c, for a comparison with a limit. */
/* Why its functions give no evidence, or NULL. */
const char *why_nothing_compared(const struct comparison *comparison);
void write_verdict(struct sink *sink, const struct comparison *comparison,
                   const struct text_options *options);
void write_verdict_json(struct json *document, const struct comparison *comparison);

/* write_changes.c: takes a struct comparison. */
page_writer write_changes;
/* At most `most_rows` in each list, or of each metric, unless that is zero. */
void write_changes_json(struct sink *sink, const struct comparison *comparison, size_t most_rows);

#endif
