// The instructions that the plugin generates. Each processor has one file.
#ifndef INSTR_PLUGIN_EMIT_ASSEMBLY_H
#define INSTR_PLUGIN_EMIT_ASSEMBLY_H

#include "gcc/gcc.h"
#include "options.h"
#include "shared.h"

// See module.h.
#define MODULE_SYMBOL "__instr_module_v5"
#define MODULE_TLS_WORD MODULE_SYMBOL "_tls"
#define MODULE_ATTACH MODULE_SYMBOL "_attach"
#define MODULE_ATTACH_BY_TABLE MODULE_SYMBOL "_attach_by_table"
// Of the fields in struct abi_module.
#define MODULE_TABLE_WORD MODULE_SYMBOL "+32"
#define MODULE_ENTRY MODULE_SYMBOL "+40"
#define MODULE_ATTACH_LOOP MODULE_SYMBOL "_attach_loop"
#define MODULE_NEW_TARGET MODULE_SYMBOL "_new_target"
#define MODULE_GATE MODULE_SYMBOL "_hit"
// What a file of an executable has of its own. A linker that refuses the word prints its name.
#define FILE_SYMBOL ".Linstr_file"
#define FILE_ATTACH MODULE_SYMBOL "_attach_file"
#define NOT_FOR_LIBRARIES "__instr_option_executable_is_not_for_a_shared_library"
#define FILE_TLS_WORD NOT_FOR_LIBRARIES ".word"

// Why the options in force cannot be supported, or nullptr.
const char *why_target_is_unsupported();

// Whether the code finds its slots through the thread's table, and not through TLS (abi.h).
inline bool uses_table() { return flag_shlib && !options.executable; }
// What the module's table_word starts as.
int first_table_word();

// Passes the module, and its TLS offset or zero, to a function of the runtime, or to a stub, for
// which it first pushes the two registers. A jump through the GOT is bound at load time,
// whereas lazy binding would change registers.
std::string trampoline_code(const std::string &target, bool for_stub, bool with_tls);
// The same for ABI_ATTACH_FILE, which gets the file, with its word_offset set.
std::string file_trampoline_code();
// An instruction that no linker takes into a shared library.
std::string local_exec_code(const std::string &symbol);

// The instructions of abi.h that mark a kept call.
std::string kept_call_code();

// The rest are asm templates. Besides their operands, they may change these.
std::vector<const char *> scratch_registers();

#define LOAD_LABEL ".Linstr_load%="
// Starts with LOAD_LABEL. Sets %0 to where this thread counts the slot at `address`. %1 is scratch.
std::string load_slots_template(const std::string &address);
// Sets %0 to the file's word, once that is attached.
std::string load_file_word_template();
// The same, and increment_template.
std::string counting_load_template(int offset);
// What is known of a statement's place only at the end.
struct frame_facts {
  bool has_red_zone;
  bool unwinds_by_stack_pointer;
};
// One of our templates, made to suit its place. Empty if it does already.
std::string fitted_to_frame(const char *original, frame_facts frame);
// Adds one at %0 + `offset`, so that no signal can come between the load and the store.
std::string increment_template(int offset);
// The same for the number in the operand `amount`.
std::string add_template(int offset, const std::string &amount);
// Where in a run of slots of this size the base is best placed.
int offset_of_base(size_t size);

// Follows load_slots_template for a loop's slot, and moves %0 on to the loop's counts.
std::string find_loop_template();
// Follows that, and counts a trip. %2 holds the run's trips so far.
std::string trip_template();
// Follows load_slots_template for a caller's slot, and counts a call of the address in %3. It also
// has %2 for scratch. The first two operands must have these constraints.
struct target_asm {
  std::string text;
  const char *slot_constraint;
  const char *table_constraint;
};
target_asm count_target_template();
// Sets %0 to the address of a label.
std::string address_template(const std::string &label);
// Sets %0, which has 32 bits, to zero if the abi_scope at this label is asleep.
struct awake_asm {
  std::string text;
  const char *constraint;
};
awake_asm awake_template(const std::string &site);

// Unless the gate is dormant, has the runtime number a hit, and jumps to the label
// %0 if the call is to be skipped.
std::string gate_template(const std::string &gate);
// If the gate has watchers, hands the runtime the argument in %0 (abi.h). The last one then jumps
// to the label %1 if the call is to execute after all.
struct argument_asm {
  std::string text;
  const char *constraint;
};
argument_asm argument_template(const std::string &gate, bool is_last);
// Loads the 8 bytes at `offset` in the gate into %0.
std::string gate_field_template(const std::string &gate, size_t offset);

#endif
