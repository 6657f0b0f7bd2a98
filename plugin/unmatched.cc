#include "unmatched.h"

#include "emit/unit.h"
#include "gcc/names.h"
#include "select.h"

void try_patterns_on_callee(pattern_list &patterns, tree callee, match weakest) {
  // Working out names is slow, so it waits until there is a pattern to try.
  if (patterns.has_unmatched())
    patterns.try_name(names_of(callee).name, names_of(callee).spellings, weakest);
}

void try_patterns_on(tree function) {
  if (is_generated(function))
    return;
  for (measure *each : all_measures())
    if (each->patterns.has_unmatched())
      try_patterns_on_callee(each->patterns, function, weakest_match(function));
  try_patterns_on_callee(options.exclude, function, match::wildcard);
  try_patterns_on_callee(options.counter_names, function, weakest_match(function));
  for (pattern_list *files : {&options.include_file, &options.exclude_file})
    if (files->has_unmatched()) {
      const source_file &file = *place_of(location_of(function)).file;
      files->try_name(file.path, file.spellings, match::wildcard);
    }
}

static std::string text_of(const tracked_pattern &pattern) {
  std::string text = pattern.parsed.text;
  std::replace(text.begin(), text.end(), '\n', ' ');
  return text;
}

static void add_near_names(const char *key, const tracked_pattern &pattern) {
  for (size_t i = 0; !pattern.has_matched && i < pattern.near.count; i++)
    add_near_name_record(key, text_of(pattern), pattern.near.best[i]);
}

// The whole list is the same in most files, so the linker keeps one copy of it.
static void add_records(const char *key, const pattern_list &patterns) {
  std::string all;
  std::string matched;
  for (const tracked_pattern &each : patterns.all_tracked()) {
    if (each.word_count)
      continue;
    all += text_of(each) + "\n";
    if (each.has_matched)
      matched += text_of(each) + "\n";
    add_near_names(key, each);
  }
  if (all != matched)
    add_patterns_record(key, all, false);
  if (!matched.empty())
    add_patterns_record(key, matched, true);
}

void add_pattern_records() {
#define MEASURE(name, key, help) add_records(key, name##_measure.patterns);
#define LIST(...)
#define FLAG(...)
#include "keys.def"
  add_records("exclude", options.exclude);
  add_records("include-file", options.include_file);
  add_records("exclude-file", options.exclude_file);
  add_records("gate-calls", options.gate_calls);
  // A counter may name a gate in the source too, so only the runtime can tell that it has none.
  for (const tracked_pattern &each : options.counter_names.all_tracked())
    add_near_names("counter", each);
}
