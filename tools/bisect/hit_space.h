/* All the hits of a command, as the numbered decisions of one search. They are in order of process,
   then of the key's value, then of hit, so a binary search finds each of those in turn. */
#ifndef INSTR_TOOLS_BISECT_HIT_SPACE_H
#define INSTR_TOOLS_BISECT_HIT_SPACE_H

#include "search/hit_set.h"
#include "trial/run.h"

/* Hits that are numbered together. If there are several sequences, each has one more decision, for
   any further hits that another run may have. */
struct sequence {
  const char *process; /* a selector, or NULL if only one process had hits */
  const char *value;
  int64_t first_hit, hits;
  int64_t first_decision;
  bool has_twins; /* its process is a fork, or has the same command line as another */
};

/* Set the first three fields. */
struct hit_space {
  const char *counter;
  const char *key;  /* or NULL */
  bool on_executes; /* a decision that is on executes its hit, or else skips it */
  struct sequence *sequences;
  size_t count;
  int64_t decisions;
  struct arena arena;
};

/* Takes the hits of a run whose processes have their selectors. */
void hit_space_fill(struct hit_space *space, const struct snapshot *run, const struct trace *trace);

/* Whether the row is of this space's counter. */
bool hit_space_has_row(const struct hit_space *space, const struct sequence_row *row);

struct hit {
  const struct sequence *sequence;
  int64_t number;
};
struct hit hit_of(const struct hit_space *space, int64_t decision);

/* The caller frees all of these. */

struct hit_set within_process(const struct hit_space *space, const struct hit_set *decisions,
                              const char *process);

/* The INSTR_COUNTER value with which all hits execute, or none. */
char *end_spec(const struct hit_space *space, bool all_execute);
/* The one with which only these decisions are on. */
char *decisions_spec(const struct hit_space *space, const struct hit_set *on);
/* An INSTR_WATCH value, and an item of INSTR_BREAK. */
char *decisions_watch(const struct hit_space *space, const struct hit_set *decisions);
char *decision_break(const struct hit_space *space, int64_t decision);
/* As "hit 3", or "hit 3 of job=37". */
char *describe_hit(const struct hit_space *space, int64_t decision);

#endif
