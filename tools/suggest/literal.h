#ifndef INSTR_TOOLS_SUGGEST_LITERAL_H
#define INSTR_TOOLS_SUGGEST_LITERAL_H

#include "common/arena.h"

/* The pattern that stands for this name in a config file. It is plain text. */
const char *literal_pattern(const char *name, struct arena *arena);

#endif
