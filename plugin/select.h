// Decides what each function gets.
#ifndef INSTR_PLUGIN_SELECT_H
#define INSTR_PLUGIN_SELECT_H

#include "options.h"

choice choose(const measure &which, tree function);
bool gets_more_than_a_count(tree function);

// How its attribute or its patterns ask for the function, before any exclusion.
match match_by(const measure &which, tree function);
match match_function(const pattern_list &patterns, tree function);
bool matches_file(const pattern_list &patterns, tree function);
// Wildcards reach into a system header only where include-file admits them.
match weakest_match(tree function);

// These give a reason, or nullptr.
const char *why_excluded(tree function);
const char *why_excluded_by_name(tree function); // whatever its file
const char *why_untouchable(tree function);      // nothing at all may be added

bool is_generated(tree function);
bool is_defined_here(tree function);
// GCC makes calls of its own, such as __builtin_puts for a printf, and some
// built-in functions are not calls at all.
bool is_compiler_helper(tree function);

void register_attributes();

#endif
