// Whether GCC can remove calls to a function before the plugin sees them.
#ifndef INSTR_PLUGIN_GCC_EXACTNESS_H
#define INSTR_PLUGIN_GCC_EXACTNESS_H

#include "gcc/gcc.h"

// Why the function's count may fall short of the source's calls, or nullptr.
const char *why_inexact(tree function);

// Whether a lambda is exact shows only once it is lowered.
inline bool is_undecided(tree function) {
  return DECL_LAMBDA_FUNCTION_P(function) && why_inexact(function);
}

// Such a body is used only where it is inlined. Other calls go to a library.
bool is_library_inline(tree function);

#endif
