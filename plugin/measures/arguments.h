// The arguments of a gated call: which can be shown, and which can stand for its result.
#ifndef INSTR_PLUGIN_MEASURES_ARGUMENTS_H
#define INSTR_PLUGIN_MEASURES_ARGUMENTS_H

#include "gcc/builder.h"
#include "shared.h"

struct argument {
  std::string name;
  tree value;
  abi_value_kind kind;
  bool fits; // the result's type
};

using argument_list = std::vector<argument>;

argument_list arguments_of(gcall *call);
// Only a definition has values for them.
argument_list parameters_of(tree function);

// As struct abi_gate spells them.
std::string describe_arguments(tree function, const argument_list &arguments);

abi_value_kind value_kind_of(tree type);
// Reads a value of any kind but ABI_VALUE_HIDDEN into 64 bits.
tree add_bits_of(builder &code, tree value);
// Stores a value in `target`, whose type it fits.
void add_conversion(builder &code, tree target, tree value);

#endif
