#include "gcc/gcc.h"

#include "passes.h"

#include "emit/assembly.h"
#include "explain.h"
#include "emit/hooks.h"
#include "measures/gate.h"
#include "measures/pointer_calls.h"
#include "measures/timer.h"
#include "gcc/builder.h"
#include "gcc/exactness.h"
#include "gcc/names.h"
#include "gcc/resolvers.h"
#include "transforms.h"
#include "emit/unit.h"
#include "unmatched.h"
#include "gcc/verify.h"
#include "gcc/warnings.h"

template <typename base> class function_pass : public base {
public:
  function_pass(opt_pass_type type, const char *name, void (*transform)())
      : base({type, name, OPTGROUP_NONE, TV_PLUGIN_RUN, 0, 0, 0, 0, 0}, g), transform(transform) {}

  unsigned execute(function *) override {
    transform();
    if (flag_checking && !seen_error())
      verify_function();
    return 0;
  }

  opt_pass *clone() override { return new function_pass(this->type, this->name, transform); }

private:
  void (*transform)();
};

static opt_pass *gimple_pass(const char *name, void (*transform)()) {
  return new function_pass<gimple_opt_pass>(GIMPLE_PASS, name, transform);
}

static opt_pass *rtl_pass(const char *name, void (*transform)()) {
  return new function_pass<rtl_opt_pass>(RTL_PASS, name, transform);
}

static void register_pass_before(const char *plugin_name, const char *next, opt_pass *pass,
                                 int instance = 1) {
  register_pass_info position = {pass, next, instance, PASS_POS_INSERT_BEFORE};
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
        (is_in_main_file(location_of(function)) || (is_constexpr(function) && TREE_USED(function))))
      functions.push_back(function);
  }
  // The symbol table lists the newest first.
  for (auto function = functions.rbegin(); function != functions.rend(); ++function) {
    try_patterns_on(*function);
    if (!is_undecided(*function))
      explain_choices(*function);
    for (const measure *each : all_measures())
      if (choose(*each, *function).wanted())
        each->list(*function);
  }
}

static bool grows_when_instrumented(tree function) {
  cgraph_node *node = cgraph_node::get(function);
  return node && node->definition && gets_more_than_a_count(function);
}

// GCC may drop a `new` and its `delete`, unless it has inlined the program's own
// operator first. A gate or a scope can stop that, so such calls become ordinary ones.
static void keep_operator_calls() {
  if (!lang_GNU_CXX())
    return;
  replace_direct_calls([](gcall *call) -> gimple * {
    if (gimple_call_from_new_or_delete(call) && grows_when_instrumented(gimple_call_fndecl(call)))
      gimple_call_set_from_new_or_delete(call, false);
    return nullptr;
  });
}

static void prepare_tls_first() {
  tree prepare = hook_declaration(hook::before_resolver);
  builder code(UNKNOWN_LOCATION);
  tree present = code.label();
  tree absent = code.label();
  tree address = build_fold_addr_expr(prepare);
  code.add(
      gimple_build_cond(NE_EXPR, address, build_zero_cst(TREE_TYPE(address)), present, absent));
  code.add(gimple_build_label(present));
  code.add(gimple_build_call(prepare, 0));
  code.add(gimple_build_label(absent));
  add_at_entry(code.finish());
}

// Runs before OpenMP and OpenACC are lowered: nothing is inlined or outlined yet, and the body is
// still one block.
static void instrument_function() {
  static bool surveyed = false;
  if (!surveyed) {
    surveyed = true;
    find_resolvers();
    list_functions_that_may_vanish();
  }
  tree function = current_function_decl;
  try_patterns_on(function);
  explain_choices(function);
  // Choosing looks at the body, so it comes before any change.
  std::vector<const measure *> chosen;
  for (const measure *each : all_measures())
    if (choose(*each, function).wanted())
      chosen.push_back(each);
  if (!why_untouchable(function))
    keep_operator_calls();
  for (const measure *each : all_measures())
    each->prepare(std::count(chosen.begin(), chosen.end(), each));
  if (!why_untouchable(function)) {
    mark_jumps();
    mark_process_calls();
  }
  if (is_resolver_that_calls_out(function))
    prepare_tls_first();
  std::stable_sort(chosen.begin(), chosen.end(),
                   [](const measure *a, const measure *b) { return a->where < b->where; });
  for (const measure *each : chosen) {
    each->add();
    mark_as_instrumented(each == &count_measure);
  }
}

