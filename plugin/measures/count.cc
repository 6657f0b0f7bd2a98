// Trip counts.
//
//     void f(void) { BODY }      void f(void) { ++*load(&f_slot); BODY }
//
// The count goes in before any inlining, so every copy of the body carries it.
// It is one volatile asm with no memory clobber: GCC may optimise all around it,
// but cannot drop it or hold the slot in a register, where a crash would lose it.
#include "emit/assembly.h"
#include "gcc/builder.h"
#include "optimise/callers.h"
#include "measures/count.h"
#include "gcc/exactness.h"
#include "select.h"
#include "emit/unit.h"

// An assembler comment, followed by a letter and the slot.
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

gimple *new_count(const record_reference &slot, location_t location) {
  builder code(location);
  tree slots = code.variable(ptr_type_node);
  tree scratch = code.variable(ptr_type_node);
  code.add(count_statement({slot.label, slot.definition, options.fast_loops}, slots, scratch));
  return code.finish();
}

static void add_count(const record_reference &slot) {
  // With no line of its own, a debugger takes the count for part of the prologue.
  add_at_entry(new_count(slot, UNKNOWN_LOCATION));
  mark_as_counted();
}

static struct : measure {
  using measure::measure;
  // Exactness is read from the body, before the other measures change it.
  mutable record_reference slot;
  void prepare(bool wanted) const override {
    if (wanted)
      slot = add_function_record(current_function_decl, !why_inexact(current_function_decl));
  }
  void add() const override { add_count(slot); }
  const char *attribute() const override { return "instr_count"; }

  const char *why_not(tree function) const override {
    if (has_attribute(function, attribute()))
      return nullptr;
    match by_name = match_function(patterns, function);
    if (weakest_match(function) == match::exact)
      return by_name == match::exact ? nullptr
                                     : "it is in a system header (include-file= admits it)";
    if (!patterns.empty() && by_name == match::none)
      return "include= does not match it";
    if (!options.include_file.empty() && !matches_file(options.include_file, function))
      return "include-file= does not match its file";
    return nullptr;
  }

  std::string describe(tree function, const choice &made) const override {
    const char *doubt = made.wanted() ? why_inexact(function) : nullptr;
    return doubt ? std::string("counted, but not exactly: ") + doubt
                 : measure::describe(function, made);
  }

  void list(tree function) const override {
    if (is_undecided(function))
      add_fallback_record(function);
    else
      add_function_record(function, !why_inexact(function));
  }
} counts("counted", "not counted", position::first);
measure &count_measure = counts;

gasm *build_count(const count &counted) {
  tree slots = make_ssa_name(ptr_type_node);
  tree scratch = make_ssa_name(ptr_type_node);
  gasm *statement = count_statement(counted, slots, scratch);
  SSA_NAME_DEF_STMT(slots) = SSA_NAME_DEF_STMT(scratch) = statement;
  return statement;
}

// With -fnon-call-exceptions, GCC thinks that any volatile asm can throw.
bool read_count(gimple *statement, count &found) {
  if (!has_note(statement, COUNT_MARK) || stmt_can_throw_internal(cfun, statement))
    return false;
  gasm *assembly = as_a<gasm *>(statement);
  const char *text = gimple_asm_string(assembly) + strlen(COUNT_MARK);
  const char *rest = strchr(text, '\n') + 1;
  found.may_wait = *text == may_wait;
  found.slot.assign(text + 1, rest - 1);
  found.definition.assign(rest, strstr(rest, LOAD_LABEL));
  found.amount =
      gimple_asm_ninputs(assembly) ? TREE_VALUE(gimple_asm_input_op(assembly, 0)) : NULL_TREE;
  return true;
}
