// Tells the runtime of the calls that make, end, reap or confine a process, which libc does not.
//
//     r = _Fork();      k = before(FORK); r = _Fork(); after(k, r);
//
// So a child of _Fork gets counts of its own, and a process that leaves by _exit or exec is not
// taken for one that crashed. Every function gets this, counted or not.
#include "transforms.h"

#include "emit/hooks.h"
#include "gcc/names.h"
#include "measures/arguments.h"
#include "select.h"

struct process_function {
  const char *symbol;
  // A letter for each of its first parameters: `n` is a number for the runtime, `s` is where it
  // puts a status, `p` is another pointer and `-` is anything.
  const char *parameters;
  abi_process_call kind;
  bool is_common_name; // a program may well have a function of its own by this name
};

static const process_function process_functions[] = {
    {"_Fork", "", ABI_CALL_FORK, false},       {"vfork", "", ABI_CALL_VFORK, false},
    {"clone", "ppnp", ABI_CALL_CLONE, true},   {"syscall", "n", ABI_CALL_SYSCALL, true},
    {"_exit", "n", ABI_CALL_EXIT, false},      {"_Exit", "n", ABI_CALL_EXIT, false},
    {"quick_exit", "n", ABI_CALL_EXIT, false}, {"daemon", "", ABI_CALL_EXIT, true},
    {"execl", "", ABI_CALL_EXEC, false},       {"execle", "", ABI_CALL_EXEC, false},
    {"execlp", "", ABI_CALL_EXEC, false},      {"execv", "", ABI_CALL_EXEC, false},
    {"execve", "", ABI_CALL_EXEC, false},      {"execveat", "", ABI_CALL_EXEC, false},
    {"execvp", "", ABI_CALL_EXEC, false},      {"execvpe", "", ABI_CALL_EXEC, false},
    {"fexecve", "", ABI_CALL_EXEC, false},     {"wait", "s", ABI_CALL_WAIT, true},
    {"wait3", "s", ABI_CALL_WAIT, false},      {"wait4", "-s", ABI_CALL_WAIT, false},
    {"waitpid", "-s", ABI_CALL_WAIT, false},   {"waitid", "--s", ABI_CALL_WAITID, false},
    {"prctl", "n", ABI_CALL_PRCTL, true},      {"seccomp_load", "p", ABI_CALL_SANDBOX, false}};

static bool is_number(tree type) { return INTEGRAL_TYPE_P(type) && TYPE_PRECISION(type) <= 64; }

static bool has_shape_of(gcall *call, const process_function &known) {
  tree result = gimple_call_return_type(call);
  bool fits = gimple_call_num_args(call) >= strlen(known.parameters) &&
              (is_number(result) || (VOID_TYPE_P(result) && known.kind == ABI_CALL_EXIT));
  for (unsigned i = 0; fits && known.parameters[i]; i++) {
    tree type = TREE_TYPE(gimple_call_arg(call, i));
    fits = known.parameters[i] == '-' ||
           (known.parameters[i] == 'n' ? is_number(type) : POINTER_TYPE_P(type));
  }
  return fits && !gimple_call_must_tail_p(call);
}

static bool is_from_libc(tree function, const process_function &known) {
  return function && TREE_CODE(function) == FUNCTION_DECL &&
         strcmp(name_of(function), known.symbol) == 0 && TREE_PUBLIC(function) &&
         !is_defined_here(function) && symbol_of(function) == known.symbol &&
         (!known.is_common_name || place_of(location_of(function)).in_system_header);
}

// Only a fork is looked for behind a pointer, since missing one of those loses counts. Once parsing
// is over, the front end can no longer find a declaration by its name.
static tree forking_declarations[ABI_CALL_SYSCALL + 1];

static bool may_fork(const process_function &known) {
  return known.kind == ABI_CALL_FORK || known.kind == ABI_CALL_CLONE ||
         known.kind == ABI_CALL_SYSCALL;
}

static void keep_if_forking(void *declaration, void *) {
  tree function = static_cast<tree>(declaration);
  if (!function || TREE_CODE(function) != FUNCTION_DECL || !DECL_NAME(function))
    return;
  for (const process_function &known : process_functions)
    if (may_fork(known) && id_equal(DECL_NAME(function), known.symbol) &&
        !forking_declarations[known.kind] &&
        (!known.is_common_name || DECL_IN_SYSTEM_HEADER(function)) && DECL_FILE_SCOPE_P(function))
      forking_declarations[known.kind] = function;
}

void follow_process_functions(const char *plugin_name) {
  static ggc_root_tab roots[] = {{forking_declarations, std::size(forking_declarations),
                                  sizeof(tree), gt_ggc_mx_tree_node, nullptr},
                                 LAST_GGC_ROOT_TAB};
  register_callback(plugin_name, PLUGIN_REGISTER_GGC_ROOTS, nullptr, roots);
  register_callback(plugin_name, PLUGIN_FINISH_DECL, keep_if_forking, nullptr);
}

// The function that this call reaches, or may reach through a pointer; or NULL_TREE.
static tree callee_of(gcall *call, const process_function &known) {
  if (tree callee = gimple_call_fndecl(call))
    return is_from_libc(callee, known) ? callee : NULL_TREE;
  tree callee =
      may_fork(known) && gimple_call_fn(call) ? forking_declarations[known.kind] : NULL_TREE;
  return is_from_libc(callee, known) && TREE_USED(callee) && is_gimple_val(gimple_call_fn(call)) &&
                 types_compatible_p(gimple_call_fntype(call), TREE_TYPE(callee))
             ? callee
             : NULL_TREE;
}

