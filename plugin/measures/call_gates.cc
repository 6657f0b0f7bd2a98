// Which calls get a gate around them, for code that is not compiled here.
#include "measures/gate.h"

#include "explain.h"
#include "gcc/builder.h"
#include "gcc/exactness.h"
#include "gcc/fortran.h"
#include "gcc/names.h"
#include "measures/results.h"
#include "unmatched.h"

// A later declaration in the user's file hides where the first one was.
#define SYSTEM_MARK "instr system"

// What a library's inline copy calls depends on -O, so those calls are not the program's.
static match weakest_call_match(tree caller) {
  if (!gate_measure.acts_while_parsing() || why_untouchable(caller) || is_library_inline(caller) ||
      why_excluded(caller))
    return match::none;
  return weakest_match(caller);
}

bool may_gate_calls_to(const char *name) {
  std::vector<std::string> names = {name, std::string("std::") + name};
  return options.gate_calls.find(names) != match::none ||
         gate_measure.patterns.find(names) == match::exact;
}

static bool is_system_function(tree function) {
  return has_attribute(function, SYSTEM_MARK) || fndecl_built_in_p(function) ||
         place_of(location_of(function)).in_system_header;
}

static choice choose_for_calls_to(tree callee) {
  if (is_compiler_helper(callee) || is_placement_new(callee))
    return {};
  choice gate;
  gate.asked = match_function(options.gate_calls, callee);
  try_patterns_on_callee(options.gate_calls, callee, match::wildcard);
  try_patterns_on_callee(options.exclude, callee, match::wildcard);
  if (!is_defined_here(callee) && is_system_function(callee)) {
    try_patterns_on_callee(gate_measure.patterns, callee, match::exact);
    if (match_function(gate_measure.patterns, callee) == match::exact)
      gate.asked = match::exact;
  }
  if (gate.asked == match::none || why_excluded_by_name(callee) ||
      (is_defined_here(callee) && choose(gate_measure, callee).wanted()))
    return {};
  gate.why_not = why_not_skippable(callee);
  return gate;
}

static void explain_call(tree callee, location_t call, const choice &gate) {
  const function_names &names = names_of(callee);
  if (is_first_time("call to " + names.symbol))
    check_gate(callee, call, gate);
  if (options.explain)
    inform(call, "instr: call to %qs: %s", names.name.c_str(),
           gate_measure.describe(callee, gate).c_str());
}

// A call that is made in one of several ways, each with a copy of its own.
class call_choice : public builder {
public:
  call_choice(gcall *call, location_t location) : builder(location), call(call) {
    target = gimple_call_lhs(call);
    result = target ? variable(TREE_TYPE(target)) : NULL_TREE;
  }

  gcall *copy() const {
    gcall *made = as_a<gcall *>(gimple_copy(call));
    gimple_call_set_lhs(made, result);
    return made;
  }

  // The tests are of equality, and all must be as `equal` says.
  struct test {
    tree left;
    tree right;
    bool equal;
  };
  void add_way(std::initializer_list<test> tests, gimple *way) {
    tree otherwise = label();
    for (const test &each : tests) {
      tree next = label();
      add(gimple_build_cond(each.equal ? EQ_EXPR : NE_EXPR, each.left, each.right, next,
                            otherwise));
      add(gimple_build_label(next));
    }
    add(way);
    add(gimple_build_goto(done));
    add(gimple_build_label(otherwise));
  }

  gimple *finish_with(gimple *last_way) {
    add(last_way);
    add(gimple_build_label(done));
    if (target)
      add(gimple_build_assign(target, result));
    return finish();
  }

private:
  gcall *call;
  tree target;
  tree result;
  tree done = label();
};

static bool has_type_of(gcall *call, tree function) {
  return types_compatible_p(gimple_call_fntype(call), TREE_TYPE(function));
}

// realloc(p, 0) frees p. Skipped, it would give the same null, and leak.
static gimple *gate_unless_freeing(gcall *call, location_t location) {
  tree callee = gimple_call_fndecl(call);
  if (names_of(callee).symbol != "realloc" || !is_system_function(callee) ||
      gimple_call_num_args(call) != 2 || !has_type_of(call, callee))
    return gate_call(copy_call(call), location);
  tree block = gimple_call_arg(call, 0);
  tree size = gimple_call_arg(call, 1);
  call_choice code(call, location);
  code.add_way({{size, build_zero_cst(TREE_TYPE(size)), true},
                {unshare_expr(block), build_zero_cst(TREE_TYPE(block)), false}},
               gate_call(code.copy(), location, false));
  return code.finish_with(gate_call(code.copy(), location));
}

