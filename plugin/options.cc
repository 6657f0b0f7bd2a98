#include "options.h"

plugin_options options;

static arena option_memory;

void *pages_allocate(size_t size) { return xcalloc(1, size); }
void pages_free(void *pages, size_t) { free(pages); }

void pattern_list::add(const pattern &pattern) {
  if (pattern.kind == PATTERN_EXACT) {
    exact.insert(pattern.expression);
    return;
  }
  wildcards.push_back(new matcher);
  matcher_open(wildcards.back(), &pattern);
}

match pattern_list::find(const std::vector<std::string> &names) const {
  for (const std::string &name : names)
    if (exact.count(name))
      return match::exact;
  for (const matcher *wildcard : wildcards)
    for (const std::string &name : names)
      if (matcher_matches(wildcard, name.c_str()))
        return match::wildcard;
  return match::none;
}

template <pattern_list plugin_options::*list>
static bool add_pattern(span text, parse_error *error) {
  pattern parsed;
  if (!pattern_parse(&parsed, text, &option_memory, error))
    return false;
  bool names_files = list == &plugin_options::include_file || list == &plugin_options::exclude_file;
  if (names_files && parsed.kind != PATTERN_REGEX && text.end[-1] == '/')
    pattern_parse(&parsed, span_of_string(std::string(text.begin, text.end) + "*"), &option_memory,
                  error);
  const char *parameters = strchr(parsed.text, '(');
  if (!names_files && parsed.kind != PATTERN_REGEX && parameters &&
      !strstr(parsed.text, "operator()"))
    return parse_fail(error, text.begin + (parameters - parsed.text),
                      "a name has no parameters; to pick one overload, give its symbol");
  (options.*list).add(parsed);
  return true;
}

static bool add_counter(span text, parse_error *error) {
  counter_spec spec;
  if (!counter_spec_parse(&spec, text, &option_memory, error))
    return false;
  // As with GCC's own options, the last one wins.
  for (counter_spec &earlier : options.counters)
    if (strcmp(earlier.name.text, spec.name.text) == 0) {
      earlier = spec;
      return true;
    }
  options.counters.push_back(spec);
  options.gate.add(spec.name);
  return true;
}

static bool add_return(span text, parse_error *error) {
  return_option option;
  if (!return_spec_parse(&option.spec, text, &option_memory, error))
    return false;
  option.name.add(option.spec.name);
  options.returns.push_back(option);
  return true;
}

static void print_help();

#define PATTERN_FORM "PATTERN, such as parse_line, 'parse_*' or 're:(get|set)_.*'"
#define FILE_PATTERN_FORM "PATTERN, such as util.c or '*/vendor/*'"

// A key takes a list of items, or is a flag, or is `config`.
struct option_key {
  const char *name;
  const char *form;
  bool (*add_item)(span, parse_error *);
  void (*set_flag)();
  const char *help;
};

static const option_key keys[] = {
    {"include", PATTERN_FORM, add_pattern<&plugin_options::include>, nullptr,
     "count only these functions"},
    {"exclude", PATTERN_FORM, add_pattern<&plugin_options::exclude>, nullptr,
     "leave these functions out of every measure and gate"},
    {"include-file", FILE_PATTERN_FORM, add_pattern<&plugin_options::include_file>, nullptr,
     "count only the functions in these files, which may be system headers"},
    {"exclude-file", FILE_PATTERN_FORM, add_pattern<&plugin_options::exclude_file>, nullptr,
     "leave these files out of every measure and gate"},
    {"counter", COUNTER_SPEC_FORM, add_counter, nullptr,
     "gate these functions: skip SKIP calls, run COUNT, then skip the rest"},
    {"gate", PATTERN_FORM, add_pattern<&plugin_options::gate>, nullptr,
     "put in gates that stay open until INSTR_COUNTER names them"},
    {"gate-calls", PATTERN_FORM, add_pattern<&plugin_options::gate_calls>, nullptr,
     "gate the calls to these functions, for code that is not compiled here"},
    {"return", RETURN_SPEC_FORM, add_return, nullptr,
     "what a skipped call returns, and the errno that it sets"},
    {"time", PATTERN_FORM, add_pattern<&plugin_options::time>, nullptr,
     "measure accumulated and flat time in these functions"},
    {"memory", PATTERN_FORM, add_pattern<&plugin_options::memory>, nullptr,
     "measure the bytes allocated in these functions, accumulated and flat"},
    {"loops", PATTERN_FORM, add_pattern<&plugin_options::loops>, nullptr,
     "count the trips of the loops in these functions"},
    {"context", PATTERN_FORM, add_pattern<&plugin_options::context>, nullptr,
     "push the statev context function=NAME while these functions run"},
    {"fast-loops", nullptr, nullptr, [] { options.fast_loops = true; },
     "let counted loops vectorise; a kill may lose the counts of the running loop"},
    {"config", "FILE, such as instr.conf", nullptr, nullptr,
     "read KEY=VALUE lines from a file; # starts a comment"},
    {"explain", nullptr, nullptr, [] { options.explain = true; },
     "say what each function got, or why it got nothing"},
    {"help", nullptr, nullptr, print_help, "list these keys"},
};

