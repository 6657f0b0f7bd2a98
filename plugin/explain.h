// Tells the user about a plan: the notes of `explain`, and the errors for what
// was asked for by name and cannot be done. Each is given once.
#ifndef INSTR_PLUGIN_EXPLAIN_H
#define INSTR_PLUGIN_EXPLAIN_H

#include "select.h"

void report_plan(tree function, const function_plan &plan);
void report_call_plan(tree callee, location_t call, const gate_choice &gate);

#endif
