#include "emit/module.h"

#include "emit/assembly.h"

#define MODULE_GROUP MODULE_SYMBOL ",comdat"
#define MODULE_OPEN MODULE_SYMBOL "_open"
#define MODULE_CLOSE MODULE_SYMBOL "_close"

static_assert(offsetof(abi_module, records) == 8 && offsetof(abi_module, slots) == 16 &&
                  offsetof(abi_module, gates) == 24 && offsetof(abi_module, table_word) == 32 &&
                  offsetof(abi_module, entry) == 40 && offsetof(abi_module, files) == 56 &&
                  offsetof(abi_module, links) == 64 && offsetof(abi_module, settings) == 72 &&
                  offsetof(abi_module, loops) == 80 && offsetof(abi_module, scopes) == 88 &&
                  offsetof(abi_module, callers) == 96 && offsetof(abi_module, start) == 104,
              "module_data lays out an abi_module");

std::string push_section(const char *name, const char *flags, const std::string &group) {
  return std::string(".pushsection ") + name + ",\"" + flags +
         (group.empty() ? "\"\n" : "G\",@progbits," + group + ",comdat\n");
}

// objcopy can make any global symbol local, except a unique one. A local one would
// be left pointing into a copy of the group that the linker has dropped. The empty
// relocation is for strip, which keeps a unique symbol only if something uses it.
std::string shared_label(const std::string &name) {
  return ".globl " + name + "\n.hidden " + name + "\n.type " + name + ", @gnu_unique_object\n" +
         name + ": .reloc ., BFD_RELOC_NONE, " + name + "\n";
}

static std::string file_section() { return push_section("instr_files", "aw", "") + ".balign 4\n"; }

// The last line keeps each section alive under --gc-sections, so its bounds exist.
// clang-format off
#define BOUNDS(section)                                                                            \
  ".hidden __start_" section ", __stop_" section "\n"                                              \
  ".long __start_" section " - ., __stop_" section " - .\n"
static std::string module_data() {
  return record_section() + ".Linstr_records:\n.popsection\n" +
    slot_section() + ".Linstr_slots:\n.popsection\n" +
    gate_section() + ".Linstr_gates:\n.popsection\n" +
    scope_section() + ".Linstr_scopes:\n.popsection\n" +
    caller_section() + ".Linstr_callers:\n.popsection\n" +
    link_section() + ".Linstr_links:\n.popsection\n" +
    slot_section() + loop_section() + ".Linstr_loops:\n.popsection\n.popsection\n" +
    setting_section() + ".popsection\n" +
    file_section() + ".Linstr_files:\n.popsection\n"
    ".pushsection .init_array.00002,\"awG\",@init_array," MODULE_GROUP "\n"
    ".balign 8\n"
    ".quad " MODULE_OPEN "\n"
    ".section .fini_array.00002,\"awG\",@fini_array," MODULE_GROUP "\n"
    ".balign 8\n"
    ".quad " MODULE_CLOSE "\n"
    ".section .data." MODULE_SYMBOL ",\"awG\",@progbits," MODULE_GROUP "\n"
    ".balign 8\n" +
    shared_label(MODULE_SYMBOL) + ".quad 0\n"
    BOUNDS("instr_records") BOUNDS("instr_slots") BOUNDS("instr_gates")
    ".quad " + std::to_string(first_table_word()) + ", " MODULE_SYMBOL "+48, " ABI_QUOTE(ABI_NO_BLOCK) "\n"
    BOUNDS("instr_files") BOUNDS("instr_links") BOUNDS("instr_settings") BOUNDS("instr_loops")
    BOUNDS("instr_scopes") BOUNDS("instr_callers")
    ".weak __ehdr_start\n.hidden __ehdr_start\n.quad __ehdr_start\n"
    ".long .Linstr_records - ., .Linstr_slots - ., .Linstr_gates - ., .Linstr_files - .\n"
    ".long .Linstr_links - ., .Linstr_loops - ., .Linstr_scopes - ., .Linstr_callers - .\n"
    ".popsection\n";
}
// clang-format on

