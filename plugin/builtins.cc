// The front end folds calls to the libc functions that it knows: printf becomes
// puts, and realloc of NULL becomes malloc. Such a call would escape its gate.
// So a gated function is not built in until the gates are in place, after which
// the optimisers may know it again.
#include "transforms.h"

#include "select.h"

static std::map<unsigned, built_in_function> hidden;

void hide_builtin_if_gated(tree function) {
  if (!is_library_builtin(function) || !may_gate_calls_to(name_of(function)))
    return;
  hidden[DECL_UID(function)] = DECL_FUNCTION_CODE(function);
  set_decl_built_in_function(function, NOT_BUILT_IN, 0);
}

void restore_hidden_builtins() {
  cgraph_node *node;
  FOR_EACH_FUNCTION(node) {
    auto found = hidden.find(DECL_UID(node->decl));
    if (found != hidden.end() && !node->definition)
      set_decl_built_in_function(node->decl, BUILT_IN_NORMAL, found->second);
  }
}
