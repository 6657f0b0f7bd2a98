// Which statements may change the value of a key that starts with a local variable.
#include "measures/key.h"

// GCC may have put a pointer in a temporary, so one of the key's fields counts in any object.
static key_write write_to(tree target, const key_path &path) {
  auto is_in_path = [&path](tree part) {
    return std::find(path.parts.begin(), path.parts.end(), part) != path.parts.end();
  };
  bool has_field = false;
  for (; handled_component_p(target) || TREE_CODE(target) == MEM_REF ||
         TREE_CODE(target) == ADDR_EXPR;
       target = TREE_OPERAND(target, 0)) {
    if (TREE_CODE(target) == COMPONENT_REF && !has_field && !is_in_path(TREE_OPERAND(target, 1)))
      return key_write::none;
    has_field |= TREE_CODE(target) == COMPONENT_REF;
  }
  return target == path.parts[0] ? key_write::sets
         : has_field             ? key_write::may_change
                                 : key_write::none;
}

// As with pop(&job), a constructor, or a string's operator=.
static key_write write_through_arguments(gcall *call, const key_path &path) {
  key_write most = key_write::none;
  tree callee = gimple_call_fndecl(call);
  if (gimple_call_internal_p(call) || (callee && DECL_CXX_DESTRUCTOR_P(callee)))
    return most;
  tree declared = TYPE_ARG_TYPES(gimple_call_fntype(call));
  for (unsigned i = 0; i < gimple_call_num_args(call);
       i++, declared = declared ? TREE_CHAIN(declared) : declared) {
    tree argument = gimple_call_arg(call, i);
    tree target = declared && POINTER_TYPE_P(TREE_VALUE(declared)) ? TREE_TYPE(TREE_VALUE(declared))
                                                                   : void_type_node;
    if (TYPE_READONLY(target))
      continue;
    target = TYPE_MAIN_VARIANT(target);
    if (TREE_CODE(argument) == ADDR_EXPR)
      most = std::max(most, write_to(argument, path));
    else if (target == path.value_type || target == TYPE_MAIN_VARIANT(TREE_TYPE(path.parts[0])))
      most = std::max(most, key_write::may_change);
  }
  return most;
}

key_write write_of(gimple *statement, const key_path &path) {
  gcall *call = dyn_cast<gcall *>(statement);
  if (gimple_clobber_p(statement) || (call && gimple_call_noreturn_p(call)))
    return key_write::none;
  key_write most = call ? write_through_arguments(call, path) : key_write::none;
  if (tree target = gimple_get_lhs(statement))
    most = std::max(most, write_to(target, path));
  if (gasm *assembly = dyn_cast<gasm *>(statement))
    for (unsigned i = 0; i < gimple_asm_noutputs(assembly); i++)
      most = std::max(most, write_to(TREE_VALUE(gimple_asm_output_op(assembly, i)), path));
  return most;
}
