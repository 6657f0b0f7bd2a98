// A count as it stands in a function, from the first pass until the last rewrites it.
#ifndef INSTR_PLUGIN_MEASURES_COUNT_H
#define INSTR_PLUGIN_MEASURES_COUNT_H

#include "gcc/gcc.h"
#include "emit/unit.h"

struct count {
  std::string slot;        // its label
  std::string definition;  // of that label, under LTO
  bool may_wait = false;   // until its loop ends, by fast-loops
  tree amount = NULL_TREE; // of calls, if not one
};

// The statement, for a function that has not been lowered yet.
gimple *new_count(const record_reference &slot, location_t location);

// False if the statement is not a count, or must stay as it is.
bool read_count(gimple *statement, count &found);

// The statement, for a function in SSA form.
gasm *build_count(const count &counted);

#endif
