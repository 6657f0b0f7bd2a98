// The memory metric where the heap library is absent: the bytes that calls by name ask for.
//
//     p = calloc(n, s);      p = calloc(n, s); allocated(p != 0, n, s);
//
// This comes before the optimisers, so the figure holds even if they drop the call.
#include "transforms.h"

#include "gcc/builder.h"
#include "emit/hooks.h"
#include "measures/measure.h"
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
  if (DECL_IS_OPERATOR_NEW_P(gimple_call_fndecl(call)))
    code.add(gimple_build_call(hook_declaration(hook::before_new), 1, boolean_false_node));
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

// The program's own allocator has been counted already, where it was called. Its operator new
// announces itself, since the runtime cannot tell a hidden one, or one beside a static libstdc++.
void measure_allocations() {
  tree function = current_function_decl;
  if (!find_allocator(function)) {
    replace_direct_calls(measure_allocation);
  } else if (DECL_IS_OPERATOR_NEW_P(function)) {
    builder code(DECL_SOURCE_LOCATION(function));
    code.add(gimple_build_call(hook_declaration(hook::before_new), 1, boolean_true_node));
    add_at_entry(code.finish());
  }
}

// Unlike a symbol, a comment outlives LTO, `ld -r` and strip.
void mark_memory_measured() {
  if (asm_out_file && !memory_measure.patterns.empty())
    fputs("\t.ident\t\"" ABI_MEMORY_MARK "\"\n", asm_out_file);
}
