#include "explain.h"

#include "gcc/fortran.h"
#include "gcc/names.h"

bool is_first_time(const std::string &subject) {
  static std::set<std::string> seen;
  return seen.insert(subject).second;
}

std::string measure::describe(tree, const choice &made) const {
  return made.why_not ? std::string(without) + ": " + made.why_not : with;
}

// A note, since a warning would stop a -Werror build.
void measure::report(tree function, const choice &made) const {
  if (made.asked == match::exact && made.why_not && !options.explain)
    inform(location_of(function), "instr: %qs: %s", names_of(function).name.c_str(),
           describe(function, made).c_str());
}

void explain_choices(tree function) {
  std::vector<std::pair<const measure *, choice>> choices;
  for (const measure *each : all_measures())
    if (choice made = choose(*each, function); made.asked != match::none)
      choices.emplace_back(each, made);
  // Working out names is slow, and a count alone has nothing to report.
  if ((!options.explain && choices.size() == 1) || is_forwarding_variant(function) ||
      is_made_by_gfortran(function) || !is_first_time(names_of(function).symbol))
    return;
  // GCC heads a message with the current function, and this one may not have had its turn yet.
  tree current = current_function_decl;
  current_function_decl = function;
  std::string text;
  std::set<std::string> said;
  for (const auto &[which, made] : choices) {
    std::string part = which->describe(function, made);
    if (!said.insert(part).second)
      continue;
    which->report(function, made);
    text += (text.empty() ? "" : "; ") + part;
  }
  if (options.explain)
    inform(location_of(function), "instr: %qs: %s", names_of(function).name.c_str(), text.c_str());
  current_function_decl = current;
}
