/* The names, globs and `re:` expressions that choose functions and files. */
#ifndef INSTR_COMMON_PATTERN_H
#define INSTR_COMMON_PATTERN_H

#include "common/arena.h"
#include "common/span.h"

#include <regex.h>

enum pattern_kind { PATTERN_EXACT, PATTERN_GLOB, PATTERN_REGEX };

/* Plain data, owned by the arena that it was parsed into. */
struct pattern {
  enum pattern_kind kind;
  const char *text;       /* as typed, with `\,` turned into a comma */
  const char *expression; /* for strcmp, fnmatch or regcomp */
};

/* For a regex, this and the matcher calls use malloc. */
bool pattern_parse(struct pattern *pattern, struct span text, struct arena *arena,
                   struct parse_error *error);

/* A pattern made ready for use. */
struct matcher {
  struct pattern pattern;
  bool compiled;
  regex_t regex;
};

void matcher_open(struct matcher *matcher, const struct pattern *pattern);
/* An empty name matches nothing. */
bool matcher_matches(const struct matcher *matcher, const char *name);
void matcher_close(struct matcher *matcher);

#endif
