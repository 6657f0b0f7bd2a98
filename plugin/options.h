// The plugin's arguments, from the command line and from config files.
#ifndef INSTR_PLUGIN_OPTIONS_H
#define INSTR_PLUGIN_OPTIONS_H

#include "measures/measure.h"

struct return_option {
  return_spec spec;
  pattern_list name;
};

struct plugin_options {
  pattern_list exclude;
  pattern_list include_file;
  pattern_list exclude_file;
  pattern_list gate_calls;
  std::vector<counter_spec> counters;
  pattern_list counter_names;
  std::vector<return_option> returns;
  bool fast_loops = false;
  bool executable = false;
  bool explain = false;
  bool passes = false;
  std::string plan;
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