// GCC nests OpenMP regions in the order of its dominator tree, and crashes on a combined loop if
// merging two blocks has reordered that. Our jumps leave blocks to merge.
static void forget_dominators() {
  if (flag_openmp && is_function_changed())
    free_dominance_info(CDI_DOMINATORS);
}

static void on_attributes(void *, void *) { register_attributes(); }

static void on_start_of_file(void *, void *) {
  if (const char *reason = why_target_is_unsupported())
    fatal_error(UNKNOWN_LOCATION, "instr cannot instrument this target: %s", reason);
  if (flag_tm)
    inform(UNKNOWN_LOCATION, "instr: nothing is instrumented under %<-fgnu-tm%>");
}

static void on_all_functions_lowered(void *, void *) {
  restore_hidden_builtins();
  give_thunks_nameplates();
  list_aliases();
  add_pattern_records();
  emit_unit();
  stop_analyzer_if_misled();
}

void register_source_passes(const char *plugin_name) {
  register_callback(plugin_name, PLUGIN_ATTRIBUTES, on_attributes, nullptr);
  register_callback(plugin_name, PLUGIN_START_UNIT, on_start_of_file, nullptr);
  for (const measure *each : all_measures())
    if (each->acts_while_parsing())
      each->start_parsing(plugin_name);
  follow_definitions(plugin_name);
  follow_process_functions(plugin_name);
  check_precompiled_headers();
  register_pass_before(plugin_name, "omp_oacc_kernels_decompose",
                       gimple_pass("instr", instrument_function));
  register_pass_before(plugin_name, "ompexp", gimple_pass("instr_omp", forget_dominators));
  register_pass_before(plugin_name, "optimized", gimple_pass("instr_eh", choose_personality));
  register_pass_before(plugin_name, "ssa", gimple_pass("instr_quiet", before_early_warnings));
  register_pass_before(plugin_name, "einline", gimple_pass("instr_loud", after_early_warnings));
  register_callback(plugin_name, PLUGIN_ALL_IPA_PASSES_START, on_all_functions_lowered, nullptr);
}

static void finish_function() {
  forget_inlined_targets();
  lower_timers();
  share_counts();
  let_timers_sleep();
}

static void on_end_of_file(void *, void *) {
  emit_own_slots();
  mark_memory_measured();
}

// `optimized` is the last GIMPLE pass, so inlining and unrolling are over.
void register_late_passes(const char *plugin_name) {
  register_callback(plugin_name, PLUGIN_FINISH_UNIT, on_end_of_file, nullptr);
  register_hook_roots(plugin_name);
  start_writing_nameplates(plugin_name);
  follow_late_warnings(plugin_name);
  register_pass_before(plugin_name, "fix_loops", gimple_pass("instr_loops", defer_counts_in_loops));
  for (const char *next : {"esra", "alias"})
    register_pass_before(plugin_name, next, gimple_pass("instr_shown", forget_shown_addresses));
  // GCC lets a plugin name only the first instance of a pass, or with 0 all of them.
  register_pass_before(plugin_name, "tailr", gimple_pass("instr_tailr", restore_tail_recursion), 0);
  register_pass_before(plugin_name, "tailc", gimple_pass("instr_tailc", restore_tail_calls));
  register_pass_before(plugin_name, "ira", rtl_pass("instr_spill", spill_around_timers));
  register_pass_before(plugin_name, "shorten", rtl_pass("instr_kept", mark_kept_calls));
  register_pass_before(plugin_name, "optimized", gimple_pass("instr_late", finish_function));
  register_pass_before(plugin_name, "final", rtl_pass("instr_plate", ask_for_nameplate));
  register_pass_before(plugin_name, "final", rtl_pass("instr_final", fit_asm_to_frame));
}
