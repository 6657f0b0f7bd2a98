// Gates whose skipped calls throw std::bad_alloc.
#ifndef INSTR_PLUGIN_MEASURES_THROWS_H
#define INSTR_PLUGIN_MEASURES_THROWS_H

#include "gcc/builder.h"

// Why no call to it can throw, or nullptr.
const char *why_no_throw(tree function);
// Whether it is a throwing operator new, or `return=NAME:throw` names it and it can.
bool gate_throws(tree function);
void add_throw(builder &code);
// Stops the front end from telling a function's callers that it never throws.
void keep_functions_throwing(const char *plugin_name);

#endif
