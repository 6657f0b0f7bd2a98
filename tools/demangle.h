#ifndef INSTR_TOOLS_DEMANGLE_H
#define INSTR_TOOLS_DEMANGLE_H

#include "common/arena.h"

/* A C++ symbol's signature, or NULL for any other symbol. */
const char *signature_of(const char *symbol, struct arena *arena);

#endif
