#include "shared/spec/pattern.h"

#include "shared/base/c_locale.h"
#include "shared/spec/regex.h"

#include <fnmatch.h>
#include <string.h>

enum { MOST_EXPANSIONS = 1024, MOST_BRACES = 16 };

static const char regex_prefix[] = "re:";

static bool is_name_character(char c) {
  return is_digit(c) || c == '_' || ((c | ' ') >= 'a' && (c | ' ') <= 'z') || (c & 0x80);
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

/* The length of the operator name at `at`, if it holds characters that mean something else. */
static size_t operator_length(const char *text, const char *at) {
  static const char names[][sizeof "operator delete[]"] = {
      "operator*",         "operator->*", "operator[]", "operator new[]",
      "operator delete[]", "operator||",  "operator|"};
  if (at == text || strchr(":;|{, \t", at[-1]))
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
      if (has_prefix(at, names[i]))
        return strlen(names[i]);
  return 0;
}

/* What follows the glob's bracket expression at `open`, or NULL if it is not closed. */
static const char *end_of_brackets(const char *open) {
  const char *at = open + 1 + (open[1] == '!' || open[1] == '^');
  for (at += *at == ']'; *at && *at != ']'; at++) {
    const char *close = at[0] == '[' && at[1] && strchr(":.=", at[1]) ? strchr(at, ']') : NULL;
    at = close && close[-1] == at[1] ? close : at;
  }
  return *at ? at + 1 : NULL;
}

/* The length of the operator name, escape, bracket expression or character at `at`. */
static size_t token_length(const char *text, const char *at) {
  size_t length = operator_length(text, at);
  if (length)
    return length;
  const char *end = *at == '[' ? end_of_brackets(at) : NULL;
  return end ? (size_t)(end - at) : *at == '\\' && at[1] ? 2 : 1;
}

/* The first of the `stops` from `at` that is outside tokens and braces, or the text's end. */
static const char *find_stop(const char *text, const char *at, const char *stops) {
  for (size_t depth = 0; *at && (depth || !strchr(stops, *at)); at += token_length(text, at))
    depth += *at == '{' ? 1 : *at == '}' && depth ? -1 : 0;
  return at;
}

struct parser {
  struct span typed;
  struct arena *arena;
  struct parse_error *error;
  struct alternative **end; /* of the list that is growing */
  size_t expansions;        /* of the current part */
};

static bool out_of_memory(const struct parser *parser) {
  return parse_fail(parser->error, parser->typed.begin, "out of memory");
}

static bool append(struct parser *parser, const char *expression, bool is_glob) {
  struct alternative *added = arena_allocate(parser->arena, sizeof *added);
  if (!added)
    return out_of_memory(parser);
  *added = (struct alternative){expression, is_glob, NULL};
  *parser->end = added;
  parser->end = &added->next;
  return true;
}

static bool bracket_is_closed(const char *bracket) {
  const char *first = bracket + 1 + (bracket[1] == '!' || bracket[1] == '^');
  return *first && strchr(first + 1, ']');
}

/* `text` is no longer than what was typed, so a place in it is a place there. */
static bool add_glob(struct parser *parser, const char *text) {
  char *glob = arena_allocate(parser->arena, 2 * strlen(text) + 1);
  char *exact = arena_allocate(parser->arena, strlen(text) + sizeof ",");
  if (!glob || !exact)
    return out_of_memory(parser);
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
        return parse_fail(parser->error, parser->typed.end - 1, "nothing follows the backslash");
    } else if (*in == '[' && !bracket_is_closed(in)) {
      return parse_fail(parser->error, parser->typed.begin + (in - text), "the [ has no ]");
    } else if (strchr("*?[", *in)) {
      wild = true;
    }
    *glob_end++ = *exact_end++ = *in;
  }
  const char *expression = wild ? glob : exact;
  /* The list took the comma of `V::operator,` for its own. */
  struct span last = span_of(text);
  span_cut_last_field(&(struct span){last.begin, last.end}, &last);
  return append(parser, expression, wild) &&
         (!span_is(last, "operator") ||
          append(parser, ARENA_JOIN(parser->arena, expression, ","), wild));
}

