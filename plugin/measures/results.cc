#include "measures/results.h"

#include "gcc/fortran.h"
#include "measures/throws.h"

result_kind result_kind_of(tree type) {
  if (INTEGRAL_TYPE_P(type) || TREE_CODE(type) == POINTER_TYPE)
    return result_kind::integer;
  bool binary_float = SCALAR_FLOAT_TYPE_P(type) && !DECIMAL_FLOAT_TYPE_P(type);
  return binary_float ? result_kind::real : result_kind::other;
}

tree result_type_of(tree function) { return TREE_TYPE(TREE_TYPE(function)); }

// Why all-zero bytes are not a value of this type, or nullptr.
static const char *why_zero_is_invalid(tree type) {
  if (TREE_CODE(type) == REFERENCE_TYPE)
    return "its result is or holds a reference, which cannot be null";
  if (TREE_CODE(type) == OFFSET_TYPE)
    return "its result is or holds a pointer to member, whose null is not zero";
  if (TREE_CODE(type) == ARRAY_TYPE)
    return why_zero_is_invalid(TREE_TYPE(type));
  if (RECORD_OR_UNION_TYPE_P(type))
    for (tree field = TYPE_FIELDS(type); field; field = DECL_CHAIN(field))
      if (TREE_CODE(field) == FIELD_DECL)
        if (const char *reason = why_zero_is_invalid(TREE_TYPE(field)))
          return reason;
  return nullptr;
}

bool is_placement_new(tree function) {
  tree parameters = TYPE_ARG_TYPES(TREE_TYPE(function));
  tree second = parameters ? TREE_CHAIN(parameters) : NULL_TREE;
  return DECL_IS_OPERATOR_NEW_P(function) && second && TREE_CHAIN(second) == void_list_node &&
         POINTER_TYPE_P(TREE_VALUE(second)) && VOID_TYPE_P(TREE_TYPE(TREE_VALUE(second)));
}

const char *why_not_skippable(tree function) {
  int flags = flags_from_decl_or_type(function);
  if (flags & ECF_RETURNS_TWICE)
    return "it returns twice";
  if (is_coroutine(function))
    return "it is a coroutine";
  if (DECL_STRUCT_FUNCTION(function) && has_attribute(function, "omp declare simd"))
    return "it is called for several vector lanes at once";
  return gate_throws(function) ? nullptr : why_no_result(function);
}

const char *why_no_result(tree function) {
  tree type = result_type_of(function);
  int flags = flags_from_decl_or_type(function);
  if (DECL_CXX_CONSTRUCTOR_P(function) || DECL_CXX_DESTRUCTOR_P(function))
    return DECL_CXX_CONSTRUCTOR_P(function) ? "it is a constructor" : "it is a destructor";
  if (flags & ECF_NORETURN)
    return "it is declared noreturn";
  if (lookup_attribute("returns_nonnull", TYPE_ATTRIBUTES(TREE_TYPE(function))))
    return "it is declared returns_nonnull";
  if (DECL_IS_OPERATOR_NEW_P(function) && !why_no_throw(function))
    return "it is an operator new that must throw, not return null";
  if (TREE_ADDRESSABLE(type))
    return "it returns a non-trivial class, which must be constructed";
  if (!VOID_TYPE_P(type) && int_size_in_bytes(type) < 0)
    return "its result has no fixed size";
  if (const char *reason = why_no_fortran_result(function))
    return reason;
  return why_zero_is_invalid(type);
}
