/* Copies some of a snapshot's rows into another, perhaps in groups. */
#ifndef INSTR_TOOLS_REPORT_SELECTION_H
#define INSTR_TOOLS_REPORT_SELECTION_H

#include "filter.h"

enum grouping { GROUP_NONE, GROUP_BY_FILE, GROUP_BY_TEMPLATE };

/* A zeroed selection takes everything. */
struct selection {
  struct filter filter;
  enum grouping grouping;
  const char *metric; /* of the scopes to take */
  bool never_called;  /* take such functions, and nothing else */
  bool with_callers;  /* keep the paths that lead to the scopes taken */
  size_t most_rows;   /* from the start of each list, and of each metric */
};

bool takes_everything(const struct selection *selection);

/* `from` is finished, and `into` is not yet. A path whose scope is left out gives
   its children to its parent. */
void select_rows(struct snapshot *into, const struct snapshot *from,
                 const struct selection *selection);

#endif
