#include "gcc.h"

#include "passes.h"

#include "assembly.h"
#include "explain.h"
#include "hooks.h"
#include "names.h"
#include "resolvers.h"
#include "transforms.h"
#include "unit.h"

template <typename base> class function_pass : public base {
public:
  function_pass(opt_pass_type type, const char *name, void (*transform)())
      : base({type, name, OPTGROUP_NONE, TV_PLUGIN_RUN, 0, 0, 0, 0, 0}, g), transform(transform) {}

  unsigned execute(function *) override {
    transform();
    return 0;
  }

private:
  void (*transform)();
};

static opt_pass *gimple_pass(const char *name, void (*transform)()) {
  return new function_pass<gimple_opt_pass>(GIMPLE_PASS, name, transform);
}

static opt_pass *rtl_pass(const char *name, void (*transform)()) {
  return new function_pass<rtl_opt_pass>(RTL_PASS, name, transform);
}

static void register_pass_before(const char *plugin_name, const char *next, opt_pass *pass) {
  register_pass_info position = {pass, next, 1, PASS_POS_INSERT_BEFORE};
  register_callback(plugin_name, PLUGIN_PASS_MANAGER_SETUP, nullptr, &position);
}

// GCC never lowers a function that is unused, or whose every call it evaluated.
// They get their rows here, so that a report lists the same ones at any -O.
// Unused functions of headers are left out: every object would repeat them.
static void list_functions_that_may_vanish() {
  std::vector<tree> functions;
  cgraph_node *node;
  FOR_EACH_DEFINED_FUNCTION(node) {
    tree function = node->decl;
    if (!node->alias && !node->thunk &&
        (!DECL_ARTIFICIAL(function) || DECL_LAMBDA_FUNCTION_P(function)) &&
        (is_in_main_file(DECL_SOURCE_LOCATION(function)) ||
         (is_constexpr(function) && TREE_USED(function))))
      functions.push_back(function);
  }
  // The symbol table lists the newest first.
  for (auto function = functions.rbegin(); function != functions.rend(); ++function) {
    function_plan plan = plan_function(*function);
    // Whether a lambda is exact shows only once it is lowered.
    bool undecided = DECL_LAMBDA_FUNCTION_P(*function) && plan.why_inexact;
    if (!undecided)
      report_plan(*function, plan);
    if (!plan.why_not_counted && undecided)
      add_fallback_record(*function);
    else if (!plan.why_not_counted)
      add_function_record(*function, !plan.why_inexact);
    if (plan.gate.wanted())
      add_gate_record(*function, UNKNOWN_LOCATION);
  }
}

// Runs before `omplower`: nothing is inlined or outlined yet, and the body is
// still one block. What is added at the entry last runs first.
static void instrument_function() {
  static bool surveyed = false;
  if (!surveyed) {
    surveyed = true;
    find_resolvers();
    list_functions_that_may_vanish();
  }
  function_plan plan = plan_function(current_function_decl);
  report_plan(current_function_decl, plan);
  if (!options.loops.empty())
    replace_loop_marks(plan.loops);
  if (why_untouchable(current_function_decl))
    return;
  keep_operator_calls();
  add_call_gates();
  mark_jumps();
  if (!options.memory.empty())
    measure_allocations();
  if (plan.time)
    add_time_scope();
  if (plan.memory)
    add_memory_scope();
  if (plan.context)
    add_context();
  if (plan.gate.wanted())
    add_entry_gate();
  if (!plan.why_not_counted)
    add_count(!plan.why_inexact);
}

// A coroutine's body has moved to another function, which keeps no local variable.
static void on_function_parsed(void *declaration, void *) {
  tree function = static_cast<tree>(declaration);
  if (!is_coroutine(function))
    mark_loops(function);
}

static void on_attributes(void *, void *) { register_attributes(); }

static void on_start_of_file(void *, void *) {
  if (const char *reason = why_target_is_unsupported())
    fatal_error(UNKNOWN_LOCATION, "instr cannot instrument this target: %s", reason);
  if (!options.loops.empty())
    prepare_for_loop_marks();
  if (flag_tm)
    inform(UNKNOWN_LOCATION, "instr: nothing is instrumented under %<-fgnu-tm%>");
}

static void on_declaration(void *declaration, void *) {
  tree function = static_cast<tree>(declaration);
  if (function && TREE_CODE(function) == FUNCTION_DECL) {
    note_declaration(function);
    hide_builtin_if_gated(function);
  }
}

static void on_all_functions_lowered(void *, void *) {
  restore_hidden_builtins();
  emit_unit();
}

void register_source_passes(const char *plugin_name) {
  register_callback(plugin_name, PLUGIN_ATTRIBUTES, on_attributes, nullptr);
  register_callback(plugin_name, PLUGIN_START_UNIT, on_start_of_file, nullptr);
  if (!options.gate.empty() || !options.gate_calls.empty())
    register_callback(plugin_name, PLUGIN_FINISH_DECL, on_declaration, nullptr);
  if (!options.loops.empty())
    register_callback(plugin_name, PLUGIN_PRE_GENERICIZE, on_function_parsed, nullptr);
  register_hook_roots(plugin_name);
  check_precompiled_headers();
  register_pass_before(plugin_name, "omplower", gimple_pass("instr", instrument_function));
  register_callback(plugin_name, PLUGIN_ALL_IPA_PASSES_START, on_all_functions_lowered, nullptr);
}

static void on_end_of_file(void *, void *) { emit_own_slots(); }

// `optimized` is the last GIMPLE pass, so inlining and unrolling are over.
void register_late_passes(const char *plugin_name) {
  register_callback(plugin_name, PLUGIN_FINISH_UNIT, on_end_of_file, nullptr);
  register_pass_before(plugin_name, "fix_loops", gimple_pass("instr_loops", defer_counts_in_loops));
  register_pass_before(plugin_name, "optimized", gimple_pass("instr_late", share_counts));
  register_pass_before(plugin_name, "shorten", rtl_pass("instr_final", shorten_slot_loads));
}
