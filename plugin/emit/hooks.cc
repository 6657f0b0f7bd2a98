#include "emit/hooks.h"

#include "shared.h"

static tree declarations[int(hook::count)];

// The garbage collector would free a declaration that only the plugin remembers.
void register_hook_roots(const char *plugin_name) {
  static ggc_root_tab roots[] = {
      {declarations, size_t(hook::count), sizeof(tree), gt_ggc_mx_tree_node, nullptr},
      LAST_GGC_ROOT_TAB};
  register_callback(plugin_name, PLUGIN_REGISTER_GGC_ROOTS, nullptr, roots);
}

enum class kind {
  leaf,    // never calls back into the program
  ordinary // may
};

static tree declare(const char *name, kind how, tree result, tree a = NULL_TREE, tree b = NULL_TREE,
                    tree c = NULL_TREE, tree d = NULL_TREE) {
  tree function = build_decl(BUILTINS_LOCATION, FUNCTION_DECL, get_identifier(name),
                             build_function_type_list(result, a, b, c, d, NULL_TREE));
  SET_DECL_ASSEMBLER_NAME(function, DECL_NAME(function));
  DECL_EXTERNAL(function) = TREE_PUBLIC(function) = true;
  DECL_ARTIFICIAL(function) = TREE_NOTHROW(function) = true;
  DECL_VISIBILITY_SPECIFIED(function) = true;
  DECL_ATTRIBUTES(function) = tree_cons(get_identifier("noplt"), NULL_TREE, NULL_TREE);
  if (how == kind::leaf)
    DECL_ATTRIBUTES(function) =
        tree_cons(get_identifier("leaf"), NULL_TREE, DECL_ATTRIBUTES(function));
  return function;
}

// Its address is null unless the module has its own copy of the runtime.
static tree if_in_own_module(tree function) {
  DECL_WEAK(function) = true;
  DECL_ATTRIBUTES(function) =
      tree_cons(get_identifier("weak"), NULL_TREE, DECL_ATTRIBUTES(function));
  DECL_VISIBILITY(function) = VISIBILITY_HIDDEN;
  return function;
}

static tree make_declaration(hook which) {
  tree word = uint64_type_node;
  tree pointer = ptr_type_node;
  tree nothing = void_type_node;
  switch (which) {
  case hook::time_enter:
    return declare(ABI_QUOTE(ABI_TIME_ENTER), kind::leaf, word, pointer, pointer);
  case hook::time_leave:
    return declare(ABI_QUOTE(ABI_TIME_LEAVE), kind::leaf, nothing, word);
  case hook::memory_enter:
    return declare(ABI_QUOTE(ABI_MEMORY_ENTER), kind::leaf, word, pointer, pointer);
  case hook::memory_leave:
    return declare(ABI_QUOTE(ABI_MEMORY_LEAVE), kind::leaf, nothing, word);
  case hook::context_enter:
    return declare(ABI_QUOTE(ABI_CONTEXT_ENTER), kind::leaf, word, const_ptr_type_node);
  case hook::context_leave:
    return declare(ABI_QUOTE(ABI_CONTEXT_LEAVE), kind::leaf, nothing, word);
  case hook::keys_wanted:
    return declare(ABI_QUOTE(ABI_KEYS_WANTED), kind::leaf, word);
  case hook::key_read:
    return declare(ABI_QUOTE(ABI_KEY_READ), kind::leaf, word, word, word, word);
  case hook::key_enter:
    return declare(ABI_QUOTE(ABI_KEY_ENTER), kind::leaf, word, const_ptr_type_node, word, word,
                   word);
  case hook::allocated:
    return declare(ABI_QUOTE(ABI_ALLOCATED), kind::leaf, nothing, boolean_type_node, size_type_node,
                   size_type_node);
  case hook::before_new:
    return declare(ABI_QUOTE(ABI_BEFORE_NEW), kind::leaf, nothing, boolean_type_node);
  case hook::before_setjmp:
    return declare(ABI_QUOTE(ABI_BEFORE_SETJMP), kind::ordinary, word);
  case hook::after_setjmp:
    return declare(ABI_QUOTE(ABI_AFTER_SETJMP), kind::ordinary, nothing, word);
  case hook::before_switch:
    return declare(ABI_QUOTE(ABI_BEFORE_SWITCH), kind::ordinary, word);
  case hook::before_resolver:
    return if_in_own_module(declare(ABI_QUOTE(ABI_BEFORE_RESOLVER), kind::leaf, nothing));
  case hook::before_tail_call:
    return declare(ABI_QUOTE(ABI_BEFORE_TAIL_CALL), kind::leaf, word, pointer);
  case hook::after_tail_call:
    return declare(ABI_QUOTE(ABI_AFTER_TAIL_CALL), kind::leaf, nothing, word, pointer);
  case hook::time_hand_over:
    return declare(ABI_QUOTE(ABI_TIME_HAND_OVER), kind::leaf, nothing, word, pointer);
  case hook::memory_hand_over:
    return declare(ABI_QUOTE(ABI_MEMORY_HAND_OVER), kind::leaf, nothing, word, pointer);
  case hook::context_hand_over:
    return declare(ABI_QUOTE(ABI_CONTEXT_HAND_OVER), kind::leaf, nothing, word, pointer);
  case hook::before_process_call:
    return declare(ABI_QUOTE(ABI_BEFORE_PROCESS_CALL), kind::leaf, word, word, word, word);
  case hook::after_process_call:
    return declare(ABI_QUOTE(ABI_AFTER_PROCESS_CALL), kind::leaf, nothing, word, word, pointer);
  case hook::clone_child:
    return declare(ABI_QUOTE(ABI_CLONE_CHILD), kind::ordinary, integer_type_node, pointer);
  default:
    return declare(ABI_QUOTE(ABI_AFTER_SWITCH), kind::ordinary, nothing, word);
  }
}

tree hook_declaration(hook which) {
  tree &declaration = declarations[int(which)];
  if (!declaration)
    declaration = make_declaration(which);
  return declaration;
}

bool is_hook(tree function) {
  return DECL_ARTIFICIAL(function) && starts_with(name_of(function), "__instr_");
}

bool is_hook(tree function, hook which) {
  return function && is_hook(function) && DECL_NAME(function) == DECL_NAME(hook_declaration(which));
}

bool calls_hook(gimple *statement, hook which) {
  return is_gimple_call(statement) && is_hook(gimple_call_fndecl(statement), which);
}
