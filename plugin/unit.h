// The records of the file being compiled, as assembler directives (abi/abi.h).
#ifndef INSTR_PLUGIN_UNIT_H
#define INSTR_PLUGIN_UNIT_H

#include "gcc.h"
#include "shared.h"

struct record_reference {
  // Of the struct abi_slot, abi_gate or abi_scope.
  std::string label;
  // What must go before each use of the label.
  std::string definition;
};

record_reference add_function_record(tree function, bool exact);
// Lists the function as not exact, unless it gets a record of its own after all.
void add_fallback_record(tree function);
// `call` is UNKNOWN_LOCATION for a gate in the function itself.
record_reference add_gate_record(tree function, location_t call);

record_reference add_scope_record(tree function);
record_reference add_loop_record(tree function, location_t loop, int ordinal);

// The labels of function slots, all counted by one increment.
using slot_group = std::vector<std::string>;
// These two write straight to the output, so they are for after emit_unit.
void emit_definition(const std::string &label, const std::string &definition);
// One slot for each group, side by side from the label on.
void emit_slots(const std::string &label, const std::vector<slot_group> &groups);

// Hands GCC the records, the settings and the module's own code.
void emit_unit();

#endif
