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

// The rest are asm templates with one operand.

// Sets the operand to the address of this thread's slots for the unit.
const char *load_slots_template();
// Adds one to a slot, in a single instruction, so that no signal can come between.
std::string increment_template(const std::string &slot);

struct asm_with_output {
  std::string text;
  const char *constraint;
};

// Nonzero unless the gate is dormant.
asm_with_output gate_is_armed(const std::string &gate);
// Has the runtime number a hit. Nonzero if the call is to be skipped.
asm_with_output gate_should_skip(const std::string &gate);
// Loads the 8 bytes at `offset` in the gate.
asm_with_output gate_field(const std::string &gate, size_t offset);

#endif
