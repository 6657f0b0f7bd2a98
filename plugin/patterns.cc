#include "patterns.h"

void pattern_list::add_alternatives(const alternative *list) {
  for (; list; list = list->next)
    if (list->is_glob)
      wildcards.push_back({PATTERN_GLOB, list->expression,
                           new alternative{list->expression, true, nullptr}, nullptr});
    else
      exact.insert(list->expression);
}

void pattern_list::add(const pattern &pattern) {
  add_alternatives(pattern.alternatives);
  if (pattern.kind == PATTERN_REGEX)
    wildcards.push_back(pattern);
}

void pattern_list::add_with_words(const pattern &pattern) {
  add(pattern);
  add_alternatives(pattern.words);
}

void pattern_list::add_for_files(const pattern &pattern) {
  add(pattern);
  if (pattern.words)
    spaced.push_back(pattern);
}

void pattern_list::note_spaces(const std::vector<std::string> &names) const {
  for (const std::string &name : names)
    for (auto each = spaced.begin(); each != spaced.end(); ++each)
      if (pattern_matches_word(&*each, name.c_str())) {
        inform(UNKNOWN_LOCATION, "instr: %qs does not match %qs: %s", each->text, name.c_str(),
               PATTERN_SPACE_ADVICE);
        spaced.erase(each);
        break;
      }
}

match pattern_list::find(const std::vector<std::string> &names) const {
  for (const std::string &name : names)
    if (exact.count(name))
      return match::exact;
  for (const pattern &wildcard : wildcards)
    for (const std::string &name : names)
      if (pattern_matches(&wildcard, name.c_str()))
        return match::wildcard;
  note_spaces(names);
  return match::none;
}