/* The first brace that has a choice in it, as {lambda} has not, or NULL. */
static const char *find_braces(const char *text) {
  for (const char *at = text; *at; at += token_length(text, at))
    if (*at == '{' && find_stop(text, at + 1, ",|;}") != find_stop(text, at + 1, "}") &&
        *find_stop(text, at + 1, "}"))
      return at;
  return NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): MOST_BRACES deep at most */
static bool expand_braces(struct parser *parser, const char *text, int depth) {
  const char *open = find_braces(text);
  if (depth > MOST_BRACES || (!open && ++parser->expansions > MOST_EXPANSIONS))
    return parse_fail(parser->error, parser->typed.begin,
                      "braces may give at most 1024 names, and be 16 deep");
  if (!open)
    return add_glob(parser, text);
  const char *close = find_stop(text, open + 1, "}");
  const char *before = arena_copy(parser->arena, text, (size_t)(open - text));
  for (const char *at = open; at < close;) {
    struct span option = {at + 1, find_stop(text, at + 1, ",|;}")};
    at = option.end;
    option = span_trim(option);
    const char *chosen = arena_copy(parser->arena, option.begin, span_length(option));
    if (!before || !chosen)
      return out_of_memory(parser);
    if (!expand_braces(parser, ARENA_JOIN(parser->arena, before, chosen, close + 1), depth + 1))
      return false;
  }
  return true;
}

static bool add_part(struct parser *parser, struct span part) {
  const char *text = arena_copy(parser->arena, part.begin, span_length(part));
  parser->expansions = 0;
  return text ? expand_braces(parser, text, 0) : out_of_memory(parser);
}

/* Whether the space at `at` is inside a name such as `operator char const*`. */
static bool is_inside_operator(const char *text, const char *at) {
  static const char leading[][sizeof "operator"] = {"operator", "unsigned", "signed", "long",
                                                    "short"};
  struct span word = span_trim((struct span){text, at});
  for (word.begin = word.end; word.begin > text && is_name_character(word.begin[-1]);)
    word.begin--;
  for (size_t i = 0; i < sizeof leading / sizeof *leading; i++)
    if (span_is(word, leading[i]))
      return true;
  struct span next = {at + 1, at + 1};
  while (is_name_character(*next.end))
    next.end++;
  return span_is(next, "const") || span_is(next, "volatile");
}

/* Takes the part at *at, which is NULL after the last. */
static struct span next_part(const char *text, const char **at, const char *separators) {
  struct span part = {*at, find_stop(text, *at, separators)};
  while (*part.end == ' ' && is_inside_operator(text, part.end))
    part.end = find_stop(text, part.end + 1, separators);
  *at = *part.end ? part.end + 1 : NULL;
  return span_trim(part);
}

/* `*|*` and `*op*|` are not lists: they look for operators. */
static bool is_list(const char *text, const char *separators) {
  size_t count = 0;
  for (const char *at = text; at; count++) {
    bool after_bar = at > text && at[-1] == '|';
    struct span part = next_part(text, &at, separators);
    bool needs_name = span_length(part) || after_bar || (at && at[-1] == '|');
    while (part.begin < part.end && !is_name_character(*part.begin))
      part.begin++;
    if (needs_name && !span_length(part))
      return false;
  }
  return count > 1;
}

static bool add_parts(struct parser *parser, const char *text, const char *separators) {
  for (const char *at = text; at;) {
    struct span part = next_part(text, &at, separators);
    if (span_length(part) && !add_part(parser, part))
      return false;
  }
  return true;
}

static bool parse_globs(struct pattern *pattern, struct parser *parser) {
  const char *text = arena_copy(parser->arena, parser->typed.begin, span_length(parser->typed));
  if (!text)
    return out_of_memory(parser);
  if (!add_glob(parser, text))
    return false;
  if (is_list(text, "|;")) {
    if (!add_parts(parser, text, "|;"))
      return false;
  } else {
    if (find_braces(text) && !add_part(parser, parser->typed))
      return false;
    parser->end = &pattern->words;
    if (is_list(text, " \t\r\n") && !add_parts(parser, text, " \t\r\n"))
      return false;
  }
  for (const struct alternative *each = pattern->alternatives; each; each = each->next)
    if (each->is_glob)
      pattern->kind = PATTERN_GLOB;
  return true;
}