static std::string trampoline(const std::string &name, const char *target, bool for_stub,
                              bool with_tls = false) {
  return shared_label(name) + trampoline_code(target, for_stub, with_tls) + ".size " + name +
         ", . - " + name + "\n";
}

// Under LTO, several objects' copies meet in one assembler file.
static std::string once(const std::string &group, const std::string &data,
                        const std::string &code) {
  return ".ifndef " + group + "\n" + data + ".pushsection .text." + group + ",\"axG\",@progbits," +
         group + ",comdat\n.balign 4\n" + code + ".popsection\n.endif\n";
}

std::string tls_word_definition() {
  if (uses_table())
    return "";
  return once(MODULE_TLS_WORD,
              push_section(".tdata." MODULE_TLS_WORD, "awT", MODULE_TLS_WORD) + ".balign 8\n" +
                  shared_label(MODULE_TLS_WORD) +
                  ".quad " ABI_QUOTE(ABI_NO_BLOCK) "\n.popsection\n",
              trampoline(MODULE_ATTACH, ABI_QUOTE(ABI_ATTACH), true, true));
}

// So that a wrong use fails whatever the object holds. `R` keeps it under --gc-sections.
static std::string refusal_of_libraries() {
  if (!options.executable)
    return "";
  return ".ifndef " NOT_FOR_LIBRARIES "\n" +
         push_section(".tdata." NOT_FOR_LIBRARIES, "awT", NOT_FOR_LIBRARIES) +
         shared_label(NOT_FOR_LIBRARIES) + ".byte 0\n.popsection\n" +
         push_section(".text." NOT_FOR_LIBRARIES, "axR", NOT_FOR_LIBRARIES) + ".balign 4\n" +
         local_exec_code(NOT_FOR_LIBRARIES) + ".popsection\n.endif\n";
}

// Sizes are rounded up, so that most files share theirs with another.
std::string file_definition(const std::string &slots, size_t size, int base) {
  static_assert(offsetof(abi_file, word_offset) == 0 && sizeof(abi_file) == 16,
                "this lays out an abi_file");
  std::string rounded = std::to_string(size_t(1) << ceil_log2(size));
  std::string negative = MODULE_SYMBOL "_no_block_" + rounded;
  std::string to_base = "+" + std::to_string(base);
  // clang-format off
  return push_section((".data." + negative).c_str(), "aw", negative) + ".balign 8\n" +
         shared_label(negative) + ".fill " + rounded + ", 1, 0x80\n.popsection\n" +
         push_section(".tdata." FILE_TLS_WORD, "awT", "") + ".balign 8\n"
         FILE_TLS_WORD ": .quad " + negative + to_base + "\n.popsection\n" +
         file_section() +
         FILE_SYMBOL ": .long 0, " MODULE_SYMBOL " - ., " + slots + to_base + " - ., " +
         negative + to_base + " - .\n.popsection\n" +
         push_section(".text." FILE_ATTACH, "ax", "") + ".balign 4\n"
         FILE_ATTACH ":\n" + file_trampoline_code() +
         ".size " FILE_ATTACH ", . - " FILE_ATTACH "\n.popsection\n";
  // clang-format on
}

std::string module_definition() {
  return once(MODULE_SYMBOL, module_data(),
              trampoline(MODULE_OPEN, ABI_QUOTE(ABI_OPEN), false) +
                  trampoline(MODULE_CLOSE, ABI_QUOTE(ABI_CLOSE), false) +
                  trampoline(MODULE_ATTACH_BY_TABLE, ABI_QUOTE(ABI_ATTACH), true) +
                  trampoline(MODULE_ATTACH_LOOP, ABI_QUOTE(ABI_ATTACH_LOOP), true) +
                  trampoline(MODULE_NEW_TARGET, ABI_QUOTE(ABI_NEW_TARGET), true) +
                  trampoline(MODULE_GATE, ABI_QUOTE(ABI_GATE), true)) +
         tls_word_definition() + refusal_of_libraries();
}
