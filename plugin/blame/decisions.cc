// There are three ways to refuse. A function gets the optimize attribute with the plan's baseline;
// a pass has its gate closed; and what GCC decides for the whole file is put off by a mark on the
// call or on the function.
//
// Under LTO, the compile refuses functions and the early passes, and lto1 refuses the rest.
#include "blame/decisions.h"

#include "blame/changes.h"
#include "blame/plan.h"
#include "gcc/fortran.h"
#include "gcc/names.h"
#include "gcc/pipeline.h"
#include "shared.h"

// No rule gives this set. Several passes that look optional crash GCC if they are skipped, so
// one that is not known always runs. `make torture` tries random subsets.
static const char skippable_gimple[] =
    " alias backprop bswap ccp cdce cddce ch ch_vect copyprop crc cselim cunroll cunrolli dce dom"
    " dse ealias early_objsz esra ethread evrp fab fix_loops fnsplit forwprop fre ifcombine ifcvt"
    " iftoswitch isolate-paths ivcanon ivopts laddress ldist lim linterchange local-pure-const"
    " lsplit lversion mergephi modref nothrow nrv pcom phiopt phiprop pre profile_estimate reassoc"
    " rebuild_frequencies retslot sccopy sccp sincos sink slp slsr split-paths sra store-merging"
    " strlen switchconv tailc tailr thread threadfull uncprop unrolljam unswitch vect vrp"
    " widening_mul ";
static const char skippable_rtl[] =
    " align_tight_loops bbpart bbro ce1 ce2 ce3 cmpelim combine compgotos cprop cprop_hardreg csa"
    " cse1 cse2 cse_local dse1 dse2 ext_dce fold_mem_offsets fwprop1 fwprop2 gcse2"
    " jump_after_combine late_combine loop2_invariant loop2_unroll peephole2 postreload pre ree"
    " rtl_dce sched2 stv subreg1 subreg3 ud_dce ";

static bool is_named(const opt_pass *pass, const char *name) {
  return strcmp(short_name_of(pass), name) == 0;
}

// The dead scalar code that the vectoriser leaves can lead later passes to wrong code.
static bool cleans_up_after_vectoriser(const opt_pass *pass) {
  static const opt_pass *const vectoriser = g->get_passes()->get_pass_by_name("tree-vect");
  return pass == vectoriser->sub;
}

static bool is_skippable(const opt_pass *pass) {
  if (pass->name[0] == '*' || (pass->type != GIMPLE_PASS && pass->type != RTL_PASS) ||
      cleans_up_after_vectoriser(pass))
    return false;
  return strstr(pass->type == RTL_PASS ? skippable_rtl : skippable_gimple,
                (std::string(" ") + short_name_of(pass) + " ").c_str()) ||
         (is_named(pass, "ehcleanup") && instance_name_of(pass) == "tree-ehcleanup1");
}

// ifcvt and bbpart leave work that only the later pass can finish, so they follow its decision.
static const opt_pass *pass_that_decides(const opt_pass *pass) {
  static const opt_pass *const block_reordering = g->get_passes()->get_pass_by_name("rtl-bbro");
  if (is_named(pass, "bbpart"))
    return block_reordering;
  return is_named(pass, "ifcvt") ? pass->next : pass;
}

// Intrinsics and _FORTIFY_SOURCE wrappers. With __OPTIMIZE__ defined they count on being optimised.
static bool is_system_wrapper(tree function) {
  return DECL_IN_SYSTEM_HEADER(function) && has_attribute(function, "always_inline");
}

// Whole functions

// The instances of a template share a key, as do the variants of a constructor.
static std::string function_key(tree function) {
  if (!lang_GNU_CXX())
    return "function " + (lang_GNU_Fortran() ? symbol_of(function) : name_of(function));
  expanded_location place = expand_location(DECL_SOURCE_LOCATION(function));
  return "function " + name_in_source(function) + " " + std::to_string(place.line) + ":" +
         std::to_string(place.column);
}

static std::set<std::string> parsed_functions;
static tree unoptimised[2]; // the nodes of the baseline's attribute: the options, and the target's

// A refused function that is still optimised either gets no optional pass or, at a baseline above
// -O0, all of that level's. lto1 decides only on functions whose compile had a plan too.
static const char without_passes[] = "instr without passes";
static const char at_baseline[] = "instr at baseline";
static const char is_planned[] = "instr planned";

static bool baseline_optimises() { return !starts_with(plan_baseline(), "O0"); }

// C99's `inline` with no definition elsewhere is the usual reason for a build to fail at -O0.
static bool must_be_inlined(tree function) {
  return baseline_optimises() && DECL_EXTERNAL(function) && DECL_DECLARED_INLINE_P(function);
}

