// What the files of key=NAME:EXPR share.
#ifndef INSTR_PLUGIN_MEASURES_KEY_H
#define INSTR_PLUGIN_MEASURES_KEY_H

#include "gcc/builder.h"
#include "shared.h"

struct key_step {
  bool through_pointer;
  std::string name;
};

struct key_expression {
  std::string text;
  std::vector<key_step> steps; // the first is the variable
};

// Where an expression's value is in one function.
struct key_path {
  std::string text;
  std::vector<tree> parts; // the variable, then fields, with NULL_TREE where a pointer is followed
  tree length;             // for a string_view, a field beside the last; otherwise NULL_TREE
  tree value_type;         // of the expression as it was written
};

// One for a parameter, or one for each local variable of that name. With none, `problem` says why.
struct key_paths {
  std::vector<key_path> found;
  std::string problem;
};

// key_path.cc
bool parse_key_expression(key_expression &expression, span text, parse_error *fault);
key_paths resolve_key(const key_expression &expression, tree function);
bool is_text_array(tree type);

// key_value.cc. Adds code that reads the value, and returns the call that would push it.
gcall *read_key(builder &code, const key_path &path);

// key_writes.cc. Only a statement that sets the variable itself can give it its first value.
enum class key_write { none, may_change, sets };
key_write write_of(gimple *statement, const key_path &path);

// key_locals.cc. Gives the current function contexts that follow these local variables.
void follow_local_keys(const std::vector<key_path> &paths);

#endif
