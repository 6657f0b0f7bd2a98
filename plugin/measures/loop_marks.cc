#include "measures/loop_marks.h"

// Which operand of a C or C++ loop statement is its body, or -1 for anything else.
static int loop_body_operand(tree statement) {
  tree_code code = TREE_CODE(statement);
  return code == FOR_STMT ? 3 : code == WHILE_STMT || code == DO_STMT ? 1 : -1;
}
static bool is_do_statement(tree statement) { return TREE_CODE(statement) == DO_STMT; }

// The test that the front end made has the same place as its `break`, unlike a written one.
static tree find_moved_test(tree *node, int *look_inside, void *place) {
  *look_inside = loop_body_operand(*node) < 0;
  tree then = TREE_CODE(*node) == IF_STMT ? expr_single(TREE_OPERAND(*node, 1)) : NULL_TREE;
  if (!then || TREE_CODE(then) != BREAK_STMT || EXPR_LOCATION(then) != EXPR_LOCATION(*node))
    return NULL_TREE;
  *static_cast<tree **>(place) = node;
  return *node;
}

// Older GCCs turn `while (T t = next()) BODY` into `while (true) { T t = next(); if (!t) break;
// BODY }`, and the same for `for`. This finds that `if`, or gives nullptr.
static tree *moved_loop_test(tree loop) {
  tree *place = nullptr;
  tree condition = TREE_OPERAND(loop, TREE_CODE(loop) == FOR_STMT ? 1 : 0);
  if (!is_do_statement(loop) && condition && integer_onep(condition))
    walk_tree(&TREE_OPERAND(loop, loop_body_operand(loop)), find_moved_test, &place, nullptr);
  return place;
}

// A mark is a debug statement, which GCC promises to ignore in making code and in warning. Such
// a statement has only a location. Ours has BUILTINS_LOCATION at one or both ends of its range,
// so a precompiled header or a module carries all that there is to know.
static tree mark(mark_kind kind, location_t loop) {
  location_t caret = get_pure_location(loop);
  tree statement = build0(DEBUG_BEGIN_STMT, void_type_node);
  SET_EXPR_LOCATION(statement, make_location(caret, kind == LOOP_END ? caret : BUILTINS_LOCATION,
                                             kind == LOOP_ENTRY ? caret : BUILTINS_LOCATION));
  return statement;
}

bool read_mark(gimple *statement, loop_mark &mark) {
  if (!gimple_debug_begin_stmt_p(statement))
    return false;
  bool starts = get_start(gimple_location(statement)) == BUILTINS_LOCATION;
  bool ends = get_finish(gimple_location(statement)) == BUILTINS_LOCATION;
  mark.kind = !ends ? LOOP_ENTRY : starts ? LOOP_TRIP : LOOP_END;
  mark.location = get_pure_location(gimple_location(statement));
  return (starts || ends) && mark.location > BUILTINS_LOCATION;
}

static tree in_order(std::initializer_list<tree> statements) {
  tree list = alloc_stmt_list();
  for (tree statement : statements)
    append_to_statement_list_force(statement, &list);
  return list;
}

// GCC drops a body that has no effect, debug statements and all. The mark must stay, and
// those of an empty body must not.
static tree body_with_mark(tree trip, tree body) {
  tree nothing = build_empty_stmt(UNKNOWN_LOCATION);
  TREE_SIDE_EFFECTS(nothing) = true;
  bool is_empty =
      body && TREE_CODE(body) == STATEMENT_LIST && !TREE_SIDE_EFFECTS(body) && !expr_first(body);
  return in_order({trip, is_empty ? NULL_TREE : body, nothing});
}

static tree mark_if_loop(tree *node, int *look_inside, void *seen_nodes) {
  tree loop = *node;
  int body = loop_body_operand(loop);
  // Trees are shared, so a chain of virtual calls has exponentially many paths. GCC's own
  // walk without duplicates would skip a loop's body, as it meets a marked loop twice.
  bool seen = static_cast<hash_set<tree> *>(seen_nodes)->add(loop);
  *look_inside = !seen || body >= 0;
  if (seen || body < 0 || LOCATION_LOCUS(EXPR_LOCATION(loop)) <= BUILTINS_LOCATION)
    return NULL_TREE;
  // `do { ... } while (0)` is how a macro makes one statement, not a loop.
  if (is_do_statement(loop) && TREE_OPERAND(loop, 0) &&
      integer_zerop(tree_strip_any_location_wrapper(TREE_OPERAND(loop, 0))))
    return NULL_TREE;
  location_t place = EXPR_LOCATION(loop);
  tree trip = mark(LOOP_TRIP, place);
  if (tree *test = moved_loop_test(loop))
    *test = in_order({*test, trip});
  else
    TREE_OPERAND(loop, body) = body_with_mark(trip, TREE_OPERAND(loop, body));
  *node = in_order({mark(LOOP_ENTRY, place), loop, mark(LOOP_END, place)});
  return NULL_TREE;
}

void mark_loops(tree function) {
  hash_set<tree> seen;
  walk_tree(&DECL_SAVED_TREE(function), mark_if_loop, &seen, nullptr);
  // C announces only the outermost function.
  cgraph_node *node = lang_GNU_CXX() ? nullptr : cgraph_node::get(function);
  for (node = node ? first_nested_function(node) : nullptr; node; node = next_nested_function(node))
    mark_loops(node->decl);
}
