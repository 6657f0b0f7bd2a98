// The patterns of one key.
#ifndef INSTR_PLUGIN_PATTERNS_H
#define INSTR_PLUGIN_PATTERNS_H

#include "gcc/gcc.h"
#include "shared.h"

// In rising order of strength.
enum class match { none, wildcard, exact };

class pattern_list {
public:
  void add(const pattern &pattern);
  // No function has a space in its name, so there `a b` is a list.
  void add_with_words(const pattern &pattern);
  // A file may have one, so there it gets a note if it would have matched as a list.
  void add_for_files(const pattern &pattern);
  bool empty() const { return exact.empty() && wildcards.empty(); }
  // The strongest match of any pattern with any of the names.
  match find(const std::vector<std::string> &names) const;

private:
  void add_alternatives(const alternative *list);
  void note_spaces(const std::vector<std::string> &names) const;

  std::set<std::string> exact; // apart, since a generated config may list thousands
  std::vector<pattern> wildcards;
  mutable std::vector<pattern> spaced; // those that have not had their note
};

#endif
