// The memory metric: the bytes that calls to the allocator ask for.
//
//     p = calloc(n, s);      p = calloc(n, s); allocated(p != 0, n, s);
//
// This comes before the optimisers, so the figure holds even if they drop the call.
#include "transforms.h"

#include "builder.h"
#include "hooks.h"
#include "select.h"
#include "shared.h"

struct allocator {
  const char *name;
  int size_argument;
  int count_argument; // or -1
};

static bool is_at_global_scope(tree function) {
  tree scope = DECL_CONTEXT(function);
  return !scope || TREE_CODE(scope) == TRANSLATION_UNIT_DECL ||
         strcmp(TYPE_P(scope) ? "" : name_of(scope), "::") == 0;
}

// Placement new takes a pointer, and a class's own form gets its memory elsewhere.
static bool is_standard_new(tree function) {
  if (!DECL_IS_OPERATOR_NEW_P(function))
    return false;
  for (tree type = TREE_CHAIN(TYPE_ARG_TYPES(TREE_TYPE(function))); type; type = TREE_CHAIN(type)) {
    tree named = TREE_CODE(TREE_VALUE(type)) == REFERENCE_TYPE ? TREE_TYPE(TREE_VALUE(type))
                                                               : TREE_VALUE(type);
    std::string name = TYPE_IDENTIFIER(named) ? IDENTIFIER_POINTER(TYPE_IDENTIFIER(named)) : "";
    if (!VOID_TYPE_P(TREE_VALUE(type)) && name != "nothrow_t" && name != "align_val_t")
      return false;
  }
  return true;
}

static const allocator *find_allocator(tree function) {
  static const allocator operator_new = {"operator new", 0, -1};
  static const allocator allocators[] = {
      {"malloc", 0, -1},         {"calloc", 1, 0},         {"realloc", 1, -1},
      {"reallocarray", 2, 1},    {"aligned_alloc", 1, -1}, {"memalign", 1, -1},
      {"posix_memalign", 2, -1}, {"valloc", 0, -1},        {"pvalloc", 0, -1}};
  if (!is_at_global_scope(function))
    return nullptr;
  const char *name = name_of(function);
  name += starts_with(name, "__builtin_") ? strlen("__builtin_") : 0;
  for (const allocator &known : allocators)
    if (strcmp(name, known.name) == 0)
      return &known;
  return is_standard_new(function) ? &operator_new : nullptr;
}

// The call may overwrite its own argument, as in p = realloc(p, n).
static tree copy_argument(builder &code, gcall *call, int index) {
  if (index < 0)
    return build_one_cst(size_type_node);
  tree copy = code.variable(size_type_node);
  code.add(gimple_build_assign(copy, NOP_EXPR, gimple_call_arg(call, index)));
  return copy;
}

static bool is_integer_argument(gcall *call, int index) {
  return index < 0 || (unsigned(index) < gimple_call_num_args(call) &&
                       INTEGRAL_TYPE_P(TREE_TYPE(gimple_call_arg(call, index))));
}

static gimple *measure_allocation(gcall *original) {
  const allocator *called = find_allocator(gimple_call_fndecl(original));
  tree type = gimple_call_return_type(original);
  bool returns_error = called && strcmp(called->name, "posix_memalign") == 0;
  if (!called || !is_integer_argument(original, called->size_argument) ||
      !is_integer_argument(original, called->count_argument) ||
      !(returns_error ? INTEGRAL_TYPE_P(type) : POINTER_TYPE_P(type)))
    return nullptr;
  builder code(gimple_location(original));
  tree count = copy_argument(code, original, called->count_argument);
  tree size = copy_argument(code, original, called->size_argument);
  gcall *call = copy_call(original);
  // Nothing can follow a musttail call, so it is taken to succeed.
  if (gimple_call_must_tail_p(call)) {
    code.add(
        gimple_build_call(hook_declaration(hook::allocated), 3, boolean_true_node, count, size));
    code.add(call);
    return code.finish();
  }
  tree target = gimple_call_lhs(call);
  tree result = code.variable(type);
  tree succeeded = code.variable(boolean_type_node);
  gimple_call_set_lhs(call, result);
  code.add(call);
  if (target)
    code.add(gimple_build_assign(target, result));
  code.add(gimple_build_assign(succeeded, returns_error ? EQ_EXPR : NE_EXPR, result,
                               build_zero_cst(type)));
  code.add(gimple_build_call(hook_declaration(hook::allocated), 3, succeeded, count, size));
  return code.finish();
}

// The program's own operator new has been counted already, where it was called.
void measure_allocations() {
  if (!find_allocator(current_function_decl))
    replace_direct_calls(measure_allocation);
}

static bool grows_when_instrumented(tree function) {
  cgraph_node *node = cgraph_node::get(function);
  if (!node || !node->definition)
    return false;
  function_plan plan = plan_function(function);
  return plan.gate.wanted() || plan.time || plan.memory || plan.context || plan.loops;
}

// GCC may drop a `new` and its `delete`, unless it has inlined the program's own
// operator first. A gate or a scope can stop that, so such calls become ordinary ones.
void keep_operator_calls() {
  if (!lang_GNU_CXX())
    return;
  replace_direct_calls([](gcall *call) -> gimple * {
    if (gimple_call_from_new_or_delete(call) && grows_when_instrumented(gimple_call_fndecl(call)))
      gimple_call_set_from_new_or_delete(call, false);
    return nullptr;
  });
}
