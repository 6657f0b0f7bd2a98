// The records of the file being compiled, as assembler directives (abi/abi.h).
#ifndef INSTR_PLUGIN_UNIT_H
#define INSTR_PLUGIN_UNIT_H

#include "gcc.h"
#include "shared.h"

// Labels, local to each assembly file.
#define UNIT_LABEL ".Linstr_unit"
#define SLOT_LABEL_PREFIX ".Linstr_slot_"

struct record_reference {
  // For a function, its slot's offset; for a gate, its struct abi_gate.
  std::string label;
  // What must go before each use of the label.
  std::string definition;
};

record_reference add_function_record(tree function, bool exact);
// `call` is UNKNOWN_LOCATION for a gate in the function itself.
record_reference add_gate_record(tree function, location_t call);

// Hands GCC the records, the settings and the module's own code.
void emit_unit();

#endif
