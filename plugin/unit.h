// The records of the file being compiled, as assembler directives (abi/abi.h).
#ifndef INSTR_PLUGIN_UNIT_H
#define INSTR_PLUGIN_UNIT_H

#include "gcc.h"
#include "shared.h"

struct record_reference {
  // Of a function's struct abi_slot, or a gate's struct abi_gate.
  std::string label;
  // What must go before each use of the label.
  std::string definition;
};

record_reference add_function_record(tree function, bool exact);
// `call` is UNKNOWN_LOCATION for a gate in the function itself.
record_reference add_gate_record(tree function, location_t call);

// The labels of function slots, all counted by one increment.
using slot_group = std::vector<std::string>;
// Writes out one slot for each group, side by side, and returns the first's label.
std::string emit_slots(const std::vector<slot_group> &groups, const std::string &definitions);

// Hands GCC the records, the settings and the module's own code.
void emit_unit();

#endif
