#ifndef INSTR_TOOLS_EXPORT_CALLGRIND_H
#define INSTR_TOOLS_EXPORT_CALLGRIND_H

#include "common/sink.h"
#include "profile/snapshot.h"

/* For KCachegrind and callgrind_annotate. The events are calls, each metric, and
   loop iterations. The call graph is that of the scopes. */
void export_callgrind(struct sink *sink, const struct snapshot *snapshot);

#endif
