#include "module.h"

#include "assembly.h"

#define MODULE_GROUP MODULE_SYMBOL ",comdat"
#define MODULE_OPEN MODULE_SYMBOL "_open"
#define MODULE_CLOSE MODULE_SYMBOL "_close"

static_assert(offsetof(abi_module, records) == 8 && offsetof(abi_module, slots) == 16 &&
                  offsetof(abi_module, gates) == 24,
              "module_data lays out an abi_module");

// The last line keeps each section alive under --gc-sections, so its bounds exist.
// clang-format off
#define BOUNDS(section)                                                                            \
  ".hidden __start_" section ", __stop_" section "\n"                                              \
  ".long __start_" section " - ., __stop_" section " - .\n"
static const char module_data[] =
    RECORD_SECTION ".Linstr_records:\n.popsection\n"
    SLOT_SECTION ".Linstr_slots:\n.popsection\n"
    GATE_SECTION ".Linstr_gates:\n.popsection\n"
    ".pushsection .tdata." MODULE_SYMBOL ",\"awTG\",@progbits," MODULE_GROUP "\n"
    ".balign 8\n"
    ".globl " MODULE_TLS_WORD "\n"
    ".hidden " MODULE_TLS_WORD "\n"
    MODULE_TLS_WORD ": .quad " ABI_QUOTE(ABI_NO_BLOCK) "\n"
    ".section .init_array.00002,\"awG\",@init_array," MODULE_GROUP "\n"
    ".balign 8\n"
    ".quad " MODULE_OPEN "\n"
    ".section .fini_array.00002,\"awG\",@fini_array," MODULE_GROUP "\n"
    ".balign 8\n"
    ".quad " MODULE_CLOSE "\n"
    ".section .data." MODULE_SYMBOL ",\"awG\",@progbits," MODULE_GROUP "\n"
    ".balign 8\n"
    ".globl " MODULE_SYMBOL "\n"
    ".hidden " MODULE_SYMBOL "\n"
    MODULE_SYMBOL ": .quad 0\n"
    BOUNDS("instr_records") BOUNDS("instr_slots") BOUNDS("instr_gates")
    ".long .Linstr_records - ., .Linstr_slots - ., .Linstr_gates - .\n"
    ".popsection\n";
// clang-format on

static std::string trampoline(const std::string &name, const char *target, bool for_stub) {
  return ".globl " + name + "\n.hidden " + name + "\n.type " + name + ", @function\n" + name +
         ":\n" + trampoline_code(target, for_stub) + ".size " + name + ", . - " + name + "\n";
}

// Under LTO, several objects' copies meet in one assembler file.
static std::string once(const std::string &group, const std::string &data,
                        const std::string &code) {
  return ".ifndef " + group + "\n" + data + ".pushsection .text." + group + ",\"axG\",@progbits," +
         group + ",comdat\n.balign 4\n" + code + ".popsection\n.endif\n";
}

std::string module_definition() {
  return once(MODULE_SYMBOL, module_data,
              trampoline(MODULE_OPEN, ABI_QUOTE(ABI_OPEN), false) +
                  trampoline(MODULE_CLOSE, ABI_QUOTE(ABI_CLOSE), false) +
                  trampoline(MODULE_ATTACH, ABI_QUOTE(ABI_ATTACH), true));
}

std::string gate_trampoline_definition() {
  return once(MODULE_GATE, "", trampoline(MODULE_GATE, ABI_QUOTE(ABI_GATE), true));
}
