// Chooses where the current function finds this thread's slots.
#ifndef INSTR_PLUGIN_OPTIMISE_LOADS_H
#define INSTR_PLUGIN_OPTIMISE_LOADS_H

#include "gcc/gcc.h"

// Adds loads of the slots at `address`, and returns the one for each user. The users
// of a block must be in their order.
std::vector<tree> load_slots_for(const std::vector<gimple *> &users, const std::string &address);

#endif
