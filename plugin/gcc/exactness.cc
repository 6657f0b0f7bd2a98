#include "gcc/exactness.h"

#include "gcc/fortran.h"
#include "gcc/names.h"

bool is_library_inline(tree function) {
  return DECL_EXTERNAL(function) && place_of(location_of(function)).in_system_header;
}

// Inside a constexpr function, even local variables can be constants.
static bool is_within_constexpr(tree lambda) {
  tree outer = decl_function_context(lambda);
  return !outer || is_constexpr(outer);
}

static bool is_run_time_data(tree operand) {
  if (TREE_CODE(operand) == COMPONENT_REF && TREE_CODE(TREE_TYPE(operand)) == REFERENCE_TYPE &&
      DECL_CONTEXT(TREE_OPERAND(operand, 1)) == DECL_CONTEXT(current_function_decl))
    return !TYPE_READONLY(TREE_TYPE(TREE_TYPE(operand))) &&
           !is_within_constexpr(current_function_decl);
  tree base = get_base_address(operand);
  return base && VAR_P(base) && is_global_var(base) && !TREE_READONLY(base);
}

static bool needs_run_time(gimple *statement) {
  if (gimple_assign_single_p(statement))
    return is_run_time_data(gimple_assign_lhs(statement)) ||
           is_run_time_data(gimple_assign_rhs1(statement));
  tree callee = is_gimple_call(statement) ? gimple_call_fndecl(statement) : NULL_TREE;
  // Of the built-in functions, those for input and output are not marked `leaf`.
  return callee && !is_constexpr(callee) && !DECL_IS_REPLACEABLE_OPERATOR(callee) &&
         (!fndecl_built_in_p(callee) ||
          (is_library_builtin(callee) && !has_attribute(callee, "leaf")));
}

// Whether something that cannot be constant comes before the first branch.
static bool starts_with_run_time_work(gimple_seq body) {
  for (gimple_stmt_iterator at = gsi_start(body); !gsi_end_p(at); gsi_next(&at)) {
    gimple *statement = gsi_stmt(at);
    if (gbind *block = dyn_cast<gbind *>(statement))
      return starts_with_run_time_work(gimple_bind_body(block));
    if (is_a<gtry *>(statement))
      return starts_with_run_time_work(gimple_try_eval(statement));
    if (needs_run_time(statement))
      return true;
    if (!is_gimple_assign(statement) && !is_gimple_call(statement) && !is_gimple_debug(statement))
      return false;
  }
  return false;
}

// Since C++17 every lambda is constexpr, whatever it does.
static bool may_be_evaluated_early(tree function) {
  return is_constexpr(function) &&
         !(DECL_LAMBDA_FUNCTION_P(function) && function == current_function_decl &&
           starts_with_run_time_work(gimple_body(function)));
}

const char *why_inexact(tree function) {
  if (lang_GNU_Fortran())
    return why_inexact_in_fortran(function);
  if (TREE_READONLY(function) || DECL_PURE_P(function))
    return "it is declared const or pure, so GCC may merge or drop calls";
  if (may_be_evaluated_early(function))
    return "it is constexpr, so GCC may evaluate calls while compiling";
  if (fndecl_built_in_p(function) || DECL_IS_REPLACEABLE_OPERATOR(function))
    return "GCC has it built in, and may add or drop calls";
  if (is_library_inline(function) ||
      (DECL_EXTERNAL(function) && has_attribute(function, "gnu_inline") &&
       !has_attribute(function, "always_inline")))
    return "calls that are not inlined go to another definition";
  return nullptr;
}
