// key=NAME:EXPR, a statev context made from a parameter or a local variable. For a parameter:
//
//     T f(job) { BODY }     T f(job) { s = enter("job->seq", its value); BODY leave(s); }
//
// It goes around the function's gate, so that a counter can number hits by it.
#include "measures/key.h"

#include "emit/hooks.h"
#include "gcc/names.h"
#include "measures/scope.h"
#include "select.h"

struct key_option {
  pattern_list functions;
  key_expression expression;
};

static std::vector<key_option> keys;

static void add_parameter_key(const key_path &path) {
  builder code(location_of(current_function_decl));
  wrap_body(code, read_key(code, path), hook::context_leave);
}

// A program may have its own function of that name in another file, so this is no error.
static gimple *note_if_librarys(gcall *call) {
  static std::set<unsigned> noted;
  tree callee = gimple_call_fndecl(call);
  if (!is_defined_here(callee) && place_of(location_of(callee)).in_system_header &&
      match_function(key_measure.patterns, callee) == match::exact &&
      noted.insert(DECL_UID(callee)).second)
    inform(gimple_location(call),
           "instr: %qs is a function of a library, so it cannot have a key; "
           "give the key to its caller, %qs",
           names_of(callee).name.c_str(), names_of(current_function_decl).name.c_str());
  return nullptr;
}

static struct : measure {
  using measure::measure;
  const char *form() const override { return "NAME:EXPR, such as compress:job->seq"; }

  bool read(span item, arena *memory, parse_error *fault) override {
    span expression;
    if (!span_cut_last_field(&item, &expression) || (span_length(item) && item.end[-1] == ':'))
      return parse_fail(fault, item.end, "expected :EXPR");
    key_option key = {{}, {std::string(expression.begin, expression.end), {}}};
    pattern name;
    if (!parse_key_expression(key.expression, expression, fault) ||
        !pattern_parse(&name, item, memory, fault))
      return false;
    key.functions.add(name);
    patterns.add(name);
    patterns.track(name);
    keys.push_back(key);
    return true;
  }

  void prepare(bool) const override {
    if (!keys.empty())
      replace_direct_calls(note_if_librarys);
  }

  // The first key is the outermost, so it is added last.
  void add() const override {
    std::set<std::string> added;
    std::vector<key_path> parameters;
    std::vector<key_path> locals;
    for (const key_option &key : keys) {
      if (match_function(key.functions, current_function_decl) == match::none ||
          !added.insert(key.expression.text).second)
        continue;
      for (const key_path &path : resolve_key(key.expression, current_function_decl).found)
        (VAR_P(path.parts[0]) ? locals : parameters).push_back(path);
    }
    if (!locals.empty())
      follow_local_keys(locals);
    std::for_each(parameters.rbegin(), parameters.rend(), add_parameter_key);
  }

  const char *why_not(tree function) const override {
    static std::set<std::string> problems;
    key_paths paths;
    for (const key_option &key : keys)
      if (match_function(key.functions, function) != match::none &&
          !(paths = resolve_key(key.expression, function)).found.empty())
        return why_no_scope(function);
    return problems.insert(paths.problem).first->c_str();
  }

  void report(tree function, const choice &made) const override {
    bool refused = false;
    for (const key_option &key : keys)
      if (match_function(key.functions, function) == match::exact)
        if (key_paths paths = resolve_key(key.expression, function); paths.found.empty()) {
          error_at(location_of(function), "instr: %qs cannot have the key %qs: %s",
                   names_of(function).name.c_str(), key.expression.text.c_str(),
                   paths.problem.c_str());
          refused = true;
        }
    if (!refused)
      measure::report(function, made);
  }
} key_contexts("a key", "no key", position::around_gate);
measure &key_measure = key_contexts;
