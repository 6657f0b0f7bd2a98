/* Finds the same function, loop or other row in several runs. */
#ifndef INSTR_TOOLS_DIFF_MATCHING_H
#define INSTR_TOOLS_DIFF_MATCHING_H

#include "base/cli.h"
#include "report/facts.h"
#include "shared/base/hash.h"

/* One thing in two runs. It is new if `old_row` is NULL, and vanished if `new_row` is. */
struct pair {
  const void *old_row;
  const void *new_row;
};

/* The owner frees `pairs`. */
struct pair_list {
  struct pair *pairs;
  size_t count;
};

static inline const void *latest_row(struct pair pair) {
  return pair.new_row ? pair.new_row : pair.old_row;
}

/* For a table whose entries start with the address of a row, and are looked up by that. */
static inline uint64_t hash_of_address(const void *row) { return hash_bytes(0, &row, sizeof row); }
static inline int is_for_another_row(const void *entry, const void *row) {
  return *(const void *const *)entry != row;
}

/* Two runs' edges are the same if their functions were matched with each other. The arrays have
   the old run first. */
struct edge_matching {
  struct arena arena;
  const struct snapshot *runs[2];
  struct table callees[2];
  struct table functions;
};

/* Every row of two runs, changed or not. The lists are in the order of `row_kinds`. */
struct matching {
  struct pair_list lists[ROW_KIND_COUNT];
  struct edge_matching edges;
};

/* matching.c. `old_rows` has a table for each row kind. Those hold the rows of `old_run`, and
   perhaps more from its repeats. `is_repeat` says that both runs are of the same source. */
void match_runs(struct matching *matching, const struct snapshot *old_run,
                const struct table *old_rows, const struct snapshot *new_run, bool is_repeat);
void matching_free(struct matching *matching);

/* Something to be matched. */
struct candidate {
  const void *row;
  const char *symbol;
  const char *family;
  const char *clock;
  const char *file;
  uint64_t line;
  uint64_t ordinal;
  bool is_new;
  const char *tail; /* the part of `file` that is being compared */
};

struct candidate candidate_of(const struct row_kind *kind, const void *row, bool is_new,
                              struct arena *arena);
/* Pairs the candidates' `row` pointers, and uses the candidates up. */
struct pair_list match_candidates(struct candidate *all, size_t count);

/* loop_matching.c */
struct pair_list match_loops(const struct table *olds, const struct table *news, bool is_repeat);

/* edges.c. `functions` has every function of both runs. */
void start_edge_matching(struct edge_matching *matching, const struct snapshot *old_run,
                         const struct snapshot *new_run, const struct pair_list *functions);
const char *edge_identity(struct edge_matching *matching, const struct edge_row *edge, bool is_new);
/* False if only one run counted the callee of this edge by caller. */
bool is_comparable(const struct edge_matching *matching, struct pair pair);

#endif
