/* The names, globs and `re:` expressions that choose functions and files. */
#ifndef INSTR_SPEC_PATTERN_H
#define INSTR_SPEC_PATTERN_H

#include "shared/base/arena.h"
#include "shared/base/record.h"

enum pattern_kind { PATTERN_EXACT, PATTERN_GLOB, PATTERN_REGEX };

/* One of the names or globs that a pattern stands for. */
struct alternative {
  const char *expression; /* for strcmp or fnmatch */
  bool is_glob;
  struct alternative *next;
};

/* Plain data, owned by the arena that it was parsed into. */
struct pattern {
  enum pattern_kind kind; /* exact if all the alternatives are */
  const char *text;       /* as typed, with `\,` turned into a comma */
  /* The text as a whole, and what `a|b`, `a;b` and `{a,b}` list. A regex has none. */
  struct alternative *alternatives;
  /* The words of `a b`. A file or a gate in source may have a space in its name, so the
     caller decides whether they count. */
  struct alternative *words;
};

bool pattern_parse(struct pattern *pattern, struct span text, struct arena *arena,
                   struct parse_error *error);

/* What to say when only a word of a pattern matches. */
#define PATTERN_SPACE_ADVICE "a space is part of the name here; write a list with commas"

/* Where a pattern gives a function's parameters, or NULL. */
const char *pattern_parameters(const struct pattern *pattern);
/* Why the pattern is unlikely to match the functions that were meant, or NULL. */
const char *pattern_advice(const struct pattern *pattern);
/* The same for one that has matched nothing, where a space is part of a name. */
static inline const char *advice_on_unmatched(const struct pattern *pattern) {
  return pattern->words ? PATTERN_SPACE_ADVICE : pattern_advice(pattern);
}

/* An empty name matches nothing. */
bool pattern_matches(const struct pattern *pattern, const char *name);
bool pattern_matches_word(const struct pattern *pattern, const char *name);
/* By the name, the symbol or the alias of a gate or a timer. */
bool pattern_matches_record(const struct pattern *pattern, const struct record *record);

#endif
