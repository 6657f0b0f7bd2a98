/* `instr report --callers`: the edges into and out of some functions. */
#ifndef INSTR_TOOLS_REPORT_CALLERS_H
#define INSTR_TOOLS_REPORT_CALLERS_H

#include "filter.h"
#include "page.h"

struct callers_view {
  struct filter subjects;      /* the functions that the pattern matches */
  const struct filter *others; /* for the far end of each edge */
  const struct snapshot *run;
  const struct snapshot *selected;
};

/* Exits with advice if the run has no edges, or no such function. */
void check_callers(const struct callers_view *view);
/* Copies the subjects and their edges from view->run. */
void select_callers(struct snapshot *into, const struct callers_view *view);
/* Takes a struct callers_view. */
page_writer write_callers;

#endif
