#ifndef INSTR_TOOLS_EXPORT_FOLDED_H
#define INSTR_TOOLS_EXPORT_FOLDED_H

#include "common/sink.h"
#include "profile/snapshot.h"

/* Stacks for flamegraph.pl and speedscope: each path of one metric, with its flat
   amount. That is time if there is any, or else the first. A snapshot with no
   scopes gives each function alone, with its calls. */
void export_folded(struct sink *sink, const struct snapshot *snapshot);

#endif