static const char *regex_of(const struct pattern *pattern) {
  return pattern->text + strlen(regex_prefix);
}

static bool parse_regex(struct pattern *pattern, struct span typed, struct parse_error *error) {
  const char *at = typed.begin + strlen(regex_prefix);
  pattern->kind = PATTERN_REGEX;
  if (!*regex_of(pattern))
    return parse_fail(error, at, "expected a regular expression");
  const char *problem = regex_problem(regex_of(pattern));
  return !problem || parse_fail(error, at, problem);
}

bool pattern_parse(struct pattern *pattern, struct span text, struct arena *arena,
                   struct parse_error *error) {
  text = span_trim(text);
  if (!span_length(text))
    return parse_fail(error, text.begin, "expected a name");
  *pattern = (struct pattern){.kind = PATTERN_EXACT, .text = unescape_commas(text, arena)};
  struct parser parser = {text, arena, error, &pattern->alternatives, 0};
  if (!pattern->text)
    return out_of_memory(&parser);
  /* `re::f` is a function in a namespace called re. */
  if (has_prefix(pattern->text, regex_prefix) && !has_prefix(pattern->text, "re::"))
    return parse_regex(pattern, text, error);
  return parse_globs(pattern, &parser);
}

const char *pattern_parameters(const struct pattern *pattern) {
  bool exempt = pattern->kind == PATTERN_REGEX || find_text(pattern->text, "operator()");
  return exempt ? NULL : strchr(pattern->text, '(');
}

const char *pattern_advice(const struct pattern *pattern) {
  const char *text = pattern->text;
  const char *parameters = pattern_parameters(pattern);
  if (pattern->kind == PATTERN_REGEX)
    return strchr(text, ';') || find_text(text, " re:") || find_text(text, "|re:")
               ? "only a comma ends a regular expression"
               : NULL;
  if (text[0] == '^' || find_text(text, ".*") || find_text(text, ".+") ||
      (parameters && strchr(parameters, '|')))
    return "it is a glob; a regular expression needs re: before it";
  if (parameters)
    return "a name has no parameters; to pick one overload, give its symbol";
  if (text[0] == '"' || (strchr(text, '\'') && !strchr(text, '\\')) || has_prefix(text, "\xe2\x80"))
    return "it has a quote in it; put plain quotes around a whole name or list";
  if (find_text(text, "operator const "))
    return "GCC puts const after the type, as in operator char const*";
  if (strchr(text, '/') && !find_text(text, "operator"))
    return "a name has no /; files go in include-file and exclude-file, and comments after #";
  return NULL;
}

/* An expression with no anchor of its own must cover the name, as a glob must. */
static bool expression_matches(const char *expression, const char *name) {
  bool anchored = expression[0] == '^' || expression[strlen(expression) - 1] == '$';
  return regex_matches(expression, name, !anchored);
}

static bool glob_matches(const char *glob, const char *name) {
  locale_t previous = use_c_locale();
  bool matches = fnmatch(glob, name, 0) == 0;
  uselocale(previous);
  return matches;
}

static bool any_matches(const struct alternative *list, const char *name) {
  for (; list; list = list->next)
    if (list->is_glob ? glob_matches(list->expression, name) : !strcmp(list->expression, name))
      return true;
  return false;
}

bool pattern_matches(const struct pattern *pattern, const char *name) {
  return *name && (pattern->kind == PATTERN_REGEX ? expression_matches(regex_of(pattern), name)
                                                  : any_matches(pattern->alternatives, name));
}

bool pattern_matches_word(const struct pattern *pattern, const char *name) {
  return *name && any_matches(pattern->words, name);
}

bool pattern_matches_record(const struct pattern *pattern, const struct record *record) {
  const char *const *fields = record->fields;
  return pattern_matches(pattern, fields[RECORD_NAME]) ||
         (fields[RECORD_SYMBOL] != fields[RECORD_NAME] &&
          pattern_matches(pattern, fields[RECORD_SYMBOL])) ||
         pattern_matches(pattern, fields[RECORD_ALIAS]);
}
