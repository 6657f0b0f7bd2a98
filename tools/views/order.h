#ifndef INSTR_TOOLS_VIEWS_ORDER_H
#define INSTR_TOOLS_VIEWS_ORDER_H

#include "measures.h"

/* Figures sort from the largest, and text from A. */
enum sort_key {
  SORT_NONE,
  SORT_CALLS,
  SORT_FLAT,
  SORT_ACCUMULATED,
  SORT_MEAN,
  SORT_NAME,
  SORT_FILE
};

int compare_facts(const struct facts *left, const struct facts *right, enum sort_key key);

/* Reorders a finished snapshot's lists. Called functions stay ahead of the others,
   each metric's scopes stay together, and rows that tie keep their order. */
void sort_snapshot(struct snapshot *snapshot, enum sort_key key);

#endif
