// Finds the counts of the current function that run together or not at all.
#ifndef INSTR_PLUGIN_OPTIMISE_STRETCHES_H
#define INSTR_PLUGIN_OPTIMISE_STRETCHES_H

#include "gcc/gcc.h"
#include "emit/unit.h"

// One increment, in the place of the first statement, can stand for them all.
struct stretch {
  std::vector<gimple *> statements;
  slot_group functions;
  tree amount;   // as in struct count
  bool at_entry; // it runs once in each call of the function, before anything else
};

// Also writes out any definitions of slots that the counts carry.
std::vector<stretch> find_stretches();

#endif
