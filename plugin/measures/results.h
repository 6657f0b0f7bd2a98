// What a skipped call can return.
#ifndef INSTR_PLUGIN_MEASURES_RESULTS_H
#define INSTR_PLUGIN_MEASURES_RESULTS_H

#include "gcc/gcc.h"

enum class result_kind { integer, real, other };

// Pointers count as integers. Any `other` result is always zero.
result_kind result_kind_of(tree type);
tree result_type_of(tree function);

// Why it is unsafe to skip this function, or nullptr.
const char *why_not_skippable(tree function);
// Why a skipped call cannot return, or nullptr. It may still throw.
const char *why_no_result(tree function);
// It allocates nothing, so it cannot fail.
bool is_placement_new(tree function);

#endif
