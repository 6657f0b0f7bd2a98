/* What `instr blame` finds out, and the steps that do so. */
#ifndef INSTR_TOOLS_BLAME_FINDING_H
#define INSTR_TOOLS_BLAME_FINDING_H

#include "project.h"

/* To optimise a source, or a function of it, or to run one pass on that. */
struct decision {
  struct source *source;
  const char *key;                      /* as the plugin's plan has it */
  const char *function, *pass, *callee; /* each NULL where it does not apply */
  const char *file;                     /* where the function is defined */
  int line;
};

struct decisions {
  struct decision *items;
  size_t count;
};

enum level { LEVEL_SOURCES, LEVEL_FUNCTIONS, LEVEL_PASSES, LEVEL_COUNT };

struct changed_line {
  const char *file;
  int line;
  bool removed;
};

struct cure {
  const char *text;              /* flags, or an attribute */
  const char *place;             /* where it goes */
  const char *meaning, *checker; /* what it points to, and what would find that; or NULL */
};

struct finding {
  struct project *project;
  const char *flags; /* of every trial of the search */
  bool without_lto;
  struct outcome outcome;

  /* What each level offered, and the smallest failing set. A level that told nothing is not used.
   */
  struct decisions offered[LEVEL_COUNT], needed[LEVEL_COUNT];
  bool is_used[LEVEL_COUNT];
  enum level level; /* of the culprit */
  struct decision culprit;
  bool is_minimal, passes_are_unresolved;
  /* Of a flaky search: its runs that had the cause, and the chance that each level is right. */
  int failures, misses;
  double confidence;

  struct changed_line *lines;
  size_t line_count;
  struct words before, after; /* the IR */

  struct cure *cures;
  size_t cure_count;
  struct words warnings;
  bool points_to_program, has_second_cause;
};

/* Plans every source so that just the needed decisions are on, down to `level`. The sources
   that have any get `more_flags` too. */
void plan_needed(const struct finding *finding, enum level level, const char *more_flags);

/* The optimised build must fail, and the unoptimised pass. Exits if no answer can be confirmed. */
void find_culprit(struct finding *finding);
void find_cures(struct finding *finding);
/* How many runs in a row each of them has passed. */
int runs_of_a_cure(const struct finding *finding);

/* From the current folder, if it is below that. */
const char *short_path(const char *path);
/* All of the output. */
char *describe_finding(const struct finding *finding, bool as_json, bool with_ir);

#endif
