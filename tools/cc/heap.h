/* Whether a link gets the heap library, which memory= needs to see every allocation. */
#ifndef INSTR_TOOLS_CC_HEAP_H
#define INSTR_TOOLS_CC_HEAP_H

#include "cc.h"
#include "request.h"

/* `flags` are the plugin's, from INSTR_FLAGS. Where this says no, the runtime finds that out, and
   the report says that its memory figures are partial. */
bool needs_heap_library(enum driver driver, const struct request *request, struct words flags);

#endif
