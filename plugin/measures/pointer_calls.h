// Counts virtual calls and calls through pointers, by caller and target (abi.h).
#ifndef INSTR_PLUGIN_MEASURES_POINTER_CALLS_H
#define INSTR_PLUGIN_MEASURES_POINTER_CALLS_H

#include "gcc/gcc.h"

// Returns what goes before such a call, in a function that has not been lowered yet.
gimple *count_pointer_call(gcall *call);
// A call of the function's address will then count as a call of the function with this key.
void give_nameplate(tree function, uint64_t key);
// Call this once every function has been lowered.
void give_thunks_nameplates();

// For the passes after inlining.
void start_writing_nameplates(const char *plugin_name);
void forget_inlined_targets();
void ask_for_nameplate();

#endif
