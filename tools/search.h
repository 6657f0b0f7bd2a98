/* Finds a failing set of hits from which none can be removed. It knows nothing
   of programs: the caller says whether a set fails. */
#ifndef INSTR_TOOLS_SEARCH_H
#define INSTR_TOOLS_SEARCH_H

#include "hit_set.h"

struct search {
  bool (*fails)(void *context, const struct hit_set *set);
  void *context;
  /* The answer, in falling order. The caller frees it. */
  int64_t *hits;
  size_t count;
};

/* The empty set must pass, and the hits below `total` together must fail. */
void search_run(struct search *search, int64_t total);

/* The answer as a set. The caller frees it. */
struct hit_set search_answer(const struct search *search);

#endif