static void leave_unoptimised(tree function) {
  tree &options = DECL_FUNCTION_SPECIFIC_OPTIMIZATION(function);
  tree &target = DECL_FUNCTION_SPECIFIC_TARGET(function);
  bool is_usual = !options && !target;
  // The attribute reads the whole command line again, which is too slow for each function.
  if (is_usual && unoptimised[0]) {
    options = unoptimised[0];
    target = unoptimised[1];
    return;
  }
  const std::string &baseline = plan_baseline();
  tree level = build_tree_list(NULL_TREE, build_string(baseline.size() + 1, baseline.c_str()));
  decl_attributes(&function, build_tree_list(get_identifier("optimize"), level), 0);
  if (is_usual) {
    unoptimised[0] = options;
    unoptimised[1] = target;
  }
}

// This comes before the front end folds the body. C folds as it parses, and has no attributes yet.
static void on_definition(void *declaration, void *) {
  tree function = static_cast<tree>(declaration);
  if (!function || TREE_CODE(function) != FUNCTION_DECL ||
      (lang_GNU_CXX() ? is_system_wrapper(function) : DECL_IN_SYSTEM_HEADER(function)))
    return;
  std::string key = function_key(function);
  parsed_functions.insert(key);
  if (plan_allows(DECIDES_FUNCTION, key))
    return;
  leave_unoptimised(function);
  if (cfun && cfun->decl == function)
    set_cfun(cfun, true);
}

static bool calls_system_wrapper(cgraph_node *node, std::set<cgraph_node *> &seen) {
  for (cgraph_edge *call = node->callees; call; call = call->next_callee)
    if (is_system_wrapper(call->callee->decl) ||
        (has_attribute(call->callee->decl, "always_inline") && seen.insert(call->callee).second &&
         calls_system_wrapper(call->callee, seen)))
      return true;
  return false;
}

static void settle_refusal(cgraph_node *node) {
  tree function = node->decl;
  std::string key = function_key(function);
  // Fortran's front end tells a plugin of no definition, and has no optimize attribute.
  if (plan_allows(DECIDES_FUNCTION, key) || !(parsed_functions.count(key) || lang_GNU_Fortran()))
    return;
  std::set<cgraph_node *> seen;
  if (opt_for_fn(function, optimize)) {
    // At a baseline of -O0, the source has then set a level of its own.
    bool has_attribute_worked = baseline_optimises() && !lang_GNU_Fortran();
    add_mark(function, has_attribute_worked ? at_baseline : without_passes);
    if (!has_attribute_worked)
      log_fields({"no attribute", key});
  } else if (!plan_excepts(key) && calls_system_wrapper(node, seen)) {
    // It might not compile at -O0. But one that the plan names must be as the attribute leaves it.
    DECL_FUNCTION_SPECIFIC_OPTIMIZATION(function) = optimization_default_node;
    add_mark(function, without_passes);
  }
}

static void on_end_of_parsing(void *, void *) {
  cgraph_node *node;
  FOR_EACH_FUNCTION_WITH_GIMPLE_BODY(node) {
    settle_refusal(node);
    if (flag_generate_lto)
      add_mark(node->decl, is_planned);
    // GCC does not otherwise inline between functions with different optimize attributes.
    if (plan_refuses(DECIDES_FUNCTION) && must_be_inlined(node->decl) &&
        !DECL_IN_SYSTEM_HEADER(node->decl)) {
      add_mark(node->decl, "always_inline");
      DECL_DISREGARD_INLINE_LIMITS(node->decl) = true;
    }
  }
}

// Single passes

static std::string pass_key(const std::string &pass, tree function, tree callee = NULL_TREE) {
  return pass + " " + symbol_before_cloning(function) +
         (callee ? " " + symbol_before_cloning(callee) : "");
}

static bool is_left_alone(tree function) {
  return !opt_for_fn(function, optimize) || is_system_wrapper(function) ||
         has_attribute(function, at_baseline) ||
         (is_lto_link() && !has_attribute(function, is_planned));
}

static bool decide(const std::string &key, const char *pass, tree function,
                   tree callee = NULL_TREE) {
  if (is_left_alone(function))
    return true;
  if (has_attribute(function, without_passes))
    return false;
  log_decision(key, pass, function, callee);
  return plan_allows(DECIDES_PASS, key);
}

static void decide_inlinings(cgraph_node *node) {
  for (cgraph_edge *call = node->callees; call; call = call->next_callee) {
    cgraph_node *callee = call->callee->ultimate_alias_target();
    if (!callee->definition || !call->inline_failed || has_attribute(callee->decl, "always_inline"))
      continue;
    std::string key = pass_key("inline", node->decl, callee->decl);
    if (plan_shows(key) && call->call_stmt)
      log_line("changed", gimple_location(call->call_stmt));
    if (has_attribute(callee->decl, without_passes) ||
        !decide(key, "inline", node->decl, callee->decl))
      call->inline_failed = CIF_UNSPECIFIED;
  }
}

