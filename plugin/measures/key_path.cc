// From the text of a key's expression to the variable and the fields that it means.
#include "gcc/names.h"
#include "measures/arguments.h"
#include "measures/key.h"

bool parse_key_expression(key_expression &key, span text, parse_error *fault) {
  const char *at = text.begin;
  for (bool through_pointer = false;; at += through_pointer ? 2 : 1) {
    const char *start = at;
    while (at < text.end && (ISIDNUM(*at) || *at == '$' || *at & 0x80))
      at++;
    if (at == start || ISDIGIT(*start))
      return parse_fail(fault, start,
                        key.steps.empty() ? "expected a variable's name" : "expected a field");
    key.steps.push_back({through_pointer, std::string(start, at)});
    if (at == text.end)
      return true;
    through_pointer = starts_with(std::string(at, text.end), "->");
    if (!through_pointer && *at != '.')
      return parse_fail(fault, at, "expected ->FIELD or .FIELD");
  }
}

// Where a virtual base lies depends on the whole object.
static bool is_virtual_base(tree field) {
  tree type = DECL_CONTEXT(field);
  tree bases = TREE_CODE(type) == RECORD_TYPE ? TYPE_BINFO(type) : NULL_TREE;
  for (tree base = bases; base && DECL_ARTIFICIAL(field); base = TREE_CHAIN(base))
    if (BINFO_VIRTUAL_P(base) && (BINFO_TYPE(base) == TREE_TYPE(field) ||
                                  BINFO_TYPE(base) == TYPE_CONTEXT(TREE_TYPE(field))))
      return true;
  return false;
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

// The pointer that a class of libstdc++ keeps under one of these names, however deep.
static bool find_inner_pointer(tree type, std::initializer_list<const char *> names,
                               std::vector<tree> &path) {
  for (tree field = RECORD_OR_UNION_TYPE_P(type) ? TYPE_FIELDS(type) : NULL_TREE; field;
       field = DECL_CHAIN(field)) {
    bool is_librarys =
        TREE_CODE(field) == FIELD_DECL && (!DECL_NAME(field) || starts_with(name_of(field), "_M_"));
    if (!is_librarys)
      continue;
    path.push_back(field);
    auto is_wanted = [field](const char *name) { return strcmp(name, name_of(field)) == 0; };
    // A unique_ptr keeps its deleter under the same name as its object.
    bool is_data =
        POINTER_TYPE_P(TREE_TYPE(field)) && !FUNC_OR_METHOD_TYPE_P(TREE_TYPE(TREE_TYPE(field)));
    if (is_data ? std::any_of(names.begin(), names.end(), is_wanted)
                : find_inner_pointer(TREE_TYPE(field), names, path))
      return true;
    path.pop_back();
  }
  return false;
}

static bool is_character(tree type) {
  type = TYPE_MAIN_VARIANT(type);
  return type == char_type_node || type == unsigned_char_type_node || type == signed_char_type_node;
}

bool is_text_array(tree type) {
  return TREE_CODE(type) == ARRAY_TYPE && is_character(TREE_TYPE(type));
}

static bool is_value_of_key(tree type) {
  abi_value_kind kind = value_kind_of(type);
  return kind == ABI_VALUE_SIGNED || kind == ABI_VALUE_UNSIGNED || is_text_array(type) ||
         (TREE_CODE(type) == POINTER_TYPE && is_character(TREE_TYPE(type)));
}

// The type of the place that a path has reached.
static tree type_reached(const std::vector<tree> &parts) {
  size_t last = parts.size() - 1;
  while (!parts[last])
    last--;
  tree type = TREE_TYPE(parts[last]);
  while (++last < parts.size())
    type = TREE_TYPE(type);
  return TYPE_MAIN_VARIANT(type);
}

static void follow_reference(std::vector<tree> &parts) {
  if (TREE_CODE(type_reached(parts)) == REFERENCE_TYPE)
    parts.push_back(NULL_TREE);
}

// These return the problem, or nothing.
static std::string take_step(std::vector<tree> &parts, const key_step &step,
                             const std::string &before) {
  if (step.through_pointer)
    find_inner_pointer(type_reached(parts), {"_M_ptr", "_M_head_impl"}, parts);
  bool is_pointer = POINTER_TYPE_P(type_reached(parts));
  if (step.through_pointer != is_pointer)
    return before + (is_pointer ? " is a pointer; write ->" : " is no pointer; write a dot");
  if (is_pointer)
    parts.push_back(NULL_TREE);
  tree type = type_reached(parts);
  if (RECORD_OR_UNION_TYPE_P(type) && !COMPLETE_TYPE_P(type))
    return "the type of " + before + " is incomplete in this file";
  auto first_field = static_cast<std::ptrdiff_t>(parts.size());
  if (!RECORD_OR_UNION_TYPE_P(type) || !find_field(type, step.name, parts))
    return before + " has no field " + step.name;
  if (!tree_fits_shwi_p(bit_position(parts.back())) ||
      std::any_of(parts.begin() + first_field, parts.end(), is_virtual_base))
    return step.name + " has no fixed place in " + before;
  follow_reference(parts);
  return "";
}

static std::string walk(key_path &path, const key_expression &key) {
  // A lambda's captures, a coroutine's variables and the like are kept elsewhere.
  if (DECL_HAS_VALUE_EXPR_P(path.parts[0]))
    return "the compiler keeps " + key.steps[0].name + " in a place that cannot be followed";
  follow_reference(path.parts);
  for (size_t i = 1; i < key.steps.size(); i++)
    if (std::string problem = take_step(path.parts, key.steps[i], key.steps[i - 1].name);
        !problem.empty())
      return problem;
  std::vector<tree> length;
  tree type = path.value_type = type_reached(path.parts);
  if (find_inner_pointer(type, {"_M_str"}, path.parts))
    path.length = find_field(type, "_M_len", length) ? length.back() : NULL_TREE;
  else
    find_inner_pointer(type, {"_M_p"}, path.parts);
  return is_value_of_key(type_reached(path.parts))
             ? ""
             : key.text + " is not an integer, an enum or a string";
}

struct variable_search {
  const std::string &name;
  std::vector<tree> found;
};

static void find_variables(tree chain, variable_search &search) {
  for (; chain; chain = DECL_CHAIN(chain))
    if ((VAR_P(chain) || TREE_CODE(chain) == PARM_DECL) && !DECL_EXTERNAL(chain) &&
        search.name == name_of(chain))
      search.found.push_back(chain);
}

static tree find_locals(gimple_stmt_iterator *at, bool *, walk_stmt_info *walk) {
  if (gbind *block = dyn_cast<gbind *>(gsi_stmt(*at)))
    find_variables(gimple_bind_vars(block), *static_cast<variable_search *>(walk->info));
  return NULL_TREE;
}

static tree find_locals_in_tree(tree *node, int *, void *search) {
  if (TREE_CODE(*node) == BIND_EXPR)
    find_variables(BIND_EXPR_VARS(*node), *static_cast<variable_search *>(search));
  return NULL_TREE;
}

key_paths resolve_key(const key_expression &key, tree function) {
  variable_search search = {key.steps[0].name, {}};
  find_variables(DECL_ARGUMENTS(function), search);
  // A function is explained before it has become GIMPLE. A constructor's blocks lack its locals.
  if (gimple_seq body = gimple_body(function); search.found.empty() && body)
    walk_statements(&body, find_locals, &search);
  else if (search.found.empty())
    walk_tree_without_duplicates(&DECL_SAVED_TREE(function), find_locals_in_tree, &search);
  key_paths paths = {{},
                     "it has no parameter " + key.steps[0].name + ", and no such local variable"};
  for (tree variable : search.found) {
    key_path path = {key.text, {variable}, NULL_TREE, NULL_TREE};
    std::string problem = walk(path, key);
    if (problem.empty())
      paths.found.push_back(path);
    else
      paths.problem = problem;
  }
  return paths;
}
