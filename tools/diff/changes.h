/* The differences between the old runs and the new one, and what --fail-above makes of them. */
#ifndef INSTR_TOOLS_DIFF_CHANGES_H
#define INSTR_TOOLS_DIFF_CHANGES_H

#include "base/words.h"
#include "matching.h"
#include "report/filter.h"
#include "report/page.h"

/* What --fail-above can check. */
enum metric {
  NO_METRIC,
  METRIC_CALLS,
  METRIC_LOOPS,
  METRIC_MEMORY,
  METRIC_STATISTICS,
  METRIC_EVENTS,
  METRIC_END
};

/* What --metric names: metrics that can be checked, and the metrics of scopes, such as time. */
struct metric_choice {
  const char **names;
  size_t count; /* zero if the option was not given */
  bool is_checked[METRIC_END];
};

/* One number that each row of a kind has, such as a loop's iterations. Each figure makes one list
   of the output. Every kind has a main figure, and scopes and events have a second one too: their
   accumulated bytes and their sums. */
struct figure {
  size_t kind_index; /* in row_kinds */
  const struct row_kind *kind;
  const char *list;    /* its key in JSON */
  const char *heading; /* follows the kind's title */
  const char *noun;    /* for one row */
  const char *plural;  /* as in "the iterations of 3 loops" */
  enum metric metric;
  struct member second; /* where a row has it, if this is a second figure */
  bool has_total;
  bool is_zero_if_missing; /* since a run lists only the rows that it touched */
};

enum { MOST_FIGURES = ROW_KIND_COUNT + 2 };

/* The least and the most of one figure in the old runs. */
struct range {
  int64_t least;
  int64_t most;
};

/* The old runs as one. It points into their snapshots. */
struct baseline {
  struct arena arena;
  struct table rows[ROW_KIND_COUNT]; /* each from the first run that has it */
  struct table ranges[MOST_FIGURES]; /* of the unstable rows */
};

struct limit {
  const char *text; /* the value of --fail-above, or NULL */
  long double percent;
  uint64_t least_growth;
};

enum growth { WITHIN_LIMIT, BELOW_LEAST_GROWTH, PAST_LIMIT };

/* One figure, before and after. What is missing from a run counts as zero. */
struct amounts {
  int64_t before; /* in the first old run that has it */
  int64_t after;
  struct range range;
  enum growth growth; /* whether or not its metric is checked */
  bool has_doubled;   /* it is unstable, but far above its range and past the limit */
};

static inline bool is_unstable(const struct amounts *amounts) {
  return amounts->range.least != amounts->range.most;
}

/* The old amount, or for an unstable figure the point of its range that is nearest the new one. */
static inline int64_t nearest_old_amount(const struct amounts *amounts) {
  struct range range = amounts->range;
  return amounts->after > range.most    ? range.most
         : amounts->after < range.least ? range.least
                                        : amounts->after;
}

/* Each of these is a table of its own in the text. */
enum section { SECTION_MAIN, SECTION_TOO_SMALL, SECTION_UNSTABLE };

struct change {
  struct pair rows;
  struct facts facts; /* of the new row, if there is one */
  struct amounts amounts;
  /* Of a scope: the cost of measuring, which has been taken out of the amounts. */
  uint64_t old_overhead;
  uint64_t new_overhead;
  enum section section;
  bool rough;      /* that cost was most of what was measured */
  bool is_in_text; /* false for a row that only JSON has, such as a new function with no calls */
  bool exact;
  bool above; /* it fails the check */
};

/* How many rows of one figure had each outcome in the check. A row that is zero in every run counts
   in `compared` if it was compared, but is never counted as excused. */
struct tally {
  size_t compared;
  size_t not_zero;           /* of those */
  size_t unchanged;          /* and not zero, whether exact or not */
  size_t past_limit;         /* of those compared */
  size_t below_least_growth; /* the ones that only --min-calls lets pass */
  size_t unstable;
  size_t doubled; /* of the unstable ones */
  size_t inexact;
  size_t only_new;
  size_t only_old;
  size_t filtered_out;
  bool has_old_count; /* some exact one that the filters admit */
  bool has_new_count;
  struct amounts total;  /* of the rows that are exact and stable */
  int64_t gained;        /* the part of the new total that is in new rows */
  int64_t lost_unstable; /* the most that the unstable rows which vanished had */
};

struct change_list {
  struct figure figure;
  struct change *changes; /* those to show, in order */
  size_t count;
  struct tally tally;
  size_t uncheckable_past_limit; /* rows that no --metric checks, such as times */
};

