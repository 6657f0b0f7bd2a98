// An ifunc resolver runs while the program is still being loaded, before there
// is TLS or a runtime. So it is left alone, and so is all that it calls in this file.
#ifndef INSTR_PLUGIN_GCC_RESOLVERS_H
#define INSTR_PLUGIN_GCC_RESOLVERS_H

#include "gcc/gcc.h"

// Call once, when the whole file is parsed and before the others are lowered.
void find_resolvers();
// Whether it is a resolver that may reach code in another file, which may be counted.
bool is_resolver_that_calls_out(tree function);
bool runs_in_resolver(tree function);

#endif
