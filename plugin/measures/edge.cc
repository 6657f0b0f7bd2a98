// Counts calls by caller.
//
//     void f(void) { g(); }      void f(void) { ++*load(&f_to_g_slot); g(); }
//
// This is a count like a function's own, so inlining cannot change it, and it later shares an
// increment with the entry of an inlined callee. It goes in after the gates around calls, so a
// call that one skips is not counted, just as its callee does not count it. A call through a
// pointer has no callee to name, and is left to pointer_calls.cc.
#include "measures/count.h"

#include "gcc/exactness.h"
#include "gcc/names.h"
#include "gcc/warnings.h"
#include "measures/pointer_calls.h"
#include "select.h"
#include "transforms.h"
#include "unmatched.h"

// What a library's inline copy calls depends on -O. What GCC adds after the records are written is
// not the program's.
static bool may_be_caller(tree function) {
  return symtab->state <= CONSTRUCTION && !why_untouchable(function) && !why_excluded(function) &&
         !is_library_inline(function);
}

// instr's own hooks are generated too. The file of a mere declaration says nothing.
static bool is_wanted_callee(tree callee) {
  bool defined = is_defined_here(callee);
  if (is_compiler_helper(callee))
    return false;
  try_patterns_on_callee(edge_measure.patterns, callee, weakest_match(callee));
  try_patterns_on_callee(options.exclude, callee, match::wildcard);
  if ((defined ? why_excluded : why_excluded_by_name)(callee))
    return false;
  match asked = match_by(edge_measure, callee);
  return asked == match::exact ||
         (asked == match::wildcard && (defined || !fndecl_built_in_p(callee)));
}

static void list_unless_counted(tree function) {
  bool defined = function == current_function_decl || is_defined_here(function);
  if (!defined || aliased_by(function) || !choose(count_measure, function).wanted())
    add_uncounted_record(function, defined, !why_inexact(function));
}

static tree count_if_call(gimple_stmt_iterator *at, bool *, walk_stmt_info *) {
  gimple *call = gsi_stmt(*at);
  if (!is_gimple_call(call) || gimple_call_internal_p(call))
    return NULL_TREE;
  tree caller = current_function_decl;
  if (!gimple_call_fndecl(call)) {
    list_unless_counted(function_behind(caller));
    gsi_insert_before_without_update(at, count_pointer_call(as_a<gcall *>(call)), GSI_SAME_STMT);
    mark_as_instrumented(true);
    return NULL_TREE;
  }
  tree callee = function_behind(gimple_call_fndecl(call));
  if (!is_wanted_callee(aliased_by(callee) ? aliased_by(callee) : callee) ||
      (is_forwarding_variant(caller) && callee == function_behind(caller)))
    return NULL_TREE;
  list_unless_counted(function_behind(caller));
  list_unless_counted(callee);
  gsi_insert_before_without_update(
      at, new_count(add_edge_record(function_behind(caller), callee), gimple_location(call)),
      GSI_SAME_STMT);
  mark_as_instrumented(true);
  return NULL_TREE;
}

// Another file calls an alias by a symbol that no function's record has.
void list_aliases() {
  cgraph_node *node;
  FOR_EACH_DEFINED_FUNCTION(node) {
    tree target = aliased_by(node->decl);
    if (target && TREE_PUBLIC(node->decl) && choose(edge_measure, target).wanted())
      list_unless_counted(node->decl);
  }
}

static struct : measure {
  using measure::measure;
  // The callee only gets a flag in its record.
  void add() const override {}
  void prepare(bool) const override {
    if (patterns.empty())
      return;
    tree function = function_behind(current_function_decl);
    if (::choose(*this, function).wanted() && ::choose(count_measure, function).wanted())
      give_nameplate(current_function_decl, key_of(function, true));
    if (may_be_caller(current_function_decl))
      walk_statements(body_sequence(), count_if_call, nullptr);
  }
} edges("counted by caller", "not counted by caller");
measure &edge_measure = edges;
