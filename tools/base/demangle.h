#ifndef INSTR_TOOLS_BASE_DEMANGLE_H
#define INSTR_TOOLS_BASE_DEMANGLE_H

#include "shared/base/arena.h"

/* A C++ symbol's signature, or NULL for any other symbol. It may be one of templates.h. */
const char *signature_of(const char *symbol, struct arena *arena);

#endif
