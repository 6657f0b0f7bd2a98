#include "blame/plan.h"

#include "gcc/names.h"
#include "gcc/pipeline.h"
#include "shared.h"

static struct {
  bool refuses[2];
  std::set<std::string> exceptions;
  std::string shown;
  std::string baseline = "O0";
  uint64_t seed; // 0 unless the choices are random
  bool traces;
  FILE *log;
} plan;

static bool read_plan_line(const std::string &line) {
  size_t space = std::min(line.find(' '), line.size());
  std::string verb = line.substr(0, space);
  std::string rest = line.substr(std::min(space + 1, line.size()));
  if (verb == "refuse" && (rest == "functions" || rest == "passes"))
    plan.refuses[rest == "passes" ? DECIDES_PASS : DECIDES_FUNCTION] = true;
  else if (verb == "except")
    plan.exceptions.insert(rest);
  else if (verb == "show")
    plan.shown = rest;
  else if (verb == "baseline" && !rest.empty())
    plan.baseline = rest;
  else if (verb == "random")
    plan.seed = hash_bytes(0, rest.data(), rest.size()) | 1;
  else if (line == "trace")
    plan.traces = true;
  else
    return line.empty();
  return true;
}

void read_plan(const std::string &path) {
  FILE *file = fopen(path.c_str(), "re");
  if (!file)
    fatal_error(UNKNOWN_LOCATION, "instr: cannot read the plan %qs: %m", path.c_str());
  char *line = nullptr;
  size_t capacity = 0;
  for (int number = 1; getline(&line, &capacity, file) > 0; number++)
    if (!read_plan_line({line, strcspn(line, "\n")}))
      fatal_error(UNKNOWN_LOCATION,
                  "%s:%d: instr: a plan has only %<refuse functions%>, %<refuse passes%>, "
                  "%<except KEY%>, %<baseline OPTIONS%>, %<show KEY%>, %<random SEED%> and "
                  "%<trace%>",
                  path.c_str(), number);
  free(line);
  fclose(file);
  std::string log = path + ".log";
  // One link runs lto1 several times, and they add to what the compile has logged.
  if (!(plan.log = fopen(log.c_str(), is_lto_link() ? "ae" : "we")))
    fatal_error(UNKNOWN_LOCATION, "instr: cannot write %qs: %m", log.c_str());
}

// The seed also sets how many eighths of the passes run. One function in eight is left at -O0.
static bool chance_allows(decision_kind kind, const std::string &key) {
  uint64_t eighths = kind == DECIDES_PASS ? 1 + (plan.seed >> 8) % 7 : 7;
  return hash_bytes(plan.seed, key.data(), key.size()) % 8 < eighths;
}

bool plan_allows(decision_kind kind, const std::string &key) {
  bool usual = !plan.refuses[kind] && (!plan.seed || chance_allows(kind, key));
  return usual != plan_excepts(key);
}

bool plan_excepts(const std::string &key) { return plan.exceptions.count(key); }

bool plan_shows(const std::string &key) { return key == plan.shown; }

bool plan_refuses(decision_kind kind) { return plan.refuses[kind]; }

const std::string &plan_baseline() { return plan.baseline; }

bool plan_traces() { return plan.traces; }

void log_fields(const std::vector<std::string> &fields) {
  std::string line;
  for (const std::string &field : fields) {
    for (char c : field)
      line += c == '\t' || c == '\n' ? ' ' : c;
    line += '\t';
  }
  line.back() = '\n';
  if (fputs(line.c_str(), plan.log) == EOF || fflush(plan.log) != 0)
    fatal_error(UNKNOWN_LOCATION, "instr: cannot write the log of the plan: %m");
}

// By the time of an LTO link, GCC has dropped what the source's own names are made from.
std::string name_for_log(tree function) {
  return is_lto_link() ? symbol_before_cloning(function) : name_in_source(function);
}

static void describe(std::vector<std::string> &fields, tree function) {
  expanded_location place = expand_location(DECL_SOURCE_LOCATION(function));
  const struct function *body = DECL_STRUCT_FUNCTION(function);
  fields.insert(fields.end(), {name_for_log(function), place.file ? place.file : "",
                               std::to_string(place.line), symbol_before_cloning(function),
                               std::to_string(body ? LOCATION_LINE(body->function_end_locus) : 0)});
}

void log_decision(const std::string &key, const char *pass, tree function, tree callee) {
  static std::set<std::pair<std::string, std::string>> logged;
  if (!logged.emplace(key, symbol_before_cloning(function)).second)
    return;
  std::vector<std::string> fields = {"decision", key, pass};
  describe(fields, function);
  if (callee)
    describe(fields, callee);
  log_fields(fields);
}
