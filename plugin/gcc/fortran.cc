// A string or an array is returned through a first parameter called `__result`, which
// points to the characters or to a descriptor. A string's length is the second parameter.
#include "gcc/fortran.h"

#include "shared.h"

// No name in Fortran source starts with an underscore or holds a dot.
bool is_made_by_gfortran(tree function) {
  if (!lang_GNU_Fortran())
    return false;
  const char *name = name_of(function);
  return name[0] == '_' || strchr(name, '.') ||
         (strcmp(name, "main") == 0 && has_attribute(function, "externally_visible"));
}

bool is_main_program(tree function) {
  return lang_GNU_Fortran() && symbol_of(function) == "MAIN__";
}

// A program with no name is MAIN__, and the body of `f` with its ENTRYs is master.N.f.
std::string bare_fortran_name(tree function) {
  std::string name = name_of(function);
  return name == "MAIN__" ? "main" : name.substr(name.rfind('.') + 1);
}

// An ENTRY names its module only in its symbol, and a bind(C) procedure only in its context.
// A submodule is module.submodule.
static std::string module_of(tree function) {
  tree scope = DECL_CONTEXT(function);
  std::string module = scope && TREE_CODE(scope) == NAMESPACE_DECL ? name_of(scope) : "";
  std::string symbol = symbol_of(function);
  size_t end = symbol.find("_MOD_");
  if (starts_with(symbol, "__") && end != symbol.npos)
    module = symbol.substr(strlen("__"), end - strlen("__"));
  return module.substr(0, module.find('.'));
}

std::string fortran_name(tree function) {
  tree host = DECL_EXTERNAL(function) ? NULL_TREE : decl_function_context(function);
  std::string outer = host ? fortran_name(host) : module_of(function);
  return (outer.empty() ? "" : outer + "::") + bare_fortran_name(function);
}

static tree result_parameter(tree function) {
  tree first = lang_GNU_Fortran() ? DECL_ARGUMENTS(function) : NULL_TREE;
  return first && strcmp(name_of(first), "__result") == 0 ? first : NULL_TREE;
}

// The attribute has two letters for the result, then two for each parameter.
static bool may_change_an_argument(tree function) {
  tree spec = lookup_attribute("fn spec", TYPE_ATTRIBUTES(TREE_TYPE(function)));
  std::string letters = spec ? TREE_STRING_POINTER(TREE_VALUE(TREE_VALUE(spec))) : "";
  return letters.find('w', 4) != letters.npos;
}

// gfortran treats any function that could be pure as pure. The trees do not show that of
// one with a result parameter, except that a pure function's arguments are all intent(in).
const char *why_inexact_in_fortran(tree function) {
  if (DECL_PURE_P(function) || TREE_READONLY(function))
    return "it is pure or has no side effects, so gfortran may merge or drop calls";
  bool returns_in_parameter = result_parameter(function);
  if (returns_in_parameter && !may_change_an_argument(function))
    return "it may be pure, and gfortran merges equal calls of such a function";
  if (flag_aggressive_function_elimination &&
      (returns_in_parameter || !VOID_TYPE_P(TREE_TYPE(TREE_TYPE(function)))))
    return "with -faggressive-function-elimination gfortran merges equal calls";
  return nullptr;
}

static tree field_named(tree record, const char *name) {
  if (TREE_CODE(record) == RECORD_TYPE)
    for (tree field = TYPE_FIELDS(record); field; field = DECL_CHAIN(field))
      if (strcmp(name_of(field), name) == 0)
        return field;
  return NULL_TREE;
}

static bool is_string(tree type) { return TREE_CODE(type) == ARRAY_TYPE && TYPE_STRING_FLAG(type); }

static bool is_descriptor(tree type) {
  return field_named(type, "dim") && field_named(type, "dtype");
}

// The type of the result or of its elements, if the caller provides their memory. Only then
// does a function that returns an array reach it through a variable called `__result.0`.
static tree element_type_of(tree function, tree parameter) {
  tree type = TREE_TYPE(TREE_TYPE(parameter));
  if (!is_descriptor(type))
    return POINTER_TYPE_P(type) ? NULL_TREE : type;
  for (tree local = BLOCK_VARS(DECL_INITIAL(function)); local; local = DECL_CHAIN(local))
    if (strcmp(name_of(local), "__result.0") == 0)
      return TREE_TYPE(TREE_TYPE(TREE_TYPE(local)));
  return NULL_TREE;
}

