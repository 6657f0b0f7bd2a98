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
  size_t whole = tracked.size();
  track(pattern);
  for (const alternative *word = pattern.words; word; word = word->next) {
    track({word->is_glob ? PATTERN_GLOB : PATTERN_EXACT, word->expression,
           new alternative{word->expression, word->is_glob, nullptr}, nullptr});
    tracked[whole].word_count++;
  }
}

void pattern_list::add_for_files(const pattern &pattern) {
  add(pattern);
  track(pattern);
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

match pattern_list::find_lasting(const std::vector<std::string> &spellings) const {
  if (wildcards.empty())
    return find(spellings);
  auto [answer, is_new] = answers.try_emplace(&spellings);
  if (is_new)
    answer->second = find(spellings);
  else if (answer->second == match::none)
    note_spaces(spellings);
  return answer->second;
}

void pattern_list::track(const pattern &pattern) {
  bool has_wildcard = pattern.kind == PATTERN_REGEX;
  for (const alternative *each = pattern.alternatives; each; each = each->next) {
    has_wildcard |= each->is_glob;
    if (!each->is_glob)
      tracked_by_name.emplace(each->expression, tracked.size());
  }
  if (has_wildcard)
    tracked_wildcards.push_back(tracked.size());
  tracked.push_back({pattern});
  unmatched_count++;
}

void pattern_list::set_matched(size_t index) {
  for (size_t i = index; i <= index + tracked[index].word_count; i++) {
    unmatched_count -= !tracked[i].has_matched;
    tracked[i].has_matched = true;
  }
}

void pattern_list::try_name(const std::string &name, const std::vector<std::string> &spellings,
                            match weakest) {
  if (!tried.insert(&spellings).second)
    return;
  for (const std::string &spelling : spellings) {
    for (auto [each, end] = tracked_by_name.equal_range(spelling); each != end; ++each)
      set_matched(each->second);
    for (size_t index : tracked_wildcards)
      if (weakest != match::exact && !tracked[index].has_matched &&
          pattern_matches(&tracked[index].parsed, spelling.c_str()))
        set_matched(index);
  }
  // Nobody types a longer list, and each pattern here costs time for every function.
  const size_t most_with_near_names = 32;
  // The user more likely meant a function of their own than one of a system header.
  unsigned penalty = weakest == match::exact ? IN_SYSTEM_HEADER : 0;
  for (size_t i = 0; i < std::min(tracked.size(), most_with_near_names); i++)
    if (!tracked[i].has_matched)
      near_names_add(&tracked[i].near, name.c_str(),
                     name_distance(&tracked[i].parsed, name.c_str()) + penalty);
}
