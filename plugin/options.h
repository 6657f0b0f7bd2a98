// The plugin's arguments, from the command line and from config files.
#ifndef INSTR_PLUGIN_OPTIONS_H
#define INSTR_PLUGIN_OPTIONS_H

#include "gcc.h"
#include "shared.h"

// In rising order of strength.
enum class match { none, wildcard, exact };

class pattern_list {
public:
  void add(const pattern &pattern);
  bool empty() const { return exact.empty() && wildcards.empty(); }
  // The strongest match of any pattern with any of the names.
  match find(const std::vector<std::string> &names) const;

private:
  std::set<std::string> exact; // apart, since a generated config may list thousands
  std::vector<matcher *> wildcards;
};

struct return_option {
  return_spec spec;
  pattern_list name;
};

struct plugin_options {
  pattern_list include;
  pattern_list exclude;
  pattern_list include_file;
  pattern_list exclude_file;
  pattern_list gate; // the names in counter= too
  pattern_list gate_calls;
  pattern_list time;
  pattern_list memory;
  pattern_list loops;
  pattern_list context;
  std::vector<counter_spec> counters;
  std::vector<return_option> returns;
  bool fast_loops = false;
  bool explain = false;
};

extern plugin_options options;

// Fills in `options`. Each fault is a GCC error.
void read_options(const char *plugin_name);

// Where a KEY=VALUE was written.
struct option_source {
  std::string place;  // FILE:LINE, or empty on the command line
  std::string prefix; // what goes before a key there
  std::string folder; // what a relative config path starts from
  int depth;          // of config files
};

void read_option(const std::string &text, const option_source &source);
// Returns what is wrong with the file as a whole, or "".
std::string read_config_file(const std::string &path, const option_source &from);

#endif