// On stderr, because with -pipe the compiler's stdout goes to the assembler.
static void print_help() {
  fputs("instr counts the calls of every function defined outside system headers.\n"
        "Its arguments are -fplugin-arg-instr-KEY[=VALUE], each repeatable:\n\n",
        stderr);
  for (const option_key &key : keys)
    fprintf(stderr, "  %s%s%s\n      %s\n", key.name, key.form ? "=" : "", key.form ? key.form : "",
            key.help);
  fputs("\nA PATTERN or NAME is a glob over the whole symbol or short name (ns::Tree::insert),\n"
        "or re: and an extended regular expression. Commas separate a list; \\, is a comma.\n",
        stderr);
}

static const option_key *find_key(span name) {
  for (const option_key &key : keys)
    if (span_is_word(name, key.name))
      return &key;
  return nullptr;
}

static std::string where(const option_source &source) {
  return source.place.empty() ? "instr" : source.place + ": instr";
}

static void report_unknown_key(span name, const option_source &source) {
  std::string names;
  for (const option_key &key : keys)
    names += (names.empty() ? "" : ", ") + std::string(key.name);
  error("%s: unknown key %qs", where(source).c_str(), std::string(name.begin, name.end).c_str());
  inform(UNKNOWN_LOCATION, "write %sKEY=VALUE, where the keys are %s", source.prefix.c_str(),
         names.c_str());
}

static void report_bad_value(const option_key &key, span text, const parse_error &fault,
                             const option_source &source) {
  char buffer[1024];
  sink caret = sink_into(buffer, sizeof buffer);
  sink_text(&caret, "\n");
  sink_caret(&caret, text, fault.at);
  caret.used--; // GCC ends the last line itself
  error("%s: bad argument %qs: %s%s", where(source).c_str(),
        std::string(text.begin, text.end).c_str(), fault.message, sink_string(&caret));
  inform(UNKNOWN_LOCATION, "write %s%s%s%s", source.prefix.c_str(), key.name, key.form ? "=" : "",
         key.form ? key.form : "");
}

// No shell reads a config file, but people quote there as they do in one.
static span unquote(span value) {
  bool quoted =
      span_length(value) >= 2 && strchr("'\"", value.begin[0]) && value.end[-1] == value.begin[0];
  return quoted ? span{value.begin + 1, value.end - 1} : value;
}

static bool read_items(const option_key &key, span list, parse_error *fault) {
  bool any = false;
  for (span item; span_next_item(&list, &item); any = true)
    if (!key.add_item(unquote(item), fault))
      return false;
  return any || parse_fail(fault, list.end, "expected a value");
}

static bool read_config_option(span path, const option_source &source, parse_error *fault) {
  if (!span_length(path))
    return parse_fail(fault, path.end, "expected a file name");
  std::string name(path.begin, path.end);
  std::string problem = read_config_file(name, source);
  if (!problem.empty())
    error("%s: cannot read config file %qs: %s", where(source).c_str(), name.c_str(),
          problem.c_str());
  return true;
}

void read_option(const std::string &text, const option_source &source) {
  span whole = span_of_string(text);
  size_t equals = std::min(text.find('='), text.size());
  span name = span_trim({whole.begin, whole.begin + equals});
  span value = span_trim({whole.begin + std::min(equals + 1, text.size()), whole.end});
  const option_key *key = find_key(name);
  if (!key) {
    report_unknown_key(name, source);
    return;
  }
  if (key->set_flag && equals == text.size()) {
    key->set_flag();
    return;
  }
  // Quotes around a whole list, as opposed to around each item.
  if (span_length(value) > 2 && !memchr(value.begin + 1, value.begin[0], span_length(value) - 2))
    value = unquote(value);
  parse_error fault = {"this key takes no value", whole.begin + equals};
  if (key->set_flag || !(key->add_item ? read_items(*key, value, &fault)
                                       : read_config_option(value, source, &fault)))
    report_bad_value(*key, whole, fault, source);
}

// GCC's own parse drops a character for each `=` in a value, so read the originals.
void read_options(const char *plugin_name) {
  std::string start = std::string(plugin_name) + "-";
  option_source command_line = {"", "-fplugin-arg-" + start, "", 0};
  for (unsigned i = 0; i < save_decoded_options_count; i++) {
    const cl_decoded_option &option = save_decoded_options[i];
    if (option.opt_index == OPT_fplugin_arg_ && starts_with(option.arg, start))
      read_option(option.arg + start.size(), command_line);
  }
}