class marked_call : public builder {
public:
  explicit marked_call(gcall *original)
      : builder(gimple_location(original)), call(copy_call(original)) {}

  gimple *build(const process_function &known, tree callee) {
    tree kind = word(known.kind);
    if (!gimple_call_fndecl(call))
      kind = if_equal(bits(gimple_call_fn(call)), bits(build_fold_addr_expr(callee)), kind,
                      word(ABI_CALL_OTHER));
    const char *number = strchr(known.parameters, 'n');
    tree real_kind = variable(uint64_type_node);
    gcall *before = gimple_build_call(hook_declaration(hook::before_process_call), 3, kind,
                                      number ? argument_bits(number - known.parameters) : word(0),
                                      known.kind == ABI_CALL_SYSCALL ? argument_bits(1)
                                      : known.kind == ABI_CALL_CLONE ? argument_bits(0)
                                                                     : word(0));
    gimple_call_set_lhs(before, real_kind);
    add(before);
    if (known.kind == ABI_CALL_CLONE)
      start_child_in_runtime(real_kind);
    tree status = null_pointer_node;
    if (const char *letter = strchr(known.parameters, 's'))
      status = status_argument(letter - known.parameters, known.kind == ABI_CALL_WAIT);
    add_call_and_after(real_kind, status);
    return finish();
  }

private:
  static tree word(uint64_t value) { return build_int_cst(uint64_type_node, value); }

  tree converted(tree type, tree value) {
    tree result = variable(type);
    add_conversion(*this, result, unshare_expr(value));
    return result;
  }

  tree bits(tree value) { return converted(uint64_type_node, value); }

  tree argument_bits(unsigned index) {
    tree value = index < gimple_call_num_args(call) ? gimple_call_arg(call, index) : word(0);
    return is_number(TREE_TYPE(value)) || POINTER_TYPE_P(TREE_TYPE(value)) ? bits(value) : word(0);
  }

  tree if_equal(tree left, tree right, tree then, tree otherwise) {
    tree is_equal = variable(boolean_type_node);
    tree result = variable(TREE_TYPE(then));
    add(gimple_build_assign(is_equal, EQ_EXPR, left, right));
    add(gimple_build_assign(result, COND_EXPR, is_equal, then, otherwise));
    return result;
  }

  void replace_argument_if_equal(tree left, tree right, unsigned index, tree address) {
    tree old = gimple_call_arg(call, index);
    tree type = TREE_TYPE(old);
    gimple_call_set_arg(call, index,
                        if_equal(left, right, converted(type, address), converted(type, old)));
  }

  tree address_of_room(tree type) {
    room = variable(type);
    TREE_ADDRESSABLE(room) = true;
    tree address = variable(build_pointer_type(type));
    add(gimple_build_assign(address, build_fold_addr_expr(room)));
    return address;
  }

  // The child does not return from clone, so the runtime's function goes in front of its own.
  void start_child_in_runtime(tree real_kind) {
    static_assert(offsetof(abi_clone_start, argument) == sizeof(uint64_t), "this lays one out");
    const unsigned places[] = {0, 3};
    tree start = address_of_room(build_array_type_nelts(ptr_type_node, 2));
    for (int i = 0; i < 2; i++)
      add(gimple_build_assign(
          build4(ARRAY_REF, ptr_type_node, room, size_int(i), NULL_TREE, NULL_TREE),
          converted(ptr_type_node, gimple_call_arg(call, places[i]))));
    replace_argument_if_equal(real_kind, word(ABI_CALL_FORK), places[0],
                              build_fold_addr_expr(hook_declaration(hook::clone_child)));
    replace_argument_if_equal(real_kind, word(ABI_CALL_FORK), places[1], start);
  }

  // The runtime needs the status even if the program does not.
  tree status_argument(unsigned index, bool is_int) {
    if (is_int && TREE_CODE(gimple_call_arg(call, index)) != ADDR_EXPR) {
      tree spare = address_of_room(integer_type_node);
      add(gimple_build_assign(room, integer_zero_node));
      replace_argument_if_equal(argument_bits(index), word(0), index, spare);
    }
    return converted(ptr_type_node, gimple_call_arg(call, index));
  }

  void add_call_and_after(tree real_kind, tree status) {
    tree type = gimple_call_return_type(call);
    if (gimple_call_noreturn_p(call) || VOID_TYPE_P(type)) {
      add(call);
      return;
    }
    tree target = gimple_call_lhs(call);
    tree result = variable(type);
    gimple_call_set_lhs(call, result);
    add(call);
    add(gimple_build_call(hook_declaration(hook::after_process_call), 3, real_kind, bits(result),
                          status));
    if (target)
      add(gimple_build_assign(target, result));
    // GCC makes no tail call while a variable whose address was passed on is still alive.
    if (room)
      add(gimple_build_assign(room, build_clobber(TREE_TYPE(room))));
  }

  gcall *call;
  tree room = NULL_TREE;
};

void mark_process_calls() {
  replace_calls([](gcall *call) -> gimple * {
    for (const process_function &known : process_functions)
      if (tree callee = callee_of(call, known); callee && has_shape_of(call, known))
        return marked_call(call).build(known, callee);
    return nullptr;
  });
}
