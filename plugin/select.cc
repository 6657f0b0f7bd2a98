#include "select.h"

#include "gcc/fortran.h"
#include "gcc/names.h"
#include "gcc/resolvers.h"

static tree accept_on_function(tree *node, tree name, tree, int, bool *ignore) {
  if (TREE_CODE(*node) != FUNCTION_DECL) {
    warning(OPT_Wattributes, "%qE attribute applies only to functions", name);
    *ignore = true;
  }
  return NULL_TREE;
}

static void register_own(const char *name) {
  register_attribute(
      new attribute_spec{name, 0, 0, true, false, false, false, accept_on_function, nullptr});
}

void register_attributes() {
  register_own("instr_exclude");
  for (const measure *each : all_measures())
    if (each->attribute())
      register_own(each->attribute());
}

// Working out names is slow, so it waits until there is a pattern to try.
match match_function(const pattern_list &patterns, tree function) {
  return patterns.empty() ? match::none : patterns.find_lasting(names_of(function).spellings);
}

bool matches_file(const pattern_list &patterns, tree function) {
  return patterns.find_lasting(place_of(location_of(function)).file->spellings) != match::none;
}

match weakest_match(tree function) {
  bool hidden = place_of(location_of(function)).in_system_header &&
                !matches_file(options.include_file, function);
  return hidden ? match::exact : match::wildcard;
}

const char *why_excluded_by_name(tree function) {
  if (has_attribute(function, "instr_exclude"))
    return "it has the instr_exclude attribute";
  if (has_attribute(function, "no_instrument_function"))
    return "it has the no_instrument_function attribute";
  if (has_attribute(function, "no_profile_instrument_function"))
    return "it has the no_profile_instrument_function attribute";
  if (match_function(options.exclude, function) != match::none)
    return "exclude= matches it";
  return nullptr;
}

const char *why_excluded(tree function) {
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

bool is_generated(tree function) {
  return (DECL_ARTIFICIAL(function) && !DECL_LAMBDA_FUNCTION_P(function)) ||
         is_made_by_gfortran(function);
}

bool is_defined_here(tree function) {
  cgraph_node *node = cgraph_node::get(function);
  return node && node->definition && !DECL_EXTERNAL(function);
}

bool is_compiler_helper(tree function) {
  if (fndecl_built_in_p(function))
    return !is_library_builtin(function);
  return is_generated(function) || is_main_program(function);
}

static const char *why_not_in_source(tree function) {
  if (is_forwarding_variant(function))
    return "it only passes the call on to another variant";
  return is_generated(function) ? "the compiler generated it" : nullptr;
}

match match_by(const measure &which, tree function) {
  if (which.attribute() && has_attribute(function, which.attribute()))
    return match::exact;
  match found = match_function(which.patterns, function);
  return found == match::none || found < weakest_match(function) ? match::none : found;
}

// Counts are the default, so their lack is always explained.
choice choose(const measure &which, tree function) {
  bool by_default = &which == &count_measure;
  match asked = by_default ? match::wildcard : match_by(which, function);
  if (asked == match::none)
    return {};
  const char *reason = why_not_in_source(function);
  if (reason || (reason = why_excluded(function)))
    return by_default ? choice{asked, reason} : choice{};
  choice made = which.choose(function, asked);
  reason = why_untouchable(function);
  return {made.asked, reason ? reason : made.why_not};
}

bool gets_more_than_a_count(tree function) {
  return std::any_of(all_measures().begin(), all_measures().end(), [function](const measure *each) {
    return each != &count_measure && choose(*each, function).wanted();
  });
}
