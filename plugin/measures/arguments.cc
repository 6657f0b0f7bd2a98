#include "measures/arguments.h"

#include "measures/results.h"

// Each costs code at every gate.
static const size_t most_shown = 8;

abi_value_kind value_kind_of(tree type) {
  if (POINTER_TYPE_P(type))
    return TREE_CODE(type) == POINTER_TYPE && TYPE_MAIN_VARIANT(TREE_TYPE(type)) == char_type_node
               ? ABI_VALUE_STRING
               : ABI_VALUE_POINTER;
  if (INTEGRAL_TYPE_P(type) && TYPE_PRECISION(type) <= 64)
    return TYPE_UNSIGNED(type) ? ABI_VALUE_UNSIGNED : ABI_VALUE_SIGNED;
  // A conversion could raise a floating-point exception, so the bits go as they are.
  if (SCALAR_FLOAT_TYPE_P(type) && TYPE_MODE(type) == TYPE_MODE(double_type_node))
    return ABI_VALUE_DOUBLE;
  if (SCALAR_FLOAT_TYPE_P(type) && TYPE_MODE(type) == TYPE_MODE(float_type_node))
    return ABI_VALUE_FLOAT;
  return ABI_VALUE_HIDDEN;
}

// Whether a function could return it with no cast and no loss. A change of sign or of `const` is
// borne, as with write and strchr.
static bool fits(tree type, tree result) {
  if (TREE_CODE(type) == POINTER_TYPE && TREE_CODE(result) == POINTER_TYPE)
    return VOID_TYPE_P(TREE_TYPE(type)) || VOID_TYPE_P(TREE_TYPE(result)) ||
           TYPE_MAIN_VARIANT(TREE_TYPE(type)) == TYPE_MAIN_VARIANT(TREE_TYPE(result));
  if ((INTEGRAL_TYPE_P(type) && INTEGRAL_TYPE_P(result)) ||
      (result_kind_of(type) == result_kind::real && result_kind_of(result) == result_kind::real))
    return TYPE_PRECISION(type) <= TYPE_PRECISION(result);
  return TYPE_MAIN_VARIANT(type) == TYPE_MAIN_VARIANT(result);
}

static void add_argument(argument_list &list, tree function, tree parameter, tree type,
                         tree value) {
  std::string name = parameter ? name_of(parameter) : "";
  bool usable = !value || TREE_CODE(value) != PARM_DECL || !DECL_HAS_VALUE_EXPR_P(value);
  list.push_back({name.empty() ? "arg" + std::to_string(list.size() + 1) : name, value,
                  usable && list.size() < most_shown ? value_kind_of(type) : ABI_VALUE_HIDDEN,
                  usable && fits(type, result_type_of(function))});
}

// The prototype's, since C keeps no parameters for a mere declaration.
static argument_list typed_parameters(tree function, gcall *call) {
  argument_list list;
  tree parameter = DECL_ARGUMENTS(function);
  for (tree type = TYPE_ARG_TYPES(TREE_TYPE(function)); type && type != void_list_node;
       type = TREE_CHAIN(type)) {
    if (VOID_TYPE_P(TREE_VALUE(type)) || (call && list.size() == gimple_call_num_args(call)))
      break;
    tree value = call ? gimple_call_arg(call, list.size()) : NULL_TREE;
    // A small integer has been promoted, and a class may go by reference.
    tree passed = value ? TREE_TYPE(value) : TREE_VALUE(type);
    bool is_as_declared = INTEGRAL_TYPE_P(passed)
                              ? INTEGRAL_TYPE_P(TREE_VALUE(type))
                              : useless_type_conversion_p(TREE_VALUE(type), passed);
    add_argument(list, function, parameter, is_as_declared ? TREE_VALUE(type) : passed, value);
    parameter = parameter ? DECL_CHAIN(parameter) : NULL_TREE;
  }
  return list;
}

argument_list arguments_of(gcall *call) { return typed_parameters(gimple_call_fndecl(call), call); }

argument_list parameters_of(tree function) {
  argument_list list;
  for (tree each = DECL_ARGUMENTS(function); each; each = DECL_CHAIN(each))
    add_argument(list, function, each, TREE_TYPE(each), each);
  return list.empty() ? typed_parameters(function, nullptr) : list;
}

std::string describe_arguments(tree function, const argument_list &arguments) {
  std::string text(1, VOID_TYPE_P(result_type_of(function)) ? ABI_NO_RESULT : ABI_HAS_RESULT);
  for (const argument &each : arguments)
    text += std::string{char(each.kind), each.fits ? ABI_FITS : ABI_MISFITS} + each.name + ",";
  return text;
}

static tree add_copy(builder &code, tree value) {
  tree copy = code.variable(TREE_TYPE(value));
  code.add(gimple_build_assign(copy, unshare_expr(value)));
  return copy;
}

void add_conversion(builder &code, tree target, tree value) {
  tree type = TREE_TYPE(target);
  if (is_gimple_reg_type(type))
    value = add_copy(code, value);
  // A wide _BitInt is returned in memory, which a conversion cannot write.
  if (!useless_type_conversion_p(type, TREE_TYPE(value))) {
    tree converted = code.variable(type);
    code.add(gimple_build_assign(converted, NOP_EXPR, value));
    value = converted;
  }
  code.add(gimple_build_assign(unshare_expr(target), unshare_expr(value)));
}

tree add_bits_of(builder &code, tree value) {
  if (SCALAR_FLOAT_TYPE_P(TREE_TYPE(value))) {
    tree type =
        value_kind_of(TREE_TYPE(value)) == ABI_VALUE_FLOAT ? uint32_type_node : uint64_type_node;
    tree real = add_copy(code, value);
    value = code.variable(type);
    code.add(gimple_build_assign(value, build1(VIEW_CONVERT_EXPR, type, real)));
  }
  tree bits = code.variable(uint64_type_node);
  add_conversion(code, bits, value);
  return bits;
}