/* How the processes of the runs ended, other than by a normal exit with all their counts saved. */
struct endings {
  size_t left_on_purpose;   /* by _exit(0) or exec */
  size_t left_with_failure; /* by _exit with another status */
  size_t unseen_children;   /* which nothing shows to have died */
  size_t cut_short;
};

/* Of a run's processes: the highest peak, and the sum of the totals. */
enum { HEAP_PEAK, HEAP_TOTAL, HEAP_FIGURE_COUNT };

struct heap_figures {
  bool followed;
  size_t partial; /* how many processes have partial memory figures */
  uint64_t bytes[HEAP_FIGURE_COUNT];
};

struct comparison {
  /* The caller sets these. */
  const struct snapshot *const *runs; /* the old ones, the new one, and NULL */
  char *const *paths;
  size_t old_count;
  struct limit limit;
  struct metric_choice metrics;
  bool sorts_by_growth;
  bool clocks_differ; /* so times are left out */

  struct change_list lists[MOST_FIGURES]; /* the functions' is the first */
  size_t list_count;
  size_t edges_left_out; /* since only one run counted their callees by caller */
  size_t unstable_rows;  /* of those to show */
  bool has_heap;         /* every run followed it */
  struct amounts heap[HEAP_FIGURE_COUNT];
  struct endings endings;
  const char *no_verdict; /* why the check can give none, or NULL */
};

static inline const struct snapshot *new_run_of(const struct comparison *comparison) {
  return comparison->runs[comparison->old_count];
}

static inline bool fails(const struct comparison *comparison, enum metric metric,
                         const struct amounts *amounts) {
  return comparison->metrics.is_checked[metric] && amounts->growth == PAST_LIMIT;
}

/* figures.c */
const char *metric_name(enum metric metric);
/* `lists` has the value of each --metric option. Exits if the runs lack a metric that is named,
   unless a check is to report that in its verdict. */
struct metric_choice choose_metrics(const struct words *lists, bool is_check,
                                    const struct snapshot *const *runs, struct arena *arena);
bool names_metric(const struct metric_choice *choice, const char *name);
/* Whether the output has the scopes of this metric. */
bool shows_metric(const struct metric_choice *choice, const char *name);
bool shows_heap(const struct comparison *comparison);
/* Why some run has no figures to compare for this metric, and how to get them; or NULL. */
const char *why_no_data(const struct comparison *comparison, enum metric metric,
                        struct arena *arena);
/* Sets the figure of each list, and returns how many lists there are. */
size_t list_figures(struct change_list *lists);
/* The row's facts, with this figure as their amount. A row that is NULL has zeroes. */
struct facts figure_in(const struct figure *figure, const void *row);
struct heap_figures heap_of(const struct snapshot *run);

/* baseline.c. The comparison's lists must have their figures. */
void gather_baseline(struct baseline *baseline, const struct comparison *comparison);
struct range range_in_baseline(const struct baseline *baseline, size_t list_index, const void *row,
                               int64_t amount);
void widen_range(struct range *range, int64_t amount);

/* changes.c. The comparison points into the snapshots. */
void compare_runs(struct comparison *comparison, const struct filter *filter);
void comparison_free(struct comparison *comparison);

/* ranking.c */
/* Puts the changes in their sections, and in order. */
void rank_changes(struct change_list *list, bool by_growth);
/* The index after the last change that belongs in one table with the one at `first`. */
size_t end_of_table(const struct change_list *list, size_t first);

/* endings.c. It also says how many processes of each run were cut short. */
struct endings count_endings(const struct comparison *comparison, size_t *cut_short);

/* verdict.c, for a comparison with a limit. */
/* Why some metric that is checked gives no evidence, or NULL. */
const char *why_nothing_compared(const struct comparison *comparison, struct arena *arena);
bool comparison_fails(const struct comparison *comparison);
void write_verdict(struct sink *sink, const struct comparison *comparison,
                   const struct text_options *options);
void write_verdict_json(struct json *document, const struct comparison *comparison);

/* write_changes.c: takes a struct comparison. */
page_writer write_changes;
const char *status_of(const struct change *change);

/* write_json.c */
/* At most `most_rows` for each table of the text, unless that is zero. */
void write_changes_json(struct sink *sink, const struct comparison *comparison, size_t most_rows);
void write_json_total(struct json *object, const struct comparison *comparison,
                      const struct change_list *list);

#endif
