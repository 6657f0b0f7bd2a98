// The records of the file being compiled, as assembler directives (abi/abi.h).
#ifndef INSTR_PLUGIN_EMIT_UNIT_H
#define INSTR_PLUGIN_EMIT_UNIT_H

#include "gcc/builder.h"
#include "shared.h"

struct record_reference {
  // Of the struct abi_slot, abi_gate or abi_scope.
  std::string label;
  // What must go before each use of the label.
  std::string definition;
};

// Reads one back from an asm whose text is `note`, the label, a line feed, the definition and then
// what `code_for` gives for that label.
record_reference reference_in(gimple *statement, const char *note,
                              std::string (*code_for)(const std::string &label));

record_reference add_function_record(tree function, bool exact);
// Lists the function as not exact, unless it gets a record of its own after all.
void add_fallback_record(tree function);
// Lists a function that an edge names, and that has no record of its own here.
void add_uncounted_record(tree function, bool is_defined, bool exact);
record_reference add_edge_record(tree caller, tree callee);
// The slot through which a function finds the counts of its calls through pointers (abi.h).
record_reference add_targets_slot(tree caller);
// By which an edge names a function (shared/base/record.h).
uint64_t key_of(tree function, bool with_place);
// `call` is UNKNOWN_LOCATION for a gate in the function itself.
record_reference add_gate_record(tree function, location_t call, const std::string &signature);

record_reference add_scope_record(tree function);
// Returns the timer's slot. The second gives the label of its abi_scope.
record_reference add_timer_record(tree function);
std::string site_of_timer(const std::string &slot);

// Slots for a measure of the current function. `kind` is the letter that its rows know them by,
// and `ordinal` tells apart those of one line.
record_reference add_slots(char kind, int count, location_t location, int ordinal);
void add_increment(builder &code, const record_reference &slots, int index);
// The slot through which a loop finds its counts (abi.h).
record_reference add_loop_slot(location_t location, int ordinal);

// `lines` has each of a key's patterns, and a newline after it.
void add_patterns_record(const char *key, const std::string &lines, bool have_matched);
void add_near_name_record(const char *key, const std::string &pattern, const near_name &near);

// The labels of function slots, all counted by one increment.
using slot_group = std::vector<std::string>;
// These two write straight to the output, so they are for after emit_unit.
void emit_definition(const std::string &label, const std::string &definition);
// The group that the linker keeps or drops with the current function's code, or "".
std::string section_group_of_function();
// One slot for each group, side by side from the label on.
void emit_slots(const std::string &label, const std::string &section_group,
                const std::vector<slot_group> &groups);

bool unit_may_have_gates();

// Hands GCC the records, the settings and the module's own code.
void emit_unit();

#endif
