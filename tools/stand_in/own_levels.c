/* A source may set its own level of optimisation. The good build adds its level behind what the
   source asks for, since the last one wins:

     #pragma GCC optimize("O3", "wrapv")       #pragma GCC optimize("O3", "wrapv")
                                               #pragma GCC optimize("O0,no-fast-math")
     __attribute__((optimize(3)))              __attribute__((optimize(3, "O0,no-fast-math")))

   Deleting them would also delete options that make GCC more careful, as "wrapv" does. */
#include "stand_in.h"

#include "base/cli.h"

#include <ctype.h>
#include <string.h>

#define PRAGMA "#pragma GCC optimize"

bool may_set_own_level(struct span source) {
  const size_t length = strlen("optimize");
  for (const char *at = source.begin;
       at && (at = memmem(at, (size_t)(source.end - at), "optimize", length)); at += length) {
    const char *next = at + length + strspn(at + length, "_ \t");
    if (*next == '(' || *next == '"' || *next == '\\' ||
        (at - source.begin >= 4 && has_prefix(at - 4, "GCC ")))
      return true;
  }
  return false;
}

/* A word, a number, a literal, a whole directive or else one character. */
static struct span next_token(const char *at, bool starts_line) {
  const char *end = at + 1;
  if (*at == '#' && starts_line) {
    end = at + strcspn(at, "\n");
  } else if (*at == '"' || *at == '\'') {
    for (; *end && *end != *at && *end != '\n'; end++)
      end += end[0] == '\\' && end[1];
    end += *end == *at;
  } else if (isalnum((unsigned char)*at) || *at == '_') {
    while (isalnum((unsigned char)*end) || *end == '_' || (*end == '\'' && is_digit(*at)))
      end++;
  }
  return (struct span){at, end};
}

const char *with_level_overridden(const char *source, const char *level) {
  struct text text;
  FILE *out = text_open(&text);
  const char *options = format_text("\"%s,no-fast-math\"", level);
  bool is_changed = false;
  /* How many parentheses are open: now, outside the list of attributes, and outside the arguments
     of `optimize`. */
  int depth = 0;
  int list_depth = -1;
  int arguments_depth = -1;
  for (struct span token = {source, source}; *token.end;) {
    token = next_token(token.end, token.end == source || token.end[-1] == '\n');
    bool is_optimize = span_is(token, "optimize") || span_is(token, "__optimize__");
    if (span_is(token, "__attribute__") || span_is(token, "__attribute"))
      list_depth = depth;
    else if (is_optimize && ((list_depth >= 0 && depth == list_depth + 2) ||
                             (token.begin - source >= 5 && has_prefix(token.begin - 5, "gnu::"))))
      arguments_depth = depth;
    depth += span_is(token, "(") - span_is(token, ")");
    if (span_is(token, ")") && depth == arguments_depth) {
      fprintf(out, ", %s", options);
      arguments_depth = -1;
      is_changed = true;
    }
    if (span_is(token, ")") && depth == list_depth)
      list_depth = -1;
    fwrite(token.begin, 1, span_length(token), out);
    if (has_prefix(token.begin, PRAGMA)) {
      fprintf(out, "\n" PRAGMA "(%s)", options);
      is_changed = true;
    }
  }
  const char *result = text_close(&text);
  return is_changed ? result : NULL;
}
