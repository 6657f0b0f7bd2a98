// Calls marked `musttail`, after which a function can do nothing more.
#ifndef INSTR_PLUGIN_GCC_TAIL_CALLS_H
#define INSTR_PLUGIN_GCC_TAIL_CALLS_H

#include "gcc/gcc.h"

bool has_musttail_call(tree function);

#endif
