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
#include "callers.h"
#include "count.h"
#include "options.h"
#include "unit.h"

// An assembler comment, followed by a letter and the slot. Under LTO another compiler
// run made the count, so only its text can mark it.
#define COUNT_MARK "# instr count "
enum count_letter : char { at_once = 'n', may_wait = 'w' };

static gasm *count_statement(const count &counted, tree slots, tree scratch) {
  std::string text = COUNT_MARK + std::string(1, counted.may_wait ? may_wait : at_once) +
                     counted.slot + "\n" + counted.definition + load_slots_template(counted.slot);
  if (counted.amount)
    return build_asm(text + add_template(0, "%2"),
                     {{"=&r", slots}, {"=&r", scratch}, {"r", counted.amount}});
  return build_asm(text + increment_template(0), {{"=r", slots}, {"=r", scratch}});
}

void add_count(bool exact) {
  record_reference slot = add_function_record(current_function_decl, exact);
  // With no line of its own, a debugger takes the count for part of the prologue.
  builder code(UNKNOWN_LOCATION);
  tree slots = code.variable(ptr_type_node);
  tree scratch = code.variable(ptr_type_node);
  code.add(count_statement({slot.label, slot.definition, options.fast_loops}, slots, scratch));
  add_at_entry(code.finish());
  mark_as_counted();
}

gasm *build_count(const count &counted) {
  tree slots = make_ssa_name(ptr_type_node);
  tree scratch = make_ssa_name(ptr_type_node);
  gasm *statement = count_statement(counted, slots, scratch);
  SSA_NAME_DEF_STMT(slots) = SSA_NAME_DEF_STMT(scratch) = statement;
  return statement;
}

// With -fnon-call-exceptions, GCC thinks that any volatile asm can throw.
bool read_count(gimple *statement, count &found) {
  gasm *assembly = dyn_cast<gasm *>(statement);
  const char *text = assembly ? gimple_asm_string(assembly) : "";
  if (strncmp(text, COUNT_MARK, strlen(COUNT_MARK)) != 0 ||
      stmt_can_throw_internal(cfun, statement))
    return false;
  text += strlen(COUNT_MARK);
  const char *rest = strchr(text, '\n') + 1;
  found.may_wait = *text == may_wait;
  found.slot.assign(text + 1, rest - 1);
  found.definition.assign(rest, strstr(rest, LOAD_LABEL));
  found.amount =
      gimple_asm_ninputs(assembly) ? TREE_VALUE(gimple_asm_input_op(assembly, 0)) : NULL_TREE;
  return true;
}

void remove_count(gimple *statement) {
  gimple_stmt_iterator at = gsi_for_stmt(statement);
  gsi_remove(&at, true);
  release_defs(statement);
}
