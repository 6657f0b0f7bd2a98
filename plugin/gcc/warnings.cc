// The warnings that GCC gives after inlining depend on what its optimisers could prove. A gate
// adds a way round a function's body, and any measure hides that a function is pure, or keeps it
// from being inlined. Where that may have misled them, those warnings are about instr's program
// and not the user's, so they are off. Every other function keeps them.
#include "gcc/warnings.h"

#include "emit/assembly.h"
#include "emit/hooks.h"
#include "emit/unit.h"
#include "measures/timer.h"

#define INSTRUMENTED_MARK "instr changed"

static bool has_more_than_counts;

void mark_as_instrumented(bool only_counted) {
  has_more_than_counts |= !only_counted;
  add_mark(current_function_decl, INSTRUMENTED_MARK);
  DECL_NO_INLINE_WARNING_P(current_function_decl) = true;
}

static bool is_instrumented(tree function) { return has_attribute(function, INSTRUMENTED_MARK); }

static bool is_gate(gimple *statement) {
  gasm *assembly = dyn_cast<gasm *>(statement);
  return assembly && strstr(gimple_asm_string(assembly), MODULE_GATE);
}

// A count or a loop's trip that has been inlined hides nothing.
static bool may_mislead(gimple *statement) {
  if (is_a<gasm *>(statement))
    return is_gate(statement) || is_part_of_timer(statement);
  tree callee = is_gimple_call(statement) ? gimple_call_fndecl(statement) : NULL_TREE;
  if (is_hook(callee, hook::before_process_call) || is_hook(callee, hook::after_process_call))
    return false;
  return callee && (is_hook(callee) || (optimize && is_instrumented(callee)));
}

static bool any_statement(bool (*test)(gimple *)) {
  basic_block block;
  FOR_EACH_BB_FN(block, cfun) {
    for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at))
      if (test(gsi_stmt(at)))
        return true;
  }
  return false;
}

bool is_function_changed() {
  return is_instrumented(current_function_decl) || any_statement(is_gate);
}

// Without instr, GCC might have seen it only inlined, with what its callers know.
static bool might_have_vanished(tree function) {
  return optimize && is_instrumented(function) && !DECL_UNINLINABLE(function) &&
         (!TREE_PUBLIC(function) || DECL_COMDAT(function));
}

static bool is_doubt_hidden;

static void stop_hiding_doubt() {
  if (is_doubt_hidden)
    warn_maybe_uninitialized = 1;
  is_doubt_hidden = false;
}

// Behind a gate, "is used uninitialized" becomes "may be", which the user may not have turned off.
void before_early_warnings() {
  stop_hiding_doubt();
  is_doubt_hidden = warn_maybe_uninitialized && unit_may_have_gates() && any_statement(is_gate);
  if (is_doubt_hidden)
    warn_maybe_uninitialized = 0;
}

static bool were_off;

static void before_late_passes(void *, void *) {
  were_off = warnings_are_off();
  if (might_have_vanished(current_function_decl) ||
      (!(cfun->curr_properties & PROP_rtl) && any_statement(may_mislead)))
    warnings_are_off() = true;
}

static void after_late_passes(void *, void *) { warnings_are_off() = were_off; }

void follow_late_warnings(const char *plugin_name) {
  register_callback(plugin_name, PLUGIN_ALL_PASSES_START, before_late_passes, nullptr);
  register_callback(plugin_name, PLUGIN_ALL_PASSES_END, after_late_passes, nullptr);
}

void stop_analyzer_if_misled() {
  if (!flag_analyzer || (!has_more_than_counts && !unit_may_have_gates()))
    return;
  flag_analyzer = false;
  inform(UNKNOWN_LOCATION, "instr: %<-fanalyzer%> is off for this file, since it would take "
                           "gates and measures for part of the program");
}

// A link may run without the plugin, and still inline a gate that leaves an out-parameter unset.
// GCC's own marks for "has been warned about" reach it.
void after_early_warnings() {
  stop_hiding_doubt();
  if (!flag_generate_lto || !unit_may_have_gates())
    return;
  for (unsigned i = 0; i < vec_safe_length(cfun->local_decls); i++)
    (*cfun->local_decls)[i]->base.nowarning_flag = true;
  any_statement([](gimple *statement) {
    statement->no_warning = true;
    return false;
  });
}
