// What gate.cc and call_gates.cc share.
#ifndef INSTR_PLUGIN_MEASURES_GATE_H
#define INSTR_PLUGIN_MEASURES_GATE_H

#include "select.h"

// Returns a block that holds `call` behind a gate.
// Unless it `may_skip`, the gate only numbers the hit.
gimple *gate_call(gcall *call, location_t location, bool may_skip = true);
// Gives the errors for a gate, or a return value, that was asked for by name and cannot be had.
void check_gate(tree function, location_t location, const choice &gate);

// For the passes after inlining.
bool is_gate_test(gimple *statement);
gimple *load_state_of_gate(gimple *test, tree state);
// False for a string, whose characters are shown too.
bool shows_bits_of_argument(gimple *statement);

void add_call_gates();
void follow_declarations(const char *plugin_name);
// Whether the options could ask to gate calls to a function of this name.
bool may_gate_calls_to(const char *name);
// Call this once every function has its gates.
void restore_hidden_builtins();

#endif
