// Finds out which patterns match nothing in this file. The report then names those that matched in
// no file of the run.
#ifndef INSTR_PLUGIN_UNMATCHED_H
#define INSTR_PLUGIN_UNMATCHED_H

#include "patterns.h"

// For each function that the source defines.
void try_patterns_on(tree function);
// For a function that is only called here, and the patterns that can choose such a one.
void try_patterns_on_callee(pattern_list &patterns, tree callee, match weakest);

void add_pattern_records();

#endif
