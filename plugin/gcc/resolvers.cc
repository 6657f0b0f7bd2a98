#include "gcc/resolvers.h"

static std::set<unsigned> early_functions;
static std::set<unsigned> resolvers;
static bool reaches_other_file;

static void mark(tree function);

static tree mark_called_in_tree(tree *node, int *, void *) {
  if (TREE_CODE(*node) == CALL_EXPR)
    mark(get_callee_fndecl(*node));
  return NULL_TREE;
}

static tree mark_called_in_statement(gimple_stmt_iterator *at, bool *, walk_stmt_info *) {
  if (is_gimple_call(gsi_stmt(*at)))
    mark(gimple_call_fndecl(gsi_stmt(*at)));
  return NULL_TREE;
}

// The first function to be lowered is GIMPLE already, and the rest are trees.
static void mark(tree function) {
  // With no function, the call is through a pointer.
  reaches_other_file |= !function || (DECL_EXTERNAL(function) && !fndecl_built_in_p(function) &&
                                      !DECL_INITIAL(function));
  if (!function || !early_functions.insert(DECL_UID(function)).second)
    return;
  cgraph_node *node = cgraph_node::get(function);
  if (node && node->alias && node->alias_target && DECL_P(node->alias_target))
    mark(node->alias_target);
  walk_stmt_info walk = {};
  if (gimple_body(function))
    walk_gimple_seq(gimple_body(function), mark_called_in_statement, nullptr, &walk);
  else if (DECL_SAVED_TREE(function))
    walk_tree_without_duplicates(&DECL_SAVED_TREE(function), mark_called_in_tree, nullptr);
}

void find_resolvers() {
  std::vector<tree> symbols;
  cgraph_node *node;
  FOR_EACH_FUNCTION(node) {
    tree ifunc = lookup_attribute("ifunc", DECL_ATTRIBUTES(node->decl));
    if (ifunc && TREE_VALUE(ifunc))
      symbols.push_back(get_identifier(TREE_STRING_POINTER(TREE_VALUE(TREE_VALUE(ifunc)))));
  }
  for (tree symbol : symbols)
    if (cgraph_node *resolver = cgraph_node::get_for_asmname(symbol)) {
      resolvers.insert(DECL_UID(resolver->decl));
      mark(resolver->decl);
    }
}

bool is_resolver_that_calls_out(tree function) {
  return reaches_other_file && resolvers.count(DECL_UID(function));
}

bool runs_in_resolver(tree function) { return early_functions.count(DECL_UID(function)); }
