#include "measures/throws.h"

#include "gcc/names.h"
#include "options.h"

// The C++ front end keeps the specification here: `noexcept(VALUE)` as a purpose, and `throw(TYPE)`
// as a value. TREE_NOTHROW is also set for a body that only happens not to throw.
static bool is_declared_noexcept(tree function) {
  tree specification = TYPE_LANG_SLOT_1(TREE_TYPE(function));
  return specification && TREE_CODE(specification) == TREE_LIST && !TREE_VALUE(specification) &&
         TREE_PURPOSE(specification) != boolean_false_node;
}

const char *why_no_throw(tree function) {
  if (!lang_GNU_CXX())
    return "only C++ can throw";
  if (DECL_CXX_DESTRUCTOR_P(function) || is_declared_noexcept(function) ||
      has_attribute(function, "nothrow"))
    return "it is declared not to throw";
  if (!flag_exceptions && !DECL_IS_OPERATOR_NEW_P(function))
    return "exceptions are turned off";
  return nullptr;
}

static bool is_asked_to_throw(tree function) {
  for (const return_option &option : options.returns)
    if (option.spec.throws && option.name.find(names_of(function).spellings) != match::none)
      return true;
  return false;
}

bool gate_throws(tree function) {
  return (DECL_IS_OPERATOR_NEW_P(function) || is_asked_to_throw(function)) &&
         !why_no_throw(function);
}

void add_throw(builder &code) {
  tree thrower = build_fn_decl("_ZSt17__throw_bad_allocv",
                               build_function_type_list(void_type_node, NULL_TREE));
  SET_DECL_ASSEMBLER_NAME(thrower, DECL_NAME(thrower));
  TREE_NOTHROW(thrower) = false;
  TREE_THIS_VOLATILE(thrower) = true;
  code.add(gimple_build_call(thrower, 0));
}

// A caller that is parsed later would lose its cleanups, and be taken not to throw in its turn.
// Names cannot be asked for this early, so this goes for every function; GCC's later passes find
// out again which do not throw.
static void on_body_parsed(void *declaration, void *) {
  tree function = static_cast<tree>(declaration);
  if (function && TREE_CODE(function) == FUNCTION_DECL && !why_no_throw(function))
    TREE_NOTHROW(function) = false;
}

void keep_functions_throwing(const char *plugin_name) {
  for (const return_option &option : options.returns)
    if (option.spec.throws) {
      register_callback(plugin_name, PLUGIN_FINISH_PARSE_FUNCTION, on_body_parsed, nullptr);
      return;
    }
}
