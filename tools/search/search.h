/* A search over numbered decisions, each of which is on or off in a run. It knows nothing of
   programs: the caller runs a set of decisions, and says how that ended.

   A flaky failure is one that a run may miss. So a failing run is proof, and a passing run is only
   evidence. */
#ifndef INSTR_TOOLS_SEARCH_SEARCH_H
#define INSTR_TOOLS_SEARCH_SEARCH_H

#include "hit_set.h"

enum verdict { VERDICT_PASSES, VERDICT_FAILS, VERDICT_UNRESOLVED };

/* Set the first fields, and zero the rest. */
struct search {
  enum verdict (*run)(void *context, const struct hit_set *on);
  void *context;
  /* Runs are dear and seldom flaky, so repeat each side of an answer only once. */
  bool thrifty;
  /* How many decisions just before the boundary search_minimise must leave on. */
  int64_t pinned;

  /* The boundary is one of these decisions, or of `kept`. `run` may read all that follows. */
  int64_t first, last;
  /* The smallest set that was seen to fail. */
  struct hit_set failing;
  /* Decisions after the boundary that stay on, because runs were unresolved without them. */
  struct hit_set kept;
  /* Of the runs that should have failed, how many did and how many passed. `misses` may start
     as the number of times that all the decisions together have passed. */
  int failures, misses;
  double confidence; /* in the boundary, from 0 to 1 */
  bool is_spent;     /* the budget of search_minimise */
  /* `run` may set this to end the search. */
  bool abandoned;
};

enum search_end {
  SEARCH_FOUND,        /* `first` and `last` are the boundary */
  SEARCH_UNRESOLVED,   /* unresolved runs hide it */
  SEARCH_INCONSISTENT, /* the failure also came with no decision on, or is too rare to follow */
};

/* Finds the boundary: the first decision with which a run fails, when all before it are on and all
   after it off. All `total` decisions together must have failed, and none at all have given
   `empty`, which is not VERDICT_FAILS. A steady failure takes about log2(total) + 7 runs. */
enum search_end search_boundary(struct search *search, int64_t total, enum verdict empty);

/* After SEARCH_FOUND, shrinks `failing` by trying at most `budget` sets. The boundary stays in it.
   Returns whether each of its decisions was shown to be needed. */
bool search_minimise(struct search *search, int budget);

/* After search_minimise. A large search confirms its boundary with few runs, so unless that
   decision fails alone, this tries some more. If it returns false, search again. */
bool search_still_holds(struct search *search);

/* Rounded down to four places, and never to certainty. */
double stated_confidence(double confidence);

void search_free(struct search *search);

#endif
