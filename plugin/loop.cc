// Loop trip counts.
//
//     while (c) BODY      entries++; n = 0; while (c) { trip(++n); BODY } n = 0;
//
// Each trip updates the total, the longest run and, at a power of two, the
// histogram. Nothing is left for the way out, so break, return, goto, exceptions
// and crashes need no care.
//
// Loops are gone by the time a function is GIMPLE, and its name is not safe to work
// out any sooner. So the front end's loops get marks, which are replaced or dropped.
#include "transforms.h"

#include "assembly.h"
#include "builder.h"
#include "names.h"
#include "unit.h"

struct marking {
  tree function;
  int loops = 0;
  hash_set<tree> seen;
};

// A mark is an unused label. Newer GCCs evaluate constexpr calls with the marks in place,
// and a module may carry them to a file that is compiled without loops=.
#define MARK_FORMAT "instr.loop.%d.%d"
enum mark_kind { LOOP_ENTRY, LOOP_TRIP, LOOP_END };

struct loop_mark {
  int kind;
  int number;
  location_t location;
};

static tree mark(tree function, mark_kind kind, int number, location_t location) {
  char name[64];
  snprintf(name, sizeof name, MARK_FORMAT, kind, number);
  tree label = create_artificial_label(location);
  DECL_NAME(label) = get_identifier(name);
  DECL_CONTEXT(label) = function;
  return build1(LABEL_EXPR, void_type_node, label);
}

static bool read_mark(gimple *statement, loop_mark &mark) {
  glabel *definition = dyn_cast<glabel *>(statement);
  if (!definition)
    return false;
  tree label = gimple_label_label(definition);
  mark.location = DECL_SOURCE_LOCATION(label);
  return sscanf(name_of(label), MARK_FORMAT, &mark.kind, &mark.number) == 2;
}

static tree in_order(std::initializer_list<tree> statements) {
  tree list = alloc_stmt_list();
  for (tree statement : statements)
    append_to_statement_list_force(statement, &list);
  return list;
}

static tree mark_if_loop(tree *node, int *look_inside, void *data) {
  marking &state = *static_cast<marking *>(data);
  tree loop = *node;
  int body = loop_body_operand(loop);
  // Trees are shared, so a chain of virtual calls has exponentially many paths. GCC's own
  // walk without duplicates would skip a loop's body, as it meets a marked loop twice.
  bool seen = state.seen.add(loop);
  *look_inside = !seen || body >= 0;
  if (seen || body < 0)
    return NULL_TREE;
  // `do { ... } while (0)` is how a macro makes one statement, not a loop.
  if (is_do_statement(loop) && TREE_OPERAND(loop, 0) &&
      integer_zerop(tree_strip_any_location_wrapper(TREE_OPERAND(loop, 0))))
    return NULL_TREE;
  int number = state.loops++;
  location_t place = EXPR_LOCATION(loop);
  tree trip = mark(state.function, LOOP_TRIP, number, place);
  if (tree *test = moved_loop_test(loop))
    *test = in_order({*test, trip});
  else
    TREE_OPERAND(loop, body) = in_order({trip, TREE_OPERAND(loop, body)});
  *node = in_order({mark(state.function, LOOP_ENTRY, number, place), loop,
                    mark(state.function, LOOP_END, number, place)});
  return NULL_TREE;
}

// The gimplifier would take a mark for the user's statement, and break a -Werror build.
// Once parsing has begun, `#pragma GCC pop_options` checks that no option has changed.
void prepare_for_loop_marks() { warn_implicit_fallthrough = warn_switch_unreachable = 0; }

void mark_loops(tree function) {
  marking state;
  state.function = function;
  walk_tree(&DECL_SAVED_TREE(function), mark_if_loop, &state, nullptr);
  // C announces only the outermost function.
  cgraph_node *node = lang_GNU_CXX() ? nullptr : cgraph_node::get(function);
  for (node = node ? first_nested_function(node) : nullptr; node; node = next_nested_function(node))
    mark_loops(node->decl);
}

struct counted_loop {
  record_reference slots;
  tree trips = NULL_TREE;
};

