// Lets a function's callers make the counts at its entry, where all of them are in this file.
#ifndef INSTR_PLUGIN_OPTIMISE_CALLERS_H
#define INSTR_PLUGIN_OPTIMISE_CALLERS_H

#include "gcc/gcc.h"
#include "emit/unit.h"

// Notes that the current function starts with a count, where its clones will show it too.
void mark_as_counted();

// Puts the counts that callees leave to their callers before the current function's
// calls. Every function must go through this. Returns whether it had any.
bool count_callees();

// Offers the counts at the current function's entry. False if it must make them itself.
// Callers that are compiled already may have taken them on, whether that `pays` or not.
bool leave_to_callers(const slot_group &functions, bool pays);

// A callee that is not compiled yet is counted under a placeholder, in a group of its own.
bool is_placeholder(const std::string &slot);
// What the group counts, now that all functions are compiled.
const slot_group &resolved(const slot_group &group);

#endif
