#include "common/pattern.h"

#include "common/c_locale.h"

#include <fnmatch.h>
#include <string.h>

static const char regex_prefix[] = "re:";

static bool starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

static char *unescape_commas(struct span text, struct arena *arena) {
  char *copy = arena_allocate(arena, span_length(text) + 1);
  char *out = copy;
  for (const char *in = text.begin; copy && in < text.end; in++) {
    if (*in == '\\' && in + 1 < text.end && *++in != ',')
      *out++ = '\\';
    *out++ = *in;
  }
  return copy;
}

/* The length of the operator name at `at`, if it holds glob characters. */
static size_t operator_length(const char *text, const char *at) {
  static const char names[][sizeof "operator delete[]"] = {"operator*", "operator->*", "operator[]",
                                                           "operator new[]", "operator delete[]"};
  if (at == text || at[-1] == ':')
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
      if (starts_with(at, names[i]))
        return strlen(names[i]);
  return 0;
}

static bool bracket_is_closed(const char *bracket) {
  const char *first = bracket + 1 + (bracket[1] == '!' || bracket[1] == '^');
  return *first && strchr(first + 1, ']');
}

static bool parse_glob(struct pattern *pattern, struct span typed, struct arena *arena,
                       struct parse_error *error) {
  const char *text = pattern->text;
  char *glob = arena_allocate(arena, 2 * strlen(text) + 1);
  char *exact = arena_allocate(arena, strlen(text) + 1);
  if (!glob || !exact)
    return parse_fail(error, typed.begin, "out of memory");
  char *glob_end = glob;
  char *exact_end = exact;
  bool wild = false;
  const char *literal_until = text;
  for (const char *in = text; *in; in++) {
    if (in >= literal_until)
      literal_until = in + operator_length(text, in);
    if (in < literal_until) {
      *glob_end++ = '\\';
    } else if (*in == '\\') {
      *glob_end++ = *in++;
      if (!*in)
        return parse_fail(error, typed.end - 1, "nothing follows the backslash");
    } else if (*in == '[' && !bracket_is_closed(in)) {
      return parse_fail(error, typed.begin + (in - text), "the [ has no ]");
    } else if (strchr("*?[", *in)) {
      wild = true;
    }
    *glob_end++ = *exact_end++ = *in;
  }
  pattern->kind = wild ? PATTERN_GLOB : PATTERN_EXACT;
  pattern->expression = wild ? glob : exact;
  return true;
}

static int compile(regex_t *regex, const char *expression) {
  locale_t previous = use_c_locale();
  int status = regcomp(regex, expression, REG_EXTENDED);
  uselocale(previous);
  return status;
}

static const char *regex_problem(int status) {
  switch (status) {
  case REG_EBRACK:
    return "the regular expression has a [ with no ]";
  case REG_EPAREN:
    return "the regular expression has a ( with no )";
  case REG_EBRACE:
  case REG_BADBR:
    return "the regular expression has a bad {} (write a comma as \\,)";
  case REG_BADRPT:
    return "the regular expression has a *, + or ? with nothing before it";
  default:
    return "the regular expression is not valid";
  }
}

static bool parse_regex(struct pattern *pattern, struct span typed, struct parse_error *error) {
  const char *at = typed.begin + strlen(regex_prefix);
  pattern->kind = PATTERN_REGEX;
  pattern->expression = pattern->text + strlen(regex_prefix);
  if (!*pattern->expression)
    return parse_fail(error, at, "expected a regular expression");
  regex_t regex;
  int status = compile(&regex, pattern->expression);
  if (status != 0)
    return parse_fail(error, at, regex_problem(status));
  regfree(&regex);
  return true;
}

bool pattern_parse(struct pattern *pattern, struct span text, struct arena *arena,
                   struct parse_error *error) {
  text = span_trim(text);
  if (!span_length(text))
    return parse_fail(error, text.begin, "expected a name");
  pattern->text = unescape_commas(text, arena);
  if (!pattern->text)
    return parse_fail(error, text.begin, "out of memory");
  /* `re::f` is a function in a namespace called re. */
  if (starts_with(pattern->text, regex_prefix) && !starts_with(pattern->text, "re::"))
    return parse_regex(pattern, text, error);
  return parse_glob(pattern, text, arena, error);
}

void matcher_open(struct matcher *matcher, const struct pattern *pattern) {
  matcher->pattern = *pattern;
  matcher->compiled =
      pattern->kind == PATTERN_REGEX && compile(&matcher->regex, pattern->expression) == 0;
}

/* An expression with no anchor of its own must cover the name, as a glob must.
   POSIX picks the longest match, so a whole match is found if there is one. */
static bool regex_matches(const struct matcher *matcher, const char *name) {
  const char *expression = matcher->pattern.expression;
  regmatch_t match;
  if (!matcher->compiled || regexec(&matcher->regex, name, 1, &match, 0) != 0)
    return false;
  bool anchored = expression[0] == '^' || expression[strlen(expression) - 1] == '$';
  return anchored || (match.rm_so == 0 && name[match.rm_eo] == '\0');
}

bool matcher_matches(const struct matcher *matcher, const char *name) {
  const struct pattern *pattern = &matcher->pattern;
  if (!*name)
    return false;
  if (pattern->kind == PATTERN_EXACT)
    return strcmp(pattern->expression, name) == 0;
  locale_t previous = use_c_locale();
  bool matches = pattern->kind == PATTERN_GLOB ? fnmatch(pattern->expression, name, 0) == 0
                                               : regex_matches(matcher, name);
  uselocale(previous);
  return matches;
}

void matcher_close(struct matcher *matcher) {
  if (matcher->compiled)
    regfree(&matcher->regex);
  matcher->compiled = false;
}