// The function, or an OpenMP construct, whose threads each need their own `n`.
struct region {
  bool wanted;
  std::map<std::string, int> &ordinals;
  builder variables = builder(UNKNOWN_LOCATION);
  std::map<int, counted_loop> loops = {};
};

static counted_loop &loop_of(region &here, const loop_mark &mark) {
  counted_loop &loop = here.loops[mark.number];
  if (!loop.trips) {
    source_place place = place_of(mark.location);
    int ordinal = here.ordinals[place.file->path + ":" + std::to_string(place.line)]++;
    loop.slots = add_loop_record(current_function_decl, mark.location, ordinal);
    // A goto may enter the body without passing the loop's start.
    loop.trips = here.variables.variable(uint64_type_node);
    here.variables.add(gimple_build_assign(loop.trips, build_zero_cst(uint64_type_node)));
  }
  return loop;
}

static gimple *count_at(region &here, const loop_mark &mark) {
  counted_loop &loop = loop_of(here, mark);
  builder code(mark.location);
  std::string load = loop.slots.definition + load_slots_template(loop.slots.label);
  tree slots = code.variable(ptr_type_node);
  tree scratch = code.variable(ptr_type_node);
  if (mark.kind == LOOP_TRIP)
    code.add(build_asm(load + trip_template(),
                       {{"=&r", slots}, {"=&r", scratch}, {"=r", loop.trips}, {"2", loop.trips}}));
  else
    code.add(gimple_build_assign(loop.trips, build_zero_cst(uint64_type_node)));
  if (mark.kind == LOOP_ENTRY)
    code.add(build_asm(load + increment_template(ABI_LOOP_ENTRIES * ABI_SLOT_SIZE),
                       {{"=r", slots}, {"=r", scratch}}));
  return code.finish();
}

static void replace_marks_in(gimple_seq *body, bool wanted, std::map<std::string, int> &ordinals);

static gbind *block_run_by_other_threads(gimple *statement) {
  enum gimple_code code = gimple_code(statement);
  bool outlined = code == GIMPLE_OMP_PARALLEL || code == GIMPLE_OMP_TASK ||
                  code == GIMPLE_OMP_TARGET || code == GIMPLE_OMP_TEAMS;
  return outlined ? safe_dyn_cast<gbind *>(gimple_seq_first_stmt(gimple_omp_body(statement)))
                  : nullptr;
}

static bool can_be_reached(gimple_stmt_iterator at) {
  gsi_prev_nondebug(&at);
  return gsi_end_p(at) || gimple_stmt_may_fallthru(gsi_stmt(at));
}

static tree replace_if_mark(gimple_stmt_iterator *at, bool *handled, walk_stmt_info *walk) {
  region &here = *static_cast<region *>(walk->info);
  gimple *statement = gsi_stmt(*at);
  loop_mark mark;
  bool is_mark = read_mark(statement, mark);
  if (is_mark && mark.kind == LOOP_END && !can_be_reached(*at)) {
    // Any statement after an endless loop makes GCC think that a return is missing.
    gsi_remove(at, true);
    walk->removed_stmt = *handled = true;
  } else if (is_mark) {
    gsi_set_stmt(at, here.wanted ? count_at(here, mark) : gimple_build_nop());
    *handled = true;
  } else if (gbind *block = block_run_by_other_threads(statement)) {
    replace_marks_in(gimple_bind_body_ptr(block), here.wanted, here.ordinals);
    *handled = true;
  }
  return NULL_TREE;
}

static void replace_marks_in(gimple_seq *body, bool wanted, std::map<std::string, int> &ordinals) {
  region here = {wanted, ordinals};
  walk_stmt_info walk = {};
  walk.info = &here;
  walk_gimple_seq_mod(body, replace_if_mark, nullptr, &walk);
  if (here.loops.empty())
    return;
  here.variables.add_sequence(*body);
  *body = gimple_seq_alloc_with_stmt(here.variables.finish());
}

void replace_loop_marks(bool wanted) {
  std::map<std::string, int> ordinals;
  replace_marks_in(body_sequence(), wanted, ordinals);
}
