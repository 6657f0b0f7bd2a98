#include "options.h"

plugin_options options;

static arena option_memory;

void *pages_allocate(size_t size) { return xcalloc(1, size); }
void pages_free(void *pages, size_t) { free(pages); }

static std::string where(const option_source &source) {
  return source.place.empty() ? "instr" : source.place + ": instr";
}

// No shell reads a config file, but people quote there as they do in one.
static span unquote(span value) {
  bool quoted =
      span_length(value) >= 2 && strchr("'\"", value.begin[0]) && value.end[-1] == value.begin[0];
  return quoted ? span{value.begin + 1, value.end - 1} : value;
}

using value_reader = std::function<bool(span, const option_source &, parse_error *)>;

static value_reader each_item(const value_reader &add) {
  return [add](span list, const option_source &source, parse_error *fault) {
    bool any = false;
    for (span item; span_next_item(&list, &item); any = true)
      if (!add(unquote(item), source, fault))
        return false;
    return any || parse_fail(fault, list.end, "expected a value");
  };
}

static bool add_functions(pattern_list &list, span text, const option_source &source,
                          parse_error *error) {
  pattern parsed;
  if (!pattern_parse(&parsed, text, &option_memory, error))
    return false;
  const char *advice = pattern_advice(&parsed);
  if (const char *parameters = pattern_parameters(&parsed))
    return parse_fail(error, text.begin + (parameters - parsed.text), advice);
  // A note, since -Werror must not refuse what may be meant.
  if (advice)
    inform(UNKNOWN_LOCATION, "%s: %qs may match nothing: %s", where(source).c_str(), parsed.text,
           advice);
  list.add_with_words(parsed);
  return true;
}

static bool add_files(pattern_list &list, span text, const option_source &source,
                      parse_error *error) {
  std::string config_folder = std::filesystem::path(getpwd()) / source.folder;
  const char *folders[] = {getpwd(), source.folder.empty() ? nullptr : config_folder.c_str(),
                           nullptr};
  pattern parsed;
  if (!file_pattern_parse(&parsed, text, folders, &option_memory, error))
    return false;
  list.add_for_files(parsed);
  return true;
}

static value_reader functions_into(pattern_list &list) {
  return each_item([&list](auto &&...item) { return add_functions(list, item...); });
}

static value_reader files_into(pattern_list &list) {
  return each_item([&list](auto &&...item) { return add_files(list, item...); });
}

static bool add_counter(span text, const option_source &, parse_error *error) {
  counter_spec spec;
  if (!counter_spec_parse(&spec, text, &option_memory, error))
    return false;
  if (is_narrowed(&spec.scope))
    return parse_fail(error, text.begin, "only INSTR_COUNTER can name a key or a process");
  // As with GCC's own options, the last one wins.
  for (counter_spec &earlier : options.counters)
    if (strcmp(earlier.name.text, spec.name.text) == 0) {
      earlier = spec;
      return true;
    }
  options.counters.push_back(spec);
  gate_measure.patterns.add(spec.name);
  options.counter_names.track(spec.name);
  return true;
}

static bool add_return(span text, const option_source &, parse_error *error) {
  return_option option;
  if (!return_spec_parse(&option.spec, text, &option_memory, error))
    return false;
  option.name.add(option.spec.name);
  options.returns.push_back(option);
  return true;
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

static bool read_plan_option(span path, const option_source &source, parse_error *fault) {
  if (!span_length(path))
    return parse_fail(fault, path.end, "expected a file name");
  options.plan = std::filesystem::path(source.folder) / std::string(path.begin, path.end);
  return true;
}

static void print_help();

#define PATTERN_FORM "PATTERN, such as parse_line, 'parse_*' or 're:(get|set)_.*'"
#define FILE_PATTERN_FORM "PATTERN, such as util.c or '*/vendor/*'"

static const char *form_of(const measure &which) {
  return which.form() ? which.form() : PATTERN_FORM;
}

static value_reader reader_of(measure &which) {
  if (!which.form())
    return functions_into(which.patterns);
  return each_item([&which](span item, const option_source &, parse_error *fault) {
    return which.read(item, &option_memory, fault);
  });
}

struct option_key {
  const char *name;
  const char *form; // nullptr for a flag
  value_reader read;
  void (*set_flag)();
  const char *help;
};

static const std::vector<option_key> &all_keys() {
  static const std::vector<option_key> keys = {
#define LIST(key, form, reader, help) {key, form, reader, nullptr, help},
#define FLAG(key, action, help) {key, nullptr, nullptr, [] { action; }, help},
#define MEASURE(name, key, help) LIST(key, form_of(name##_measure), reader_of(name##_measure), help)
#include "keys.def"
  };
  return keys;
}

const std::vector<measure *> &all_measures() {
  static const std::vector<measure *> measures = {
#define MEASURE(name, ...) &name##_measure,
#define LIST(...)
#define FLAG(...)
#include "keys.def"
  };
  return measures;
}

// On stderr, because with -pipe the compiler's stdout goes to the assembler.
static void print_help() {
  fputs("instr counts the calls of every function defined outside system headers.\n"
        "Its arguments are -fplugin-arg-instr-KEY[=VALUE], each repeatable:\n\n",
        stderr);
  for (const option_key &key : all_keys())
    fprintf(stderr, "  %s%s%s\n      %s\n", key.name, key.form ? "=" : "", key.form ? key.form : "",
            key.help);
  fputs("\nA PATTERN or NAME is a glob over the whole symbol or short name (ns::Tree::insert),\n"
        "or re: and an extended regular expression. Commas separate a list; \\, is a comma.\n",
        stderr);
}

static const option_key *find_key(span name) {
  for (const option_key &key : all_keys())
    if (span_is_word(name, key.name))
      return &key;
  return nullptr;
}

static void report_unknown_key(span name, const option_source &source) {
  std::string names;
  for (const option_key &key : all_keys())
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
  if (key->set_flag || !key->read(value, source, &fault))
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
