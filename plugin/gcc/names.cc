#include "gcc/names.h"

#include "gcc/fortran.h"
#include "shared.h"

namespace fs = std::filesystem;

static bool is_constructor_or_destructor(tree function) {
  return DECL_CXX_CONSTRUCTOR_P(function) || DECL_CXX_DESTRUCTOR_P(function);
}

// The front end names the variants `__ct_comp `, `__dt_del ` and so on. The one
// that the source defines is plain `__ct ` or `__dt `.
static std::string variant_of(tree function) {
  std::string name = name_of(function);
  bool is_variant = is_constructor_or_destructor(function) &&
                    (starts_with(name, "__ct_") || starts_with(name, "__dt_"));
  return is_variant ? name.substr(strlen("__ct_")) : "";
}

// At -Os the variants are thunks, which have no origin, and the body stays in
// the source's own function.
bool is_forwarding_variant(tree function) {
  std::string variant = variant_of(function);
  return variant == "del " || (!variant.empty() && !DECL_ABSTRACT_ORIGIN(function));
}

static std::string without_template_arguments(const std::string &name) {
  std::string plain;
  int depth = 0;
  for (char c : name) {
    depth += c == '<';
    if (depth == 0)
      plain += c;
    depth -= c == '>';
  }
  return plain.substr(0, plain.find_last_not_of(' ') + 1);
}

static std::string type_name(tree type) {
  tree name = TYPE_IDENTIFIER(type);
  return name && !IDENTIFIER_ANON_P(name) ? IDENTIFIER_POINTER(name) : "{unnamed}";
}

static std::string own_name(tree function) {
  if (is_constructor_or_destructor(function))
    return (DECL_CXX_DESTRUCTOR_P(function) ? "~" : "") + type_name(DECL_CONTEXT(function));
  std::string name = name_of(function);
  if (name == "__conv_op ")
    return without_template_arguments(lang_hooks.dwarf_name(function, 0));
  // GCC spells these with a space that people and demanglers leave out.
  if (name == "operator new []" || name == "operator delete []")
    name.erase(name.rfind(' '), 1);
  return name;
}

static std::string qualified_name(tree function, bool with_inline_namespaces) {
  std::string name = own_name(function);
  bool in_lambda = DECL_LAMBDA_FUNCTION_P(function);
  for (tree scope = DECL_CONTEXT(function); scope && TREE_CODE(scope) != TRANSLATION_UNIT_DECL;
       scope = TYPE_P(scope) ? TYPE_CONTEXT(scope) : DECL_CONTEXT(scope)) {
    std::string part;
    if (TYPE_P(scope))
      part = in_lambda ? "{lambda}" : type_name(scope);
    else if (TREE_CODE(scope) == FUNCTION_DECL && lang_GNU_CXX())
      part = own_name(scope);
    else if (TREE_CODE(scope) == NAMESPACE_DECL && strcmp(name_of(scope), "::") != 0 &&
             (with_inline_namespaces || !is_inline_namespace(scope)))
      part = name_of(scope);
    if (!part.empty())
      name.insert(0, part + "::");
    in_lambda = TREE_CODE(scope) == FUNCTION_DECL && DECL_LAMBDA_FUNCTION_P(scope);
  }
  return name;
}

std::string name_in_source(tree function) {
  if (lang_GNU_Fortran())
    return fortran_name(DECL_ORIGIN(function));
  return qualified_name(DECL_ORIGIN(function), true);
}

// The variants follow the source's own function in the class's member list.
static std::vector<tree> variants_of(tree function) {
  std::vector<tree> variants;
  for (tree member = DECL_CHAIN(DECL_ORIGIN(function));
       member && TREE_CODE(member) == FUNCTION_DECL && !variant_of(member).empty();
       member = DECL_CHAIN(member))
    variants.push_back(member);
  return variants;
}

static void add_variant_symbols(tree function, function_names &names) {
  for (tree variant : variants_of(function)) {
    names.spellings.push_back(symbol_of(variant));
    if (variant_of(variant) == "comp ") {
      names.symbol = names.spellings.back();
      names.is_public = TREE_PUBLIC(variant);
    }
  }
}

// A thunk has no link to the source's own function, which is then defined in this file.
static std::map<unsigned, tree> find_functions_behind_thunks() {
  std::map<unsigned, tree> behind;
  cgraph_node *node;
  FOR_EACH_DEFINED_FUNCTION(node) {
    if (is_constructor_or_destructor(node->decl) && variant_of(node->decl).empty())
      for (tree variant : variants_of(node->decl))
        behind[DECL_UID(variant)] = node->decl;
  }
  return behind;
}

tree function_behind(tree function) {
  if (!is_forwarding_variant(function))
    return function;
  static const std::map<unsigned, tree> behind_thunks = find_functions_behind_thunks();
  auto found = behind_thunks.find(DECL_UID(function));
  if (found != behind_thunks.end())
    return found->second;
  for (tree variant : variants_of(function))
    if (variant_of(variant) == "comp ")
      return variant;
  return function;
}

