// What a skipped call can return.
#ifndef INSTR_PLUGIN_RESULTS_H
#define INSTR_PLUGIN_RESULTS_H

#include "gcc.h"

enum class result_kind { integer, real, other };

// Pointers count as integers. Any `other` result is always zero.
result_kind result_kind_of(tree type);
tree result_type_of(tree function);

// Why it is unsafe to skip this function, or nullptr.
const char *why_not_skippable(tree function);

#endif