const char *why_no_fortran_result(tree function) {
  if (!lang_GNU_Fortran())
    return nullptr;
  if (field_named(TREE_TYPE(TREE_TYPE(function)), "_vptr"))
    return "its result is polymorphic, and must have a type";
  tree parameter = DECL_EXTERNAL(function) ? NULL_TREE : result_parameter(function);
  if (parameter && !element_type_of(function, parameter))
    return "its result is an array or string that is allocatable, a pointer or shared with an "
           "ENTRY";
  return nullptr;
}

static tree member(tree object, const char *name) {
  tree field = field_named(TREE_TYPE(object), name);
  return build3(COMPONENT_REF, TREE_TYPE(field), object, field, NULL_TREE);
}

static tree compute(tree_code operation, tree a, tree b) {
  return fold_build2(operation, ssizetype, fold_convert(ssizetype, a), fold_convert(ssizetype, b));
}

static tree fill_element(tree address, tree type, tree size) {
  bool blank = is_string(type) && integer_onep(TYPE_SIZE_UNIT(TREE_TYPE(type)));
  return build_call_expr(builtin_decl_explicit(BUILT_IN_MEMSET), 3, address,
                         build_int_cst(integer_type_node, blank ? ' ' : 0),
                         fold_convert(size_type_node, size));
}

// The caller may pass a section of a larger array, so each element is found by its strides:
//
//     for (i = 0; i < count; i++) fill(data + size * sum(i / earlier extents % extent * stride));
static tree fill_array(builder &code, tree descriptor, tree type, tree size) {
  tree index = code.variable(ssizetype);
  code.add(gimple_build_assign(index, ssize_int(0)));
  tree count = ssize_int(1);
  tree offset = ssize_int(0);
  tree all = member(descriptor, "dim");
  int rank = int(int_size_in_bytes(TREE_TYPE(all)) / int_size_in_bytes(TREE_TYPE(TREE_TYPE(all))));
  for (int i = 0; i < rank; i++) {
    tree one = build4(ARRAY_REF, TREE_TYPE(TREE_TYPE(all)), all, size_int(i), NULL_TREE, NULL_TREE);
    tree last = compute(MINUS_EXPR, member(one, "ubound"), member(one, "lbound"));
    tree extent = compute(MAX_EXPR, compute(PLUS_EXPR, last, ssize_int(1)), ssize_int(0));
    tree place = compute(TRUNC_MOD_EXPR, compute(TRUNC_DIV_EXPR, index, count), extent);
    offset = compute(PLUS_EXPR, offset, compute(MULT_EXPR, place, member(one, "stride")));
    count = compute(MULT_EXPR, count, extent);
  }
  tree address =
      fold_build_pointer_plus(member(descriptor, "data"), compute(MULT_EXPR, offset, size));
  tree body = NULL_TREE;
  for (tree step :
       {build1(EXIT_EXPR, void_type_node, build2(GE_EXPR, boolean_type_node, index, count)),
        fill_element(address, type, size),
        build2(MODIFY_EXPR, ssizetype, index, compute(PLUS_EXPR, index, ssize_int(1)))})
    append_to_statement_list_force(unshare_expr(step), &body);
  return build1(LOOP_EXPR, void_type_node, body);
}

void add_fortran_result(builder &code) {
  tree parameter = result_parameter(current_function_decl);
  if (!parameter)
    return;
  tree type = element_type_of(current_function_decl, parameter);
  tree size = is_string(type)
                  ? compute(MULT_EXPR, DECL_CHAIN(parameter), TYPE_SIZE_UNIT(TREE_TYPE(type)))
                  : TYPE_SIZE_UNIT(type);
  tree fill = is_descriptor(TREE_TYPE(TREE_TYPE(parameter)))
                  ? fill_array(code, build_simple_mem_ref(parameter), type, size)
                  : fill_element(parameter, type, size);
  gbind *block = gimple_build_bind(NULL_TREE, nullptr, NULL_TREE);
  push_gimplify_context();
  gimplify_and_add(fill, gimple_bind_body_ptr(block));
  pop_gimplify_context(block);
  code.add(block);
}
