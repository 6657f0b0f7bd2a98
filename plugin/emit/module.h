// What each executable or library has one of, as assembler directives. Every object
// carries a copy, and the linker keeps one.
#ifndef INSTR_PLUGIN_EMIT_MODULE_H
#define INSTR_PLUGIN_EMIT_MODULE_H

#include "gcc/gcc.h"

// The linker keeps one of each group. With no group, the section is this object's own.
std::string push_section(const char *name, const char *flags, const std::string &group);
inline std::string record_section(const std::string &group = "") {
  return push_section("instr_records", "a", group);
}
inline std::string slot_section(const std::string &group = "") {
  return push_section("instr_slots", "a", group) + ".balign 8\n";
}
inline std::string link_section(const std::string &group = "") {
  return push_section("instr_links", "a", group) + ".balign 4\n";
}
// `?` is the group of the section that was current, if that has one.
inline std::string loop_section() { return push_section("instr_loops", "a?", "") + ".balign 8\n"; }
// No code refers to a setting, so `R` keeps it under --gc-sections.
inline std::string setting_section(const std::string &group = "") {
  return push_section("instr_settings", "aR", group) + ".balign 4\n";
}
inline std::string gate_section(const std::string &group = "") {
  return push_section("instr_gates", "aw", group) + ".balign 8\n";
}
inline std::string scope_section(const std::string &group = "") {
  return push_section("instr_scopes", "aw", group) + ".balign 4\n";
}
inline std::string caller_section(const std::string &group = "") {
  return push_section("instr_callers", "a", group) + ".balign 8\n";
}

// Defines a label in a group, for all the module's objects and nothing outside it.
std::string shared_label(const std::string &name);

std::string module_definition();
// Part of that, unless the code is for a library. An LTO link may need it when no object did.
std::string tls_word_definition();

// What a file of an executable has of its own (abi.h). Its slots take `size` bytes from their
// label, and its word stands for the place `base` bytes in.
std::string file_definition(const std::string &slots, size_t size, int base);

#endif
