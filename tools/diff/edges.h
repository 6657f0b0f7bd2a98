/* Two runs' edges are the same if their functions were matched with each other. */
#ifndef INSTR_TOOLS_DIFF_EDGES_H
#define INSTR_TOOLS_DIFF_EDGES_H

#include "changes.h"

/* The arrays have the old run first. Start it zeroed, and free its arena afterwards. */
struct edge_matching {
  struct arena arena;
  const struct snapshot *runs[2];
  struct table callees[2];
  struct table functions;
};

/* `functions` has every function of both runs, changed or not. */
void start_edge_matching(struct edge_matching *matching, const struct snapshot *old_run,
                         const struct snapshot *new_run, const struct change_list *functions);
const char *edge_identity(struct edge_matching *matching, const struct edge_row *edge, bool is_new);
/* False if only one run counted its callee by caller. */
bool is_comparable(const struct edge_matching *matching, const struct change *change);

#endif
