// What each executable or library has one of, as assembler directives. Every object
// carries a copy, and the linker keeps one.
#ifndef INSTR_PLUGIN_MODULE_H
#define INSTR_PLUGIN_MODULE_H

#include "gcc.h"

#define RECORD_SECTION ".pushsection instr_records,\"a\"\n"
#define SLOT_SECTION ".pushsection instr_slots,\"a\"\n.balign 8\n"
#define GATE_SECTION ".pushsection instr_gates,\"aw\"\n.balign 8\n"

std::string module_definition();
// The way to the runtime's gates. Only an object that has this makes a program link them.
std::string gate_trampoline_definition();

#endif
