// key=NAME:EXPR, a statev context made from a parameter. For key=f:job->seq:
//
//     T f(job) { BODY }     T f(job) { kind = null;
//                                      if (keys_wanted() && job) kind = signed, value = job->seq;
//                                      s = enter("job->seq", kind, value); BODY leave(s); }
//
// It goes around the function's gate, so that a counter can number hits by it.
#include "emit/hooks.h"
#include "gcc/names.h"
#include "measures/arguments.h"
#include "measures/scope.h"
#include "select.h"

struct key_step {
  bool through_pointer;
  std::string name;
};

struct key_option {
  pattern_list functions;
  std::string text;
  std::vector<key_step> steps; // the first is the parameter
};

static std::vector<key_option> keys;

static bool parse_expression(key_option &key, span text, parse_error *fault) {
  const char *at = text.begin;
  for (bool through_pointer = false;; at += through_pointer ? 2 : 1) {
    const char *start = at;
    while (at < text.end && (ISIDNUM(*at) || *at == '$' || *at & 0x80))
      at++;
    if (at == start || ISDIGIT(*start))
      return parse_fail(fault, start,
                        key.steps.empty() ? "expected a parameter's name" : "expected a field");
    key.steps.push_back({through_pointer, std::string(start, at)});
    if (at == text.end)
      return true;
    through_pointer = starts_with(std::string(at, text.end), "->");
    if (!through_pointer && *at != '.')
      return parse_fail(fault, at, "expected ->FIELD or .FIELD");
  }
}

// A field may be within an unnamed member, or a base class. Appends the way there.
static bool find_field(tree type, const std::string &name, std::vector<tree> &path) {
  for (bool within : {false, true})
    for (tree field = TYPE_FIELDS(type); field; field = DECL_CHAIN(field)) {
      if (TREE_CODE(field) != FIELD_DECL)
        continue;
      path.push_back(field);
      if (within ? !DECL_NAME(field) && RECORD_OR_UNION_TYPE_P(TREE_TYPE(field)) &&
                       find_field(TREE_TYPE(field), name, path)
                 : name == name_of(field))
        return true;
      path.pop_back();
    }
  return false;
}

static bool is_text_array(tree type) {
  return TREE_CODE(type) == ARRAY_TYPE && TYPE_MAIN_VARIANT(TREE_TYPE(type)) == char_type_node;
}

// The parameter, then fields, with NULL_TREE wherever a pointer is followed.
struct key_path {
  std::vector<tree> parts;
  std::string problem;
};

static key_path resolve(const key_option &key, tree function) {
  tree parameter = DECL_ARGUMENTS(function);
  while (parameter && key.steps[0].name != name_of(parameter))
    parameter = DECL_CHAIN(parameter);
  if (!parameter || DECL_HAS_VALUE_EXPR_P(parameter))
    return {{}, "it has no parameter " + key.steps[0].name};
  std::vector<tree> parts = {parameter};
  tree type = TREE_TYPE(parameter);
  auto follow = [&] {
    parts.push_back(NULL_TREE);
    type = TYPE_MAIN_VARIANT(TREE_TYPE(type));
  };
  for (size_t i = 1;; i++) {
    if (TREE_CODE(type) == REFERENCE_TYPE)
      follow();
    if (i == key.steps.size())
      break;
    const std::string &before = key.steps[i - 1].name;
    if (key.steps[i].through_pointer != POINTER_TYPE_P(type))
      return {{}, before + (POINTER_TYPE_P(type) ? " is a pointer; write ->" : " is no pointer")};
    if (POINTER_TYPE_P(type))
      follow();
    if (RECORD_OR_UNION_TYPE_P(type) && !COMPLETE_TYPE_P(type))
      return {{}, "the type of " + before + " is incomplete in this file"};
    if (!RECORD_OR_UNION_TYPE_P(type) || !find_field(type, key.steps[i].name, parts))
      return {{}, before + " has no field " + key.steps[i].name};
    type = TREE_TYPE(parts.back());
  }
  abi_value_kind kind = value_kind_of(type);
  bool is_valid = kind == ABI_VALUE_SIGNED || kind == ABI_VALUE_UNSIGNED ||
                  kind == ABI_VALUE_STRING || is_text_array(type);
  return {parts, is_valid ? "" : key.text + " is not an integer, an enum or a C string"};
}

static void add_jump_if_zero(builder &code, tree value, tree target) {
  tree otherwise = code.label();
  code.add(gimple_build_cond(EQ_EXPR, value, build_zero_cst(TREE_TYPE(value)), target, otherwise));
  code.add(gimple_build_label(otherwise));
}

