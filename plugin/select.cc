#include "select.h"

#include "exactness.h"
#include "fortran.h"
#include "names.h"
#include "resolvers.h"
#include "results.h"
#include "tail_calls.h"

static std::set<unsigned> declared_by_system;

static tree accept_on_function(tree *node, tree name, tree, int, bool *ignore) {
  if (TREE_CODE(*node) != FUNCTION_DECL) {
    warning(OPT_Wattributes, "%qE attribute applies only to functions", name);
    *ignore = true;
  }
  return NULL_TREE;
}

void register_attributes() {
  for (const char *name : {"instr_count", "instr_gate", "instr_time", "instr_exclude"})
    register_attribute(
        new attribute_spec{name, 0, 0, true, false, false, false, accept_on_function, nullptr});
}

static source_place place_of_function(tree function) {
  return place_of(DECL_SOURCE_LOCATION(function));
}

// Working out names is slow, so it waits until there is a pattern to try.
static match match_function(const pattern_list &patterns, tree function) {
  return patterns.empty() ? match::none : patterns.find(names_of(function).spellings);
}

static bool matches_file(const pattern_list &patterns, tree function) {
  return patterns.find(place_of_function(function).file->spellings) != match::none;
}

// Wildcards reach into a system header only where include-file admits them.
static match weakest_match(tree function) {
  bool hidden =
      place_of_function(function).in_system_header && !matches_file(options.include_file, function);
  return hidden ? match::exact : match::wildcard;
}

static const char *why_excluded_by_name(tree function) {
  if (has_attribute(function, "instr_exclude"))
    return "it has the instr_exclude attribute";
  if (has_attribute(function, "no_instrument_function"))
    return "it has the no_instrument_function attribute";
  if (match_function(options.exclude, function) != match::none)
    return "exclude= matches it";
  return nullptr;
}

static const char *why_excluded(tree function) {
  if (const char *reason = why_excluded_by_name(function))
    return reason;
  return matches_file(options.exclude_file, function) ? "exclude-file= matches its file" : nullptr;
}

const char *why_untouchable(tree function) {
  if (has_attribute(function, "naked"))
    return "it is naked";
  if (flag_tm)
    return "with -fgnu-tm it may run in a transaction, where GCC allows no asm";
  if (runs_in_resolver(function))
    return "it runs in an ifunc resolver, before the runtime can";
  return nullptr;
}

static bool is_generated(tree function) {
  return (DECL_ARTIFICIAL(function) && !DECL_LAMBDA_FUNCTION_P(function)) ||
         is_made_by_gfortran(function);
}

static const char *why_not_in_source(tree function) {
  if (is_forwarding_variant(function))
    return "it only passes the call on to another variant";
  return is_generated(function) ? "the compiler generated it" : nullptr;
}

static const char *why_not_included(tree function) {
  if (has_attribute(function, "instr_count"))
    return nullptr;
  match by_name = match_function(options.include, function);
  if (weakest_match(function) == match::exact)
    return by_name == match::exact ? nullptr : "it is in a system header (include-file= admits it)";
  if (!options.include.empty() && by_name == match::none)
    return "include= does not match it";
  if (!options.include_file.empty() && !matches_file(options.include_file, function))
    return "include-file= does not match its file";
  return nullptr;
}

static gate_choice choose_gate(tree function) {
  gate_choice gate;
  gate.asked =
      has_attribute(function, "instr_gate") ? match::exact : match_function(options.gate, function);
  if (gate.asked < weakest_match(function))
    return {};
  // An exact name gates the calls to it instead.
  if (is_library_stand_in(function))
    return {match::wildcard, "its real definition is in a library"};
  gate.why_not = why_untouchable(function);
  if (!gate.why_not)
    gate.why_not = why_not_skippable(function);
  return gate;
}

static match choice_by(const pattern_list &patterns, tree function) {
  match found = match_function(patterns, function);
  return found == match::none || found < weakest_match(function) ? match::none : found;
}

static void choose_scopes(tree function, function_plan &plan) {
  match time =
      has_attribute(function, "instr_time") ? match::exact : choice_by(options.time, function);
  match memory = choice_by(options.memory, function);
  match context = choice_by(options.context, function);
  match strongest = std::max({time, memory, context});
  plan.scope_asked_by_name = strongest == match::exact;
  if (strongest != match::none && has_musttail_call(function)) {
    plan.why_no_scopes = "it has a musttail call, after which nothing could close a scope";
    return;
  }
  plan.time = time != match::none;
  plan.memory = memory != match::none;
  plan.context = context != match::none;
}

static void choose_loops(tree function, function_plan &plan) {
  if (choice_by(options.loops, function) == match::none)
    return;
  if (!is_c_family())
    plan.why_no_loops = "only those of C and C++ can be";
  else if (is_coroutine(function))
    plan.why_no_loops = "it is a coroutine";
  plan.loops = !plan.why_no_loops;
}

function_plan plan_function(tree function) {
  function_plan plan;
  if ((plan.why_not_counted = why_not_in_source(function)) ||
      (plan.why_not_counted = why_excluded(function)))
    return plan;
  plan.why_not_counted = why_untouchable(function);
  if (!plan.why_not_counted)
    plan.why_not_counted = why_not_included(function);
  plan.why_inexact = why_inexact(function);
  plan.gate = choose_gate(function);
  if (why_untouchable(function))
    return plan;
  choose_scopes(function, plan);
  choose_loops(function, plan);
  return plan;
}

// What a stand-in calls depends on -O, so those calls are not the program's.
match weakest_call_match(tree caller) {
  if ((options.gate.empty() && options.gate_calls.empty()) || why_untouchable(caller) ||
      is_library_stand_in(caller) || why_excluded(caller))
    return match::none;
  return weakest_match(caller);
}

void note_declaration(tree function) {
  if (place_of_function(function).in_system_header)
    declared_by_system.insert(DECL_UID(function));
}

bool may_gate_calls_to(const char *name) {
  std::vector<std::string> names = {name, std::string("std::") + name};
  return options.gate_calls.find(names) != match::none || options.gate.find(names) == match::exact;
}

static bool is_defined_here(tree function) {
  cgraph_node *node = cgraph_node::get(function);
  return node && node->definition && !DECL_EXTERNAL(function);
}

static bool is_system_function(tree function) {
  return declared_by_system.count(DECL_UID(function)) || fndecl_built_in_p(function) ||
         place_of_function(function).in_system_header;
}

// GCC makes calls of its own, such as __builtin_puts for a printf, and some
// built-in functions are not calls at all.
static bool is_compiler_helper(tree function) {
  if (fndecl_built_in_p(function))
    return !is_library_builtin(function);
  return is_generated(function) || is_main_program(function);
}

gate_choice plan_calls_to(tree callee) {
  if (is_compiler_helper(callee))
    return {};
  gate_choice gate;
  gate.asked = match_function(options.gate_calls, callee);
  if (!is_defined_here(callee) && is_system_function(callee) &&
      match_function(options.gate, callee) == match::exact)
    gate.asked = match::exact;
  if (gate.asked == match::none || why_excluded_by_name(callee) ||
      (is_defined_here(callee) && plan_function(callee).gate.wanted()))
    return {};
  gate.why_not = why_not_skippable(callee);
  return gate;
}
