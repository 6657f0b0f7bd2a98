// Gates, in a function or around a call to one.
//
//     T f() { BODY }      T f() { if (armed(g) && skip(g)) return g.value; BODY }
//     x = f();            if (armed(g) && skip(g)) x = g.value; else x = f();
//
// They go in before lowering, while a return is still a plain statement, and
// before inlining, so that every copy shares the gate. The whole test is one asm
// goto that keeps all registers: a leaf function stays a leaf, the inliner sees
// little growth, and a dormant gate is a compare and a branch.
#include "transforms.h"

#include "assembly.h"
#include "builder.h"
#include "explain.h"
#include "fortran.h"
#include "results.h"
#include "unit.h"

// Jumps to `execute`, or falls through if the call is to be skipped.
static void add_test(builder &code, const record_reference &gate, tree execute) {
  // The path that skips a call leaves its out-parameters unset. That is the
  // user's experiment, and must not break a -Werror build.
  warn_maybe_uninitialized = 0;
  tree skip = code.label();
  code.add(build_asm_goto(gate.definition + gate_template(gate.label), skip));
  code.add(gimple_build_goto(execute));
  code.add(gimple_build_label(skip));
  code.add(gimple_build_predict(PRED_COLD_FUNCTION, NOT_TAKEN));
}

// Stores the skipped call's value in `result`, if there is one. The runtime may
// have set errno, which is why the load claims to change memory.
static void add_result(builder &code, const record_reference &gate, tree result) {
  tree type = result ? TREE_TYPE(result) : void_type_node;
  result_kind kind = result_kind_of(type);
  bool real = kind == result_kind::real;
  size_t field = real ? offsetof(abi_gate, real) : offsetof(abi_gate, integer);
  tree value = code.variable(real ? double_type_node : long_long_integer_type_node);
  code.add(
      build_asm(gate.definition + gate_field_template(gate.label, field), {{"=r", value}}, true));
  if (TREE_CODE(type) == BOOLEAN_TYPE)
    code.add(gimple_build_assign(result, NE_EXPR, value, build_zero_cst(TREE_TYPE(value))));
  else if (kind != result_kind::other) {
    // A wide _BitInt is returned in memory, which a conversion cannot write.
    tree converted = code.variable(type);
    code.add(gimple_build_assign(converted, NOP_EXPR, value));
    code.add(gimple_build_assign(result, converted));
  } else if (result)
    code.add(gimple_build_assign(result, build_zero_cst(type)));
}

static tree variable_to_return(builder &code) {
  tree result = DECL_RESULT(current_function_decl);
  tree type = TREE_TYPE(result);
  if (VOID_TYPE_P(type))
    return NULL_TREE;
  return aggregate_value_p(result, current_function_decl) ? result : code.variable(type);
}

void add_entry_gate() {
  record_reference gate = add_gate_record(current_function_decl, UNKNOWN_LOCATION);
  builder code(DECL_SOURCE_LOCATION(current_function_decl));
  tree execute = code.label();
  add_test(code, gate, execute);
  tree result = variable_to_return(code);
  add_result(code, gate, result);
  add_fortran_result(code);
  code.add(gimple_build_return(result));
  code.add(gimple_build_label(execute));
  add_at_entry(code.finish());
}

// Returns a block that holds `call` behind a gate.
static gimple *gate_call(gcall *call, location_t location) {
  record_reference gate = add_gate_record(gimple_call_fndecl(call), location);
  builder code(location);
  tree execute = code.label();
  tree done = code.label();
  // The target may be an SSA name already, which cannot be set twice.
  tree target = gimple_call_lhs(call);
  bool through_variable = target && is_gimple_reg_type(TREE_TYPE(target));
  if (through_variable)
    gimple_call_set_lhs(call, code.variable(TREE_TYPE(target)));
  add_test(code, gate, execute);
  add_result(code, gate, unshare_expr(gimple_call_lhs(call)));
  code.add(gimple_build_goto(done));
  code.add(gimple_build_label(execute));
  code.add(call);
  code.add(gimple_build_label(done));
  if (through_variable)
    code.add(gimple_build_assign(target, gimple_call_lhs(call)));
  return code.finish();
}

void add_call_gates() {
  match weakest = weakest_call_match(current_function_decl);
  // What GCC adds this late, such as the constructor for --coverage, is not the
  // program's, and the records have been written.
  if (weakest == match::none || symtab->state > CONSTRUCTION)
    return;
  replace_direct_calls([weakest](gcall *call) -> gimple * {
    gate_choice gate = plan_calls_to(gimple_call_fndecl(call));
    if (gate.asked < weakest)
      return nullptr;
    location_t location = LOCATION_LOCUS(gimple_location(call));
    if (location == UNKNOWN_LOCATION)
      location = DECL_SOURCE_LOCATION(current_function_decl);
    report_call_plan(gimple_call_fndecl(call), location, gate);
    return gate.wanted() ? gate_call(copy_call(call), location) : nullptr;
  });
}
