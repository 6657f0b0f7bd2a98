// Trip counts.
//
//     void f(void) { BODY }      void f(void) { ++*load(&f_slot); BODY }
//
// The count goes in before any inlining, so every copy of the body carries it.
// It is one volatile asm with no memory clobber: GCC may optimise all around it,
// but cannot drop it or hold the slot in a register, where a crash would lose it.
#include "transforms.h"

#include "assembly.h"
#include "builder.h"
#include "unit.h"

// An assembler comment. Under LTO another compiler run made the count, so only
// its text can mark it.
#define COUNT_MARK "# instr count "

void add_count(bool exact) {
  record_reference slot = add_function_record(current_function_decl, exact);
  // With no line of its own, a debugger takes the count for part of the prologue.
  builder code(UNKNOWN_LOCATION);
  code.add(build_asm(COUNT_MARK + slot.label + "\n" + slot.definition +
                         load_slots_template(slot.label) + increment_template(0),
                     {{"=r", code.variable(ptr_type_node)}, {"=r", code.variable(ptr_type_node)}}));
  add_at_entry(code.finish());
}

bool read_count(gimple *statement, count_statement &count) {
  gasm *assembly = dyn_cast<gasm *>(statement);
  if (!assembly || !starts_with(gimple_asm_string(assembly), COUNT_MARK))
    return false;
  std::string text = gimple_asm_string(assembly) + strlen(COUNT_MARK);
  count.slot = text.substr(0, text.find('\n'));
  text.erase(0, count.slot.size() + 1);
  count.definition = text.substr(0, text.find(load_slots_template(count.slot)));
  return true;
}
