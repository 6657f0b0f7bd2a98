#include "measures/loop_marks.h"

#include "cpplib.h"

extern cpp_reader *parse_in __attribute__((weak));

// Which operand of a C or C++ loop statement is its body, or -1 for anything else.
static int loop_body_operand(tree statement) {
  tree_code code = TREE_CODE(statement);
  return code == FOR_STMT ? 3 : code == WHILE_STMT || code == DO_STMT ? 1 : -1;
}
static bool is_do_statement(tree statement) { return TREE_CODE(statement) == DO_STMT; }

// The first `if` among these statements, or those for which they have set up a cleanup.
static tree *first_if(tree *statements) {
  if (!*statements)
    return nullptr;
  if (TREE_CODE(*statements) == CLEANUP_STMT)
    return first_if(&TREE_OPERAND(*statements, 0));
  if (TREE_CODE(*statements) == STATEMENT_LIST)
    for (tree_stmt_iterator at = tsi_start(*statements); !tsi_end_p(at); tsi_next(&at))
      if (tree *found = first_if(tsi_stmt_ptr(at)))
        return found;
  return TREE_CODE(*statements) == IF_STMT ? statements : nullptr;
}

// Older GCCs turn `while (T t = next()) BODY` into `while (true) { T t = next(); if (!t) break;
// BODY }`, and the same for `for`. This finds that `if`, or gives nullptr. It has the same place
// as its `break`, unlike a written one.
static tree *moved_loop_test(tree loop) {
  tree condition = TREE_OPERAND(loop, TREE_CODE(loop) == FOR_STMT ? 1 : 0);
  tree body = TREE_OPERAND(loop, loop_body_operand(loop));
  if (!moves_loop_tests() || is_do_statement(loop) || !condition || !integer_onep(condition) ||
      !body || TREE_CODE(body) != BIND_EXPR || !BIND_EXPR_VARS(body))
    return nullptr;
  tree *test = first_if(&BIND_EXPR_BODY(body));
  tree then = test ? expr_single(TREE_OPERAND(*test, 1)) : NULL_TREE;
  return then && TREE_CODE(then) == BREAK_STMT && EXPR_LOCATION(then) == EXPR_LOCATION(*test)
             ? test
             : nullptr;
}

// GCC gives a whole line one place in a huge file, and a whole macro under
// -ftrack-macro-expansion=0. A written test then looks just like a moved one.
static bool place_tells_nothing(tree test) {
  return !LOCATION_COLUMN(EXPR_LOCATION(test)) || !cpp_get_options(parse_in)->track_macro_expansion;
}

// A mark is a debug statement, which GCC promises to ignore in making code and in warning. Such
// a statement has only a location. Ours has a reserved one at one or both ends of its range,
// so a precompiled header or a module carries all that there is to know.
static tree mark(mark_kind kind, location_t loop, bool is_guessed = false) {
  location_t caret = get_pure_location(loop);
  location_t reserved = is_guessed ? UNKNOWN_LOCATION : BUILTINS_LOCATION;
  tree statement = build0(DEBUG_BEGIN_STMT, void_type_node);
  SET_EXPR_LOCATION(statement, make_location(caret, kind == LOOP_END ? caret : BUILTINS_LOCATION,
                                             kind == LOOP_ENTRY ? caret : reserved));
  return statement;
}

bool read_mark(gimple *statement, loop_mark &mark) {
  if (!gimple_debug_begin_stmt_p(statement))
    return false;
  location_t finish = get_finish(gimple_location(statement));
  bool starts = get_start(gimple_location(statement)) == BUILTINS_LOCATION;
  mark.is_guessed = starts && finish == UNKNOWN_LOCATION;
  bool ends = finish == BUILTINS_LOCATION || mark.is_guessed;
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
  if (tree *test = moved_loop_test(loop))
    *test = in_order({*test, mark(LOOP_TRIP, place, place_tells_nothing(*test))});
  else
    TREE_OPERAND(loop, body) = body_with_mark(mark(LOOP_TRIP, place), TREE_OPERAND(loop, body));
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