// Libraries keep these in tables of hooks. Every program can be linked with them, which a
// comparison with just any function's address would need.
static const char *const allocators[] = {"malloc",  "calloc",        "realloc",       "strdup",
                                         "strndup", "aligned_alloc", "posix_memalign"};

//     x = p(n);      if (p == malloc) GATED x = malloc(n); else x = p(n);
static gimple *gate_call_through_pointer(gcall *call, location_t location, match weakest) {
  tree pointer = gimple_call_fn(call);
  if (!pointer || !is_gimple_val(pointer))
    return nullptr;
  std::vector<tree> callees;
  for (const char *name : allocators) {
    cgraph_node *node = cgraph_node::get_for_asmname(get_identifier(name));
    choice gate =
        node && has_type_of(call, node->decl) ? choose_for_calls_to(node->decl) : choice();
    if (gate.wanted() && gate.asked >= weakest && is_system_function(node->decl))
      callees.push_back(node->decl);
  }
  if (callees.empty())
    return nullptr;
  call_choice code(call, location);
  for (tree callee : callees) {
    gcall *direct = code.copy();
    gimple_call_set_fndecl(direct, callee);
    code.add_way(
        {{pointer, build_fold_addr_expr_with_type(callee, build_pointer_type(TREE_TYPE(callee))),
          true}},
        gate_unless_freeing(direct, location));
  }
  return code.finish_with(code.copy());
}

void add_call_gates() {
  match weakest = weakest_call_match(current_function_decl);
  // What GCC adds this late, such as the constructor for --coverage, is not the
  // program's, and the records have been written.
  if (weakest == match::none || symtab->state > CONSTRUCTION)
    return;
  replace_calls([weakest](gcall *call) -> gimple * {
    location_t location = LOCATION_LOCUS(gimple_location(call));
    if (location == UNKNOWN_LOCATION)
      location = location_of(current_function_decl);
    if (!gimple_call_fndecl(call))
      return gate_call_through_pointer(call, location, weakest);
    choice gate = choose_for_calls_to(gimple_call_fndecl(call));
    if (gate.asked < weakest)
      return nullptr;
    explain_call(gimple_call_fndecl(call), location, gate);
    return gate.wanted() ? gate_unless_freeing(call, location) : nullptr;
  });
}

// The front end folds calls to the libc functions that it knows: printf becomes
// puts, and realloc of NULL becomes malloc. Such a call would escape its gate.
// So a gated function is not built in until the gates are in place, after which
// the optimisers may know it again.
static std::map<unsigned, built_in_function> hidden;

static void on_declaration(void *declaration, void *) {
  tree function = static_cast<tree>(declaration);
  if (!function || TREE_CODE(function) != FUNCTION_DECL)
    return;
  if (place_of(location_of(function)).in_system_header)
    add_mark(function, SYSTEM_MARK);
  // A node keeps it for gate_call_through_pointer, even if this file never names it again.
  for (const char *name : allocators)
    if (DECL_NAME(function) && id_equal(DECL_NAME(function), name) &&
        has_attribute(function, SYSTEM_MARK) && may_gate_calls_to(name))
      cgraph_node::get_create(function);
  if (is_library_builtin(function) && may_gate_calls_to(name_of(function))) {
    hidden[DECL_UID(function)] = DECL_FUNCTION_CODE(function);
    set_decl_built_in_function(function, NOT_BUILT_IN, 0);
  }
}

void follow_declarations(const char *plugin_name) {
  register_callback(plugin_name, PLUGIN_FINISH_DECL, on_declaration, nullptr);
}

void restore_hidden_builtins() {
  cgraph_node *node;
  FOR_EACH_FUNCTION(node) {
    auto found = hidden.find(DECL_UID(node->decl));
    if (found != hidden.end() && !node->definition)
      set_decl_built_in_function(node->decl, BUILT_IN_NORMAL, found->second);
  }
}