// Returns the place that the path leads to. A null pointer on the way leads to `done`.
static tree add_walk(builder &code, const std::vector<tree> &parts, tree done) {
  tree place = parts[0];
  for (size_t i = 1; i < parts.size(); i++) {
    if (parts[i]) {
      place = build3(COMPONENT_REF, TREE_TYPE(parts[i]), place, parts[i], NULL_TREE);
      continue;
    }
    tree pointer = code.variable(TREE_TYPE(place));
    add_conversion(code, pointer, place);
    add_jump_if_zero(code, pointer, done);
    // The program may never read it as this type, so it aliases everything.
    tree type = TYPE_MAIN_VARIANT(TREE_TYPE(TREE_TYPE(pointer)));
    place = build2(MEM_REF, type, pointer,
                   build_int_cst(build_pointer_type_for_mode(type, ptr_mode, true), 0));
  }
  return place;
}

static void add_key(const key_option &key, const std::vector<tree> &parts) {
  builder code(location_of(current_function_decl));
  tree kind = code.variable(uint64_type_node);
  tree bits = code.variable(uint64_type_node);
  tree wanted = code.variable(uint64_type_node);
  tree done = code.label();
  code.add(gimple_build_assign(kind, build_int_cst(uint64_type_node, ABI_VALUE_STRING)));
  code.add(gimple_build_assign(bits, build_zero_cst(uint64_type_node)));
  gcall *ask = gimple_build_call(hook_declaration(hook::keys_wanted), 0);
  gimple_call_set_lhs(ask, wanted);
  code.add(ask);
  add_jump_if_zero(code, wanted, done);

  tree place = add_walk(code, parts, done);
  tree type = TREE_TYPE(place);
  // An array of one character, or none, stands for one of any length.
  HOST_WIDE_INT size = is_text_array(type) ? int_size_in_bytes(type) : -1;
  if (is_text_array(type)) {
    // A copy, since it is too late to take the address of a parameter.
    if (DECL_P(get_base_address(place))) {
      tree copy = code.variable(type);
      TREE_ADDRESSABLE(copy) = true;
      code.add(gimple_build_assign(copy, place));
      place = copy;
    }
    tree address = code.variable(build_pointer_type(type));
    code.add(gimple_build_assign(address, build_fold_addr_expr(place)));
    place = address;
  } else {
    code.add(gimple_build_assign(kind, build_int_cst(uint64_type_node, value_kind_of(type))));
  }
  code.add(gimple_build_assign(bits, add_bits_of(code, place)));
  code.add(gimple_build_label(done));
  tree text = build_string_literal(key.text.size() + 1, key.text.c_str());
  wrap_body(code,
            gimple_build_call(hook_declaration(hook::key_enter), 4, text, kind, bits,
                              build_int_cst(uint64_type_node, size > 1 ? size : -1)),
            hook::context_leave);
}

static struct : measure {
  using measure::measure;
  const char *form() const override { return "NAME:EXPR, such as compress:job->seq"; }

  bool read(span item, arena *memory, parse_error *fault) override {
    span expression;
    if (!span_cut_last_field(&item, &expression) || (span_length(item) && item.end[-1] == ':'))
      return parse_fail(fault, item.end, "expected :EXPR");
    key_option key = {{}, std::string(expression.begin, expression.end), {}};
    pattern name;
    if (!parse_expression(key, expression, fault) || !pattern_parse(&name, item, memory, fault))
      return false;
    key.functions.add(name);
    patterns.add(name);
    patterns.track(name);
    keys.push_back(key);
    return true;
  }

  // The first key is the outermost, so it is added last.
  void add() const override {
    std::set<std::string> added;
    for (auto key = keys.rbegin(); key != keys.rend(); ++key)
      if (match_function(key->functions, current_function_decl) != match::none)
        if (key_path path = resolve(*key, current_function_decl);
            path.problem.empty() && added.insert(key->text).second)
          add_key(*key, path.parts);
  }

  const char *why_not(tree function) const override {
    static std::set<std::string> problems;
    std::string problem;
    for (const key_option &key : keys)
      if (match_function(key.functions, function) != match::none &&
          (problem = resolve(key, function).problem).empty())
        return why_no_scope(function);
    return problems.insert(problem).first->c_str();
  }

  void report(tree function, const choice &made) const override {
    bool refused = false;
    for (const key_option &key : keys)
      if (match_function(key.functions, function) == match::exact)
        if (std::string problem = resolve(key, function).problem; !problem.empty()) {
          error_at(location_of(function), "instr: %qs cannot have the key %qs: %s",
                   names_of(function).name.c_str(), key.text.c_str(), problem.c_str());
          refused = true;
        }
    if (!refused)
      measure::report(function, made);
  }
} key_contexts("a key", "no key", position::around_gate);
measure &key_measure = key_contexts;
