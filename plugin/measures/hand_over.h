// What tail_recursion.cc uses of hand_over.cc.
#ifndef INSTR_PLUGIN_MEASURES_HAND_OVER_H
#define INSTR_PLUGIN_MEASURES_HAND_OVER_H

#include "measures/return_path.h"

// Has the fork take its tail path only if the function's caller will close the scopes, and
// `must_keep`, a boolean if it is given, is false.
void keep_first_call(gcall *call, const tail_fork &fork, tree must_keep = NULL_TREE);

#endif