tree aliased_by(tree function) {
  cgraph_node *node = cgraph_node::get(function);
  tree attribute = lookup_attribute("alias", DECL_ATTRIBUTES(function));
  if (!attribute || !node || node->ifunc_resolver || node->weakref)
    return NULL_TREE;
  const char *symbol = TREE_STRING_POINTER(TREE_VALUE(TREE_VALUE(attribute)));
  cgraph_node *target = cgraph_node::get_for_asmname(get_identifier(symbol));
  return target && !has_attribute(target->decl, "alias") ? target->decl : NULL_TREE;
}

const function_names &names_of(tree function) {
  static std::map<unsigned, function_names> known;
  function_names &names = known[DECL_UID(function)];
  if (!names.spellings.empty())
    return names;
  names.name = lang_GNU_Fortran() ? fortran_name(function) : qualified_name(function, true);
  names.symbol = symbol_of(function);
  names.is_public = TREE_PUBLIC(function);
  names.spellings.push_back(names.name);
  if (names.symbol != names.name)
    names.spellings.push_back(names.symbol);
  std::string alias =
      lang_GNU_Fortran() ? bare_fortran_name(function) : qualified_name(function, false);
  // C++ programs call libc's functions by this name too.
  if (lang_GNU_CXX() && names.symbol == names.name &&
      place_of(location_of(function)).in_system_header)
    alias = "std::" + names.name;
  if (alias != names.name)
    names.spellings.push_back(names.alias = alias);
  if (is_constructor_or_destructor(function))
    add_variant_symbols(function, names);
  return names;
}

static std::string remapped(const std::string &path) { return remap_debug_filename(path.c_str()); }

static source_file describe_file(const std::string &given) {
  fs::path absolute = fs::path(getpwd()) / given;
  std::error_code missing;
  fs::path real = fs::canonical(absolute, missing);
  source_file file;
  file.given = given;
  arena scratch = {};
  for (const char *spelling : spell_file(given.c_str(), getpwd(), &scratch).paths)
    file.spellings.push_back(spelling);
  arena_free(&scratch);
  if (!missing)
    file.spellings.push_back(real);

  // A name from #line need not be a file, and is then best left as it is.
  if (missing || remapped(given) != given)
    file.path = remapped(given);
  else if (remapped(real) == real.string() && remapped(absolute) != absolute.string())
    file.path = remapped(absolute);
  else
    file.path = remapped(real);
  file.path = fs::path(file.path).lexically_normal();
  return file;
}

source_place place_of(location_t location) {
  static std::map<std::string, source_file> known;
  expanded_location place = expand_location(location);
  std::string given = place.file ? place.file : "<unknown>";
  auto found = known.find(given);
  if (found == known.end())
    found = known.emplace(given, describe_file(given)).first;
  return {&found->second, place.line, place.sysp};
}

// C gives a function the place of its prototype, if that is in a system header. Changing that
// would change GCC's warnings, so the true place is kept on the result, as a precompiled header
// keeps that too. Definitions can nest.
static std::vector<location_t> open_definitions;

// After a syntax error there may be no function, and then there is no end either.
static void on_definition_start(void *declaration, void *) {
  tree function = static_cast<tree>(declaration);
  if (function && TREE_CODE(function) == FUNCTION_DECL)
    open_definitions.push_back(DECL_SOURCE_LOCATION(function));
}

static void on_definition_end(void *function, void *) {
  if (function && DECL_RESULT(static_cast<tree>(function)))
    DECL_SOURCE_LOCATION(DECL_RESULT(static_cast<tree>(function))) = open_definitions.back();
  open_definitions.pop_back();
}

void follow_definitions(const char *plugin_name) {
  if (!lang_GNU_C())
    return;
  register_callback(plugin_name, PLUGIN_START_PARSE_FUNCTION, on_definition_start, nullptr);
  register_callback(plugin_name, PLUGIN_FINISH_PARSE_FUNCTION, on_definition_end, nullptr);
}

location_t location_of(tree function) {
  bool defined_in_c = lang_GNU_C() && DECL_RESULT(function) && !DECL_ARTIFICIAL(function);
  return DECL_SOURCE_LOCATION(defined_in_c ? DECL_RESULT(function) : function);
}

// What one macro makes has one column, so each token's position in its expansion counts too.
unsigned spot_on_line(location_t location) {
  uint64_t spot = expand_location(location).column;
  location = get_pure_location(location);
  while (linemap_location_from_macro_expansion_p(line_table, location)) {
    const line_map *map = linemap_lookup(line_table, location);
    uint64_t token = location - MAP_START_LOCATION(map);
    spot = hash_bytes(spot, &token, sizeof token);
    location = get_pure_location(linemap_unwind_toward_expansion(line_table, location, &map));
  }
  return spot % INT_MAX;
}

bool is_in_main_file(location_t location) {
  const line_map_ordinary *map = nullptr;
  linemap_resolve_location(line_table, location, LRK_MACRO_EXPANSION_POINT, &map);
  return map && MAIN_FILE_P(map);
}