static void decide_analyses_between_functions(tree function) {
  static const struct {
    const char *pass;
    int gcc_options::*flag;
  } flags[] = {{"ipa-icf", &gcc_options::x_flag_ipa_icf_functions},
               {"ipa-cp", &gcc_options::x_flag_ipa_cp},
               {"ipa-sra", &gcc_options::x_flag_ipa_sra},
               {"ipa-pure-const", &gcc_options::x_flag_ipa_pure_const},
               {"ipa-modref", &gcc_options::x_flag_ipa_modref}};
  gcc_options values = global_options;
  gcc_options given = global_options_set;
  cl_optimization_restore(&values, &given, opts_for_fn(function));
  bool any_refused = false;
  for (const auto &[pass, flag] : flags)
    if (values.*flag && !decide(pass_key(pass, function), pass, function)) {
      values.*flag = 0;
      any_refused = true;
    }
  if (any_refused)
    DECL_FUNCTION_SPECIFIC_OPTIMIZATION(function) = build_optimization_node(&values, &given);
}

static void decide_for_whole_file(const opt_pass *pass) {
  const opt_pass *last_before_summaries = g->get_passes()->all_small_ipa_passes;
  while (last_before_summaries->next)
    last_before_summaries = last_before_summaries->next;
  if (pass != last_before_summaries && !is_named(pass, "inline"))
    return;
  cgraph_node *node;
  FOR_EACH_FUNCTION_WITH_GIMPLE_BODY(node) {
    if (pass == last_before_summaries)
      decide_analyses_between_functions(node->decl);
    else
      decide_inlinings(node);
  }
}

// A call that is an error unless it is folded away, or whose arguments must become constants.
static bool is_last_chance_to_compile(const opt_pass *pass) {
  if (symtab->state < EXPANSION ||
      !(is_named(pass, "ccp") || is_named(pass, "fab") || is_named(pass, "forwprop")))
    return false;
  for (const opt_pass *later = pass->next; later; later = later->next)
    if (is_named(later, short_name_of(pass)))
      return false;
  bool found = false;
  each_statement([&](gimple *statement) {
    tree callee = is_gimple_call(statement) ? gimple_call_fndecl(statement) : NULL_TREE;
    found |= callee && (has_attribute(callee, "error") || fndecl_built_in_p(callee, BUILT_IN_MD));
  });
  return found;
}

static bool decide_pass(const opt_pass *pass) {
  const opt_pass *decider = pass_that_decides(pass);
  std::string key = pass_key(instance_name_of(decider), current_function_decl);
  bool runs =
      decide(key, short_name_of(decider), current_function_decl) || is_last_chance_to_compile(pass);
  // tailr can crash without the dominators that the passes before it usually leave.
  static bool any_skipped;
  any_skipped |= !runs;
  if (runs && any_skipped && is_named(pass, "tailr"))
    calculate_dominance_info(CDI_DOMINATORS);
  if (runs && pass == decider && plan_shows(key))
    before_shown_pass();
  return runs;
}

static void log_place(const char *kind) {
  log_fields({kind, current_pass ? short_name_of(current_pass) : "",
              current_function_decl ? name_for_log(current_function_decl) : ""});
}

static void on_gate(void *gate, void *) {
  bool &runs = *static_cast<bool *>(gate);
  after_shown_pass();
  if (!cfun) {
    decide_for_whole_file(current_pass);
  } else if (is_named(current_pass, "einline")) {
    // Every function comes here, after those that it calls.
    std::string key = function_key(current_function_decl);
    if (parsed_functions.count(key) ||
        (lang_GNU_Fortran() && !is_made_by_gfortran(current_function_decl)))
      log_decision(key, "", current_function_decl);
    decide_inlinings(cgraph_node::get(current_function_decl));
  } else if (runs && is_skippable(current_pass)) {
    runs = decide_pass(current_pass);
  } else if (is_named(current_pass, "optimized") && !is_left_alone(current_function_decl)) {
    log_assembly();
  }
  if (runs && plan_traces())
    log_place("running");
}

void follow_plan(const char *plugin_name, const std::string &path) {
  static ggc_root_tab roots[] = {
      {unoptimised, 2, sizeof(tree), gt_ggc_mx_tree_node, gt_pch_nx_tree_node}, LAST_GGC_ROOT_TAB};
  read_plan(path);
  // GCC reports its own crash, and then exits. atexit is in a static library, which the plugin's
  // weak references do not draw on.
  if (plan_traces())
    on_exit([](int, void *) { log_place("stopped"); }, nullptr);
  register_callback(plugin_name, PLUGIN_OVERRIDE_GATE, on_gate, nullptr);
  if (is_lto_link())
    return;
  register_callback(plugin_name, PLUGIN_REGISTER_GGC_ROOTS, nullptr, roots);
  register_callback(plugin_name,
                    lang_GNU_CXX() ? PLUGIN_PRE_GENERICIZE : PLUGIN_START_PARSE_FUNCTION,
                    on_definition, nullptr);
  register_callback(plugin_name, PLUGIN_ALL_IPA_PASSES_START, on_end_of_parsing, nullptr);
}
