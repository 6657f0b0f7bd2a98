// The plugin's side of `instr blame`: each optimisation is a decision that a plan can refuse.
#ifndef INSTR_PLUGIN_BLAME_DECISIONS_H
#define INSTR_PLUGIN_BLAME_DECISIONS_H

#include "gcc/gcc.h"

void follow_plan(const char *plugin_name, const std::string &path);

#endif
