// The instructions that the plugin generates. Each processor has one file.
#ifndef INSTR_PLUGIN_ASSEMBLY_H
#define INSTR_PLUGIN_ASSEMBLY_H

#include "gcc.h"
#include "shared.h"

// See module.h.
#define MODULE_SYMBOL "__instr_module_v1"
#define MODULE_TLS_WORD MODULE_SYMBOL "_tls"
#define MODULE_ATTACH MODULE_SYMBOL "_attach"
#define MODULE_GATE MODULE_SYMBOL "_hit"

// Why the options in force cannot be supported, or nullptr.
const char *why_target_is_unsupported();

// Passes the module and its TLS offset to a function of the runtime, or to a stub, for
// which it first pushes the two registers. A jump through the GOT is bound at load time,
// whereas lazy binding would change registers.
std::string trampoline_code(const std::string &target, bool for_stub);

// The rest are asm templates. Besides their operands, they may change these.
std::vector<const char *> scratch_registers();

#define LOAD_LABEL ".Linstr_load%="
// Starts with LOAD_LABEL. Sets %0 to where this thread counts the slot at `address`. %1 is scratch.
std::string load_slots_template(const std::string &address);
// A shorter form of a template with that load, which is right only in a function
// that makes calls. Empty if there is none.
std::string shortened_for_non_leaf(const char *original);
// Adds one at %0 + `offset`, so that no signal can come between the load and the store.
std::string increment_template(int offset);
// The same for the number in the operand `amount`.
std::string add_template(int offset, const std::string &amount);
// Where in a run of slots of this size the base is best placed.
int offset_of_base(size_t size);

// Follows load_slots_template for a loop, and counts a trip. %2 holds the run's trips so far.
std::string trip_template();
// Sets %0 to the address of a label.
std::string address_template(const std::string &label);

// Unless the gate is dormant, has the runtime number a hit, and jumps to the label
// %0 if the call is to be skipped.
std::string gate_template(const std::string &gate);
// Loads the 8 bytes at `offset` in the gate into %0.
std::string gate_field_template(const std::string &gate, size_t offset);

#endif
