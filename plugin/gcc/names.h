// What a function and its source file are called.
#ifndef INSTR_PLUGIN_GCC_NAMES_H
#define INSTR_PLUGIN_GCC_NAMES_H

#include "gcc/gcc.h"

struct function_names {
  std::string name;                   // qualified, with no parameters or template arguments
  std::string alias;                  // another name that the source may use for it, or empty
  std::string symbol;                 // one for all the variants of a constructor or destructor
  std::vector<std::string> spellings; // all that a pattern is tried against
  bool is_public;                     // other files can name `symbol`
};

const function_names &names_of(tree function);
// The same `name`, also for a clone, and with no symbol made.
std::string name_in_source(tree function);

struct source_file {
  std::string given; // as GCC has it
  std::string path;  // the same however it was reached, and after -ffile-prefix-map
  std::vector<std::string> spellings;
};

// Code from a macro is placed where the macro is used.
struct source_place {
  const source_file *file;
  int line;
  bool in_system_header;
};

source_place place_of(location_t location);
// Tells apart the tokens of one line, and is the same in every file that includes it.
unsigned spot_on_line(location_t location);
bool is_in_main_file(location_t location);

// Of the function's definition, if this file has one. Use it in place of DECL_SOURCE_LOCATION.
location_t location_of(tree function);
void follow_definitions(const char *plugin_name);

// GCC makes several functions from one constructor or destructor. This is true
// of those that only pass the call on to another.
bool is_forwarding_variant(tree function);
// The function whose body runs when this one is called: itself, unless it is such a variant.
tree function_behind(tree function);

// The function that an `alias` attribute makes this another name of, or NULL_TREE.
tree aliased_by(tree function);

#endif
