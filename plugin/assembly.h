// The instructions that the plugin generates. Each processor has one file.
#ifndef INSTR_PLUGIN_ASSEMBLY_H
#define INSTR_PLUGIN_ASSEMBLY_H

#include "gcc.h"
#include "shared.h"

// What each module has one of. Every object carries a copy, and the linker keeps one.
#define MODULE_SYMBOL "__instr_module_v1"
#define MODULE_GROUP MODULE_SYMBOL ",comdat"
#define MODULE_TLS_WORD MODULE_SYMBOL "_tls"
#define MODULE_OPEN MODULE_SYMBOL "_open"
#define MODULE_CLOSE MODULE_SYMBOL "_close"

// Why the options in force cannot be supported, or nullptr.
const char *why_target_is_unsupported();

// The module's constructor, destructor and trampolines into the runtime.
std::string module_code();

// The rest are asm templates.

// Sets %0 to where this thread counts the slot at `address`. %1 is scratch.
std::string load_slots_template(const std::string &address);
// A shorter form of a template with that load, which is right only in a function
// that makes calls. Empty if there is none.
std::string shortened_for_non_leaf(std::string text);
// Adds one at %0 + `offset`, in a single instruction, so no signal can come between.
std::string increment_template(int offset);
// Increments from -short_reach up to short_reach have a shorter encoding.
const int short_reach = 128;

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
