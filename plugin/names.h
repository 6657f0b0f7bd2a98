// What a function and its source file are called.
#ifndef INSTR_PLUGIN_NAMES_H
#define INSTR_PLUGIN_NAMES_H

#include "gcc.h"

struct function_names {
  std::string name;                   // qualified, with no parameters or template arguments
  std::string alias;                  // another name that the source may use for it, or empty
  std::string symbol;                 // one for all the variants of a constructor or destructor
  std::vector<std::string> spellings; // all that a pattern is tried against
};

const function_names &names_of(tree function);

struct source_file {
  std::string path; // the same however it was reached, and after -ffile-prefix-map
  std::vector<std::string> spellings;
};

// Code from a macro is placed where the macro is used.
struct source_place {
  const source_file *file;
  int line;
  bool in_system_header;
};

source_place place_of(location_t location);
bool is_in_main_file(location_t location);

// GCC makes several functions from one constructor or destructor. This is true
// of those that only pass the call on to another.
bool is_forwarding_variant(tree function);

#endif
