// The least that a count can cost, as a GCC plugin for the benchmarks alone.
//
//     void f(void) { BODY }      void f(void) { static __thread long calls; calls++; BODY }
//
// Like instr, it works before any inlining and leaves out system headers. Its one
// argument, include-file=PATTERN, chooses the files instead.
#include <fnmatch.h>

#include "../../plugin/gcc/gcc.h"

int plugin_is_GPL_compatible;

static const char *include_file;

static bool is_counted(tree function) {
  if (DECL_ARTIFICIAL(function) && !DECL_LAMBDA_FUNCTION_P(function))
    return false;
  expanded_location place = expand_location(DECL_SOURCE_LOCATION(function));
  return include_file ? fnmatch(include_file, place.file, 0) == 0 : !place.sysp;
}

static tree new_counter() {
  tree counter =
      build_decl(UNKNOWN_LOCATION, VAR_DECL, create_tmp_var_name("calls"), long_unsigned_type_node);
  TREE_STATIC(counter) = DECL_ARTIFICIAL(counter) = DECL_IGNORED_P(counter) = 1;
  DECL_PRESERVE_P(counter) = 1;
  SET_DECL_ASSEMBLER_NAME(counter, DECL_NAME(counter));
  set_decl_tls_model(counter, TLS_MODEL_LOCAL_EXEC);
  varpool_node::finalize_decl(counter);
  return counter;
}

struct floor_pass : gimple_opt_pass {
  floor_pass()
      : gimple_opt_pass({GIMPLE_PASS, "floor", OPTGROUP_NONE, TV_NONE, 0, 0, 0, 0, 0}, g) {}

  unsigned execute(function *) override {
    if (!is_counted(current_function_decl))
      return 0;
    tree counter = new_counter();
    tree value = create_tmp_var(TREE_TYPE(counter));
    gimple_seq code = nullptr;
    gimple_seq_add_stmt(&code, gimple_build_assign(value, counter));
    gimple_seq_add_stmt(
        &code, gimple_build_assign(value, PLUS_EXPR, value, build_one_cst(TREE_TYPE(counter))));
    gimple_seq_add_stmt(&code, gimple_build_assign(counter, value));
    gbind *body = as_a<gbind *>(gimple_seq_first_stmt(gimple_body(current_function_decl)));
    gimple_seq_add_seq(&code, gimple_bind_body(body));
    gimple_bind_set_body(body, code);
    return 0;
  }
};

int plugin_init(plugin_name_args *plugin, plugin_gcc_version *) {
  include_file = plugin->argc ? plugin->argv[0].value : nullptr;
  register_pass_info position = {new floor_pass, "omplower", 1, PASS_POS_INSERT_BEFORE};
  register_callback(plugin->base_name, PLUGIN_PASS_MANAGER_SETUP, nullptr, &position);
  return 0;
}
