#include "explain.h"

#include "fortran.h"
#include "names.h"
#include "results.h"

static bool is_first_time(const std::string &subject) {
  static std::set<std::string> seen;
  return seen.insert(subject).second;
}

static void check_return_values(tree function, location_t location) {
  result_kind kind = result_kind_of(result_type_of(function));
  for (const return_option &option : options.returns) {
    const char *misfit =
        return_spec_misfit(&option.spec, kind == result_kind::integer, kind == result_kind::real);
    if (misfit && option.name.find(names_of(function).spellings) == match::exact)
      error_at(location, "instr: %<return=%s%> does not suit %qs: %s", option.spec.text,
               names_of(function).name.c_str(), misfit);
  }
}

static void check_gate(tree function, location_t location, const gate_choice &gate) {
  const function_names &names = names_of(function);
  if (gate.wanted()) {
    check_return_values(function, location);
  } else if (gate.asked == match::exact) {
    error_at(location, "instr: cannot gate %qs: %s", names.name.c_str(), gate.why_not);
    if (names.symbol != names.name)
      inform(location, "to gate its other overloads, add %<exclude=%s%>", names.symbol.c_str());
  }
}

static std::string describe(const function_plan &plan) {
  std::string text = "counted";
  if (plan.why_not_counted)
    text = std::string("not counted: ") + plan.why_not_counted;
  else if (plan.why_inexact)
    text = std::string("counted, but not exactly: ") + plan.why_inexact;
  if (plan.gate.asked != match::none)
    text += plan.gate.why_not ? std::string("; not gated: ") + plan.gate.why_not : "; gated";
  text += plan.time ? "; timed" : "";
  text += plan.memory ? "; memory measured" : "";
  text += plan.context ? "; a context" : "";
  if (plan.why_no_scopes)
    text += std::string("; no time, memory or context: ") + plan.why_no_scopes;
  text += plan.loops ? "; loops counted" : "";
  if (plan.why_no_loops)
    text += std::string("; loops not counted: ") + plan.why_no_loops;
  return text;
}

void report_plan(tree function, const function_plan &plan) {
  bool misses_scope = plan.why_no_scopes && plan.scope_asked_by_name;
  if ((!options.explain && plan.gate.asked == match::none && !misses_scope) ||
      is_forwarding_variant(function) || is_made_by_gfortran(function) ||
      !is_first_time(names_of(function).symbol))
    return;
  location_t location = DECL_SOURCE_LOCATION(function);
  check_gate(function, location, plan.gate);
  // A note, since a warning would stop a -Werror build.
  if (plan.gate.wanted() && plan.gate.asked == match::exact && plan.why_inexact && optimize &&
      !fndecl_built_in_p(function))
    inform(location, "instr: the gate in %qs may miss calls: %s", names_of(function).name.c_str(),
           plan.why_inexact);
  if (options.explain)
    inform(location, "instr: %qs: %s", names_of(function).name.c_str(), describe(plan).c_str());
  else if (misses_scope)
    inform(location, "instr: %qs gets no time, memory or context: %s",
           names_of(function).name.c_str(), plan.why_no_scopes);
}

void report_call_plan(tree callee, location_t call, const gate_choice &gate) {
  const function_names &names = names_of(callee);
  if (is_first_time("call to " + names.symbol))
    check_gate(callee, call, gate);
  if (options.explain)
    inform(call, "instr: call to %qs: %s%s", names.name.c_str(),
           gate.why_not ? "not gated: " : "gated", gate.why_not ? gate.why_not : "");
}
