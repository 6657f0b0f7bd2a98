// Gates, in a function or around a call to one.
//
//     T f() { BODY }      T f() { if (armed(g) && skip(g)) return g.value; BODY }
//     x = f();            if (armed(g) && skip(g)) x = g.value; else x = f();
//
// On the way to that value, a watched call shows its arguments (abi.h).
//
// They go in before lowering, while a return is still a plain statement, and
// before inlining, so that every copy shares the gate. The whole test is one asm
// goto that keeps all registers: a leaf function stays a leaf, the inliner sees
// little growth, and a dormant gate is a compare and a branch.
#include "measures/gate.h"

#include "emit/assembly.h"
#include "gcc/builder.h"
#include "explain.h"
#include "gcc/exactness.h"
#include "gcc/fortran.h"
#include "gcc/names.h"
#include "measures/arguments.h"
#include "measures/results.h"
#include "measures/throws.h"
#include "emit/unit.h"

// Assembler comments. The first is followed by the gate's label.
#define TEST_NOTE "# instr gate "
#define BITS_NOTE "# instr argument\n"

bool is_gate_test(gimple *statement) { return has_note(statement, TEST_NOTE); }

bool shows_bits_of_argument(gimple *statement) { return has_note(statement, BITS_NOTE); }

gimple *load_state_of_gate(gimple *test, tree state) {
  record_reference gate = reference_in(test, TEST_NOTE, gate_template);
  return build_asm(gate.definition + gate_field_template(gate.label, offsetof(abi_gate, state)),
                   {{"=r", state}});
}

static tree add_load(builder &code, const record_reference &gate, size_t field, tree type) {
  tree value = code.variable(type);
  // The runtime may have set errno, which is why this claims to change memory.
  code.add(
      build_asm(gate.definition + gate_field_template(gate.label, field), {{"=r", value}}, true));
  return value;
}

static bool is_shown(const argument &each) { return each.kind != ABI_VALUE_HIDDEN; }

// Each asm tests for watchers itself, and the last acts on the verdict. As plain statements, those
// tests would add blocks to every gate, and GCC's time follows the number of blocks.
static void add_showing(builder &code, const record_reference &gate, const argument_list &arguments,
                        tree execute) {
  auto left = std::count_if(arguments.begin(), arguments.end(), is_shown);
  for (const argument &each : arguments) {
    if (!is_shown(each))
      continue;
    bool is_last = --left == 0;
    bool is_string = each.kind == ABI_VALUE_STRING;
    argument_asm show = argument_template(gate.label, is_last);
    // The runtime reads a string's characters, and may set errno after the last argument.
    code.add(build_asm((is_string ? "" : BITS_NOTE) + gate.definition + show.text,
                       {{show.constraint, add_bits_of(code, each.value)}}, is_string || is_last,
                       is_last ? execute : NULL_TREE));
  }
}

// Jumps to `execute`, or falls through if the call is to be skipped.
static void add_test(builder &code, const record_reference &gate, const argument_list &arguments,
                     tree execute) {
  tree skip = code.label();
  code.add(build_asm_goto(
      TEST_NOTE + gate.label + "\n" + gate.definition + gate_template(gate.label), skip));
  code.add(gimple_build_goto(execute));
  code.add(gimple_build_label(skip));
  code.add(gimple_build_predict(PRED_COLD_FUNCTION, NOT_TAKEN));
  add_showing(code, gate, arguments, execute);
}

static void add_fixed_result(builder &code, const record_reference &gate, tree result) {
  tree type = result ? TREE_TYPE(result) : void_type_node;
  result_kind kind = result_kind_of(type);
  tree value = kind == result_kind::real
                   ? add_load(code, gate, offsetof(abi_gate, real), double_type_node)
                   : add_load(code, gate, offsetof(abi_gate, integer), long_long_integer_type_node);
  if (TREE_CODE(type) == BOOLEAN_TYPE)
    code.add(gimple_build_assign(result, NE_EXPR, value, build_zero_cst(TREE_TYPE(value))));
  else if (kind != result_kind::other)
    add_conversion(code, result, value);
  else if (result)
    code.add(gimple_build_assign(result, build_zero_cst(type)));
}

// Returns whether the skipped call may yet return.
static bool add_throw_if_asked(builder &code, const record_reference &gate, tree function) {
  if (!gate_throws(function))
    return true;
  if (why_no_result(function)) {
    add_throw(code);
    return false;
  }
  tree value = add_load(code, gate, offsetof(abi_gate, integer), long_long_integer_type_node);
  tree throws = code.label();
  tree returns = code.label();
  code.add(gimple_build_cond(EQ_EXPR, value, build_int_cst(TREE_TYPE(value), ABI_GATE_THROW),
                             throws, returns));
  code.add(gimple_build_label(throws));
  add_throw(code);
  code.add(gimple_build_label(returns));
  return true;
}

