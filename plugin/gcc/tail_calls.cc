#include "gcc/tail_calls.h"

// C++ has a second kind of call, for a class result, with its mark in the same place.
static tree find_in_tree(tree *node, int *, void *) {
  bool is_call = TREE_CODE(*node) == CALL_EXPR || TREE_CODE(*node) == AGGR_INIT_EXPR;
  return is_call && (*node)->base.static_flag ? *node : NULL_TREE;
}

static tree find_in_statement(gimple_stmt_iterator *at, bool *handled, walk_stmt_info *) {
  gcall *call = dyn_cast<gcall *>(gsi_stmt(*at));
  *handled = call && gimple_call_must_tail_p(call);
  return *handled ? void_node : NULL_TREE;
}

// GCC's own flag for this is set only after lowering. Until a function's turn, it is trees.
bool has_musttail_call(tree function) {
  walk_stmt_info walk = {};
  if (gimple_body(function))
    return walk_gimple_seq(gimple_body(function), find_in_statement, nullptr, &walk);
  return walk_tree_without_duplicates(&DECL_SAVED_TREE(function), find_in_tree, nullptr);
}
