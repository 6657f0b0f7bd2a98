// Reads a plan and writes its log. docs/blame.md describes both.
#ifndef INSTR_PLUGIN_BLAME_PLAN_H
#define INSTR_PLUGIN_BLAME_PLAN_H

#include "gcc/gcc.h"

// Whether a function is optimised at all, or gets one pass.
enum decision_kind { DECIDES_FUNCTION, DECIDES_PASS };

// A fault is a fatal error.
void read_plan(const std::string &path);

bool plan_allows(decision_kind kind, const std::string &key);
bool plan_excepts(const std::string &key);
bool plan_refuses(decision_kind kind);
// What the optimize attribute is given for a function that is refused, such as "O0".
const std::string &plan_baseline();
bool plan_shows(const std::string &key);
bool plan_traces();

// Adds a line to the log. It is written at once, as GCC may be about to crash.
void log_fields(const std::vector<std::string> &fields);
std::string name_for_log(tree function);
// The first time only, for each instance of a template. `callee` is that of an inlining.
void log_decision(const std::string &key, const char *pass, tree function, tree callee = NULL_TREE);

#endif
