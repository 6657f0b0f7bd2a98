// The patterns of one key.
#ifndef INSTR_PLUGIN_PATTERNS_H
#define INSTR_PLUGIN_PATTERNS_H

#include "gcc/gcc.h"
#include "shared.h"

// In rising order of strength.
enum class match { none, wildcard, exact };

// A pattern as the user wrote it, and what has come of it in this file.
struct tracked_pattern {
  pattern parsed;
  // Of `a b`. Each word is tracked after it, since in a list one name may be wrong.
  size_t word_count = 0;
  bool has_matched = false;
  near_names near = {};
};

class pattern_list {
public:
  void add(const pattern &pattern);
  // No function has a space in its name, so there `a b` is a list.
  void add_with_words(const pattern &pattern);
  // A file may have one, so there it gets a note if it would have matched as a list.
  void add_for_files(const pattern &pattern);
  // Has try_name follow what becomes of it. The two above do that by themselves.
  void track(const pattern &pattern);
  bool empty() const { return exact.empty() && wildcards.empty(); }
  // The strongest match of any pattern with any of the names.
  match find(const std::vector<std::string> &names) const;
  // The same for the spellings of a function or a file, which must last. It keeps the answer, since
  // a file is asked about for each of its functions, and a function several times.
  match find_lasting(const std::vector<std::string> &spellings) const;

  // Notes which patterns choose a function or a file, and offers it to the others under `name`,
  // which must last. A match weaker than `weakest` chooses nothing.
  void try_name(const std::string &name, const std::vector<std::string> &spellings, match weakest);
  bool has_unmatched() const { return unmatched_count; }
  const std::vector<tracked_pattern> &all_tracked() const { return tracked; }

private:
  void set_matched(size_t index);
  void add_alternatives(const alternative *list);
  void note_spaces(const std::vector<std::string> &names) const;

  std::set<std::string> exact; // apart, since a generated config may list thousands
  std::vector<pattern> wildcards;
  mutable std::vector<pattern> spaced; // those that have not had their note
  mutable std::map<const std::vector<std::string> *, match> answers;

  std::vector<tracked_pattern> tracked;
  std::multimap<std::string, size_t> tracked_by_name;
  std::vector<size_t> tracked_wildcards;
  size_t unmatched_count = 0;
  std::set<const std::vector<std::string> *> tried;
};

#endif