// Stores the skipped call's value in `result`, if there is one.
static void add_result(builder &code, const record_reference &gate, const argument_list &arguments,
                       tree result) {
  // With no result, the load serves only to say that errno may have changed. Showing says that too.
  if (!result && std::any_of(arguments.begin(), arguments.end(), is_shown))
    return;
  tree done = code.label();
  tree chosen = NULL_TREE;
  for (size_t i = 0; result && i < arguments.size(); i++) {
    if (!arguments[i].fits)
      continue;
    chosen = chosen ? chosen : add_load(code, gate, offsetof(abi_gate, argument), uint64_type_node);
    tree next = code.label();
    code.jump_if(chosen, NE_EXPR, i + 1, next);
    add_conversion(code, result, arguments[i].value);
    code.add(gimple_build_goto(done));
    code.add(gimple_build_label(next));
  }
  add_fixed_result(code, gate, result);
  code.add(gimple_build_label(done));
}

static record_reference add_own_record(tree function) {
  return add_gate_record(function, UNKNOWN_LOCATION,
                         describe_arguments(function, parameters_of(function)));
}

static tree variable_to_return(builder &code) {
  tree result = DECL_RESULT(current_function_decl);
  tree type = TREE_TYPE(result);
  if (VOID_TYPE_P(type))
    return NULL_TREE;
  return aggregate_value_p(result, current_function_decl) ? result : code.variable(type);
}

static void add_entry_gate() {
  record_reference gate = add_own_record(current_function_decl);
  argument_list arguments = parameters_of(current_function_decl);
  builder code(location_of(current_function_decl));
  tree execute = code.label();
  add_test(code, gate, arguments, execute);
  if (add_throw_if_asked(code, gate, current_function_decl)) {
    tree result = variable_to_return(code);
    add_result(code, gate, arguments, result);
    add_fortran_result(code);
    code.add(gimple_build_return(result));
  }
  code.add(gimple_build_label(execute));
  add_at_entry(code.finish());
}

gimple *gate_call(gcall *call, location_t location, bool may_skip) {
  tree callee = gimple_call_fndecl(call);
  argument_list arguments = arguments_of(call);
  record_reference gate = add_gate_record(callee, location, describe_arguments(callee, arguments));
  builder code(location);
  tree execute = code.label();
  tree done = code.label();
  // The target may be an SSA name already, which cannot be set twice.
  tree target = gimple_call_lhs(call);
  bool through_variable = target && is_gimple_reg_type(TREE_TYPE(target));
  if (through_variable)
    gimple_call_set_lhs(call, code.variable(TREE_TYPE(target)));
  add_test(code, gate, arguments, execute);
  if (may_skip) {
    if (add_throw_if_asked(code, gate, gimple_call_fndecl(call)))
      add_result(code, gate, arguments, unshare_expr(gimple_call_lhs(call)));
    code.add(gimple_build_goto(done));
  }
  code.add(gimple_build_label(execute));
  code.add(call);
  code.add(gimple_build_label(done));
  if (through_variable)
    code.add(gimple_build_assign(target, gimple_call_lhs(call)));
  return code.finish();
}

static void check_return_values(tree function, location_t location) {
  result_kind kind = result_kind_of(result_type_of(function));
  std::string signature = describe_arguments(function, parameters_of(function));
  for (const return_option &option : options.returns) {
    const char *misfit = return_spec_misfit(&option.spec, kind == result_kind::integer,
                                            kind == result_kind::real, signature.c_str());
    // `operator new` names its nothrow overloads too.
    if (option.spec.throws && !DECL_IS_OPERATOR_NEW_P(function))
      misfit = why_no_throw(function);
    if (misfit && option.name.find(names_of(function).spellings) == match::exact)
      error_at(location, "instr: %<return=%s%> does not suit %qs: %s", option.spec.text,
               names_of(function).name.c_str(), misfit);
  }
}

void check_gate(tree function, location_t location, const choice &gate) {
  const function_names &names = names_of(function);
  if (gate.wanted()) {
    check_return_values(function, location);
  } else if (gate.asked == match::exact) {
    error_at(location, "instr: cannot gate %qs: %s", names.name.c_str(), gate.why_not);
    if (names.symbol != names.name)
      inform(location, "to gate its other overloads, add %<exclude=%s%>", names.symbol.c_str());
  }
}

static struct : measure {
  using measure::measure;
  void add() const override { add_entry_gate(); }
  const char *attribute() const override { return "instr_gate"; }
  void list(tree function) const override { add_own_record(function); }
  void prepare(bool) const override { add_call_gates(); }
  bool acts_while_parsing() const override {
    return !patterns.empty() || !options.gate_calls.empty();
  }
  void start_parsing(const char *plugin_name) const override {
    follow_declarations(plugin_name);
    keep_functions_throwing(plugin_name);
  }

  choice choose(tree function, match asked) const override {
    // An exact name gates the calls to it instead.
    if (is_library_inline(function))
      return {match::wildcard, "its real definition is in a library"};
    if (is_placement_new(function))
      return {match::wildcard, "it is placement new, which cannot fail"};
    return {asked, why_not_skippable(function)};
  }

  void report(tree function, const choice &made) const override {
    check_gate(function, location_of(function), made);
    const char *doubt =
        made.wanted() && made.asked == match::exact ? why_inexact(function) : nullptr;
    if (doubt && optimize && !fndecl_built_in_p(function))
      inform(location_of(function), "instr: the gate in %qs may miss calls: %s",
             names_of(function).name.c_str(), doubt);
  }
} gates("gated", "not gated", position::before_that);
measure &gate_measure = gates;
