// An ifunc resolver runs while the program is still being loaded, before there
// is TLS or a runtime. So it is left alone, and so is all that it calls.
#ifndef INSTR_PLUGIN_GCC_RESOLVERS_H
#define INSTR_PLUGIN_GCC_RESOLVERS_H

#include "gcc/gcc.h"

// Call once, when the whole file is parsed and before the others are lowered.
void find_resolvers();
bool runs_in_resolver(tree function);

#endif
