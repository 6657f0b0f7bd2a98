/* Each piece of the expression turns the set of positions where it may start into the set where
   it may end. So nothing is compiled, and nothing backtracks. */
#include "shared/spec/regex.h"

#include "shared/base/span.h"
#include "shared/spec/regex_limits.h"

#include <string.h>

enum { MOST_REPEATS = 32767, ENDLESS = MOST_REPEATS + 2, GROUPS_WITH_NUMBERS = 9 };

#define INVALID "the regular expression is not valid"

struct search {
  const char *text;
  size_t length;
  size_t words; /* in a set of positions */
  const char *problem;
  /* For back references, by number less one: where each group opens, and what it now holds. */
  const char *referenced[GROUPS_WITH_NUMBERS];
  struct span captured[GROUPS_WITH_NUMBERS];
};

/* NOLINTBEGIN(bugprone-macro-parentheses): these declare names */
#define NEW_SET(name)                                                                              \
  uint64_t name[search->words];                                                                    \
  memset(name, 0, sizeof name)
#define FOR_EACH_POSITION(at, set)                                                                 \
  for (size_t at = next_in(search, set, 0); (at) <= search->length;                                \
       (at) = next_in(search, set, (at) + 1))
/* NOLINTEND(bugprone-macro-parentheses) */

static void put(uint64_t *set, size_t position) {
  set[position / 64] |= UINT64_C(1) << position % 64;
}

static size_t next_in(const struct search *search, const uint64_t *set, size_t from) {
  for (; from <= search->length; from = (from / 64 + 1) * 64)
    if (set[from / 64] >> from % 64)
      return from + (size_t)__builtin_ctzll(set[from / 64] >> from % 64);
  return SIZE_MAX;
}

static bool is_empty(const struct search *search, const uint64_t *set) {
  return next_in(search, set, 0) == SIZE_MAX;
}

static bool in_ranges(const char *ranges, unsigned char c) {
  for (; *ranges; ranges += 2)
    if (c >= ranges[0] && c <= ranges[1])
      return true;
  return false;
}

static bool is_word(char c) { return in_ranges("09AZaz__", (unsigned char)c); }

static const char *class_ranges(struct span name) {
  static const char classes[][2][10] = {
      {"alnum", "09AZaz"},   {"alpha", "AZaz"},   {"blank", "  \t\t"}, {"cntrl", "\1\37\177\177"},
      {"digit", "09"},       {"graph", "!~"},     {"lower", "az"},     {"print", " ~"},
      {"punct", "!/:@[`{~"}, {"space", "  \t\r"}, {"upper", "AZ"},     {"xdigit", "09AFaf"}};
  for (size_t i = 0; i < sizeof classes / sizeof *classes; i++)
    if (span_is(name, classes[i][0]))
      return classes[i][1];
  return NULL;
}

/* One element in brackets. Returns its character, or -1 for a class, which it tries `c` against. */
static int read_element(struct search *search, const char **at, unsigned char c, bool *found) {
  const char *start = (*at)++;
  if (start[0] != '[' || !start[1] || !strchr(":.=", start[1]))
    return (unsigned char)*start;
  struct span name = {start + 2, start + 2};
  while (*name.end && (name.end[0] != start[1] || name.end[1] != ']'))
    name.end++;
  *at = name.end + (*name.end ? 2 : 0);
  const char *ranges = start[1] == ':' ? class_ranges(name) : NULL;
  if (!*name.end || (start[1] == ':' ? !ranges : span_length(name) != 1))
    search->problem = INVALID;
  if (start[1] == '.')
    return (unsigned char)*name.begin;
  *found |= ranges ? in_ranges(ranges, c) : c == (unsigned char)*name.begin;
  return -1;
}

/* Returns what follows the brackets. */
static const char *try_brackets(struct search *search, const char *at, unsigned char c,
                                bool *found) {
  bool negated = *++at == '^';
  const char *first = at += negated;
  *found = false;
  while (*at && (at == first || *at != ']')) {
    if (at != first && at[0] == '-' && at[1] && at[1] != ']')
      search->problem = INVALID;
    int low = read_element(search, &at, c, found);
    int high = low;
    if (at[0] == '-' && at[1] && at[1] != ']') {
      at++;
      high = read_element(search, &at, c, found);
      if (low < 0 || high < low)
        search->problem = INVALID;
    }
    *found |= c >= low && c <= high;
  }
  if (!*at)
    search->problem = "the regular expression has a [ with no ]";
  *found ^= negated;
  return at + (*at != '\0');
}

static bool is_anchor(const char *atom) {
  return *atom == '^' || *atom == '$' || (*atom == '\\' && atom[1] && strchr("bB<>`'", atom[1]));
}

static int reference_in(const char *atom) {
  return atom[0] == '\\' && atom[1] >= '1' && atom[1] <= '9' ? atom[1] - '1' : -1;
}

static bool anchor_holds(const struct search *search, const char *atom, size_t at) {
  bool after_word = at > 0 && is_word(search->text[at - 1]);
  bool before_word = is_word(search->text[at]);
  switch (atom[*atom == '\\']) {
  case 'b':
    return after_word != before_word;
  case 'B':
    return after_word == before_word;
  case '<':
    return !after_word && before_word;
  case '>':
    return after_word && !before_word;
  case '^':
  case '`':
    return at == 0;
  default:
    return at == search->length;
  }
}

static bool takes_character(struct search *search, const char *atom, char c) {
  bool found = *atom == '.' || atom[*atom == '\\'] == c;
  if (*atom == '[')
    try_brackets(search, atom, (unsigned char)c, &found);
  else if (*atom == '\\' && strchr("wW", atom[1]))
    found = is_word(c) == (atom[1] == 'w');
  else if (*atom == '\\' && strchr("sS", atom[1]))
    found = in_ranges("  \t\r", (unsigned char)c) == (atom[1] == 's');
  return found;
}

/* NOLINTBEGIN(misc-no-recursion): regex_excess limits the depth */

static const char *end_of_atom(struct search *search, const char *at) {
  bool ignored;
  if (*at == '[')
    return try_brackets(search, at, 0, &ignored);
  if (*at == '\\' && !at[1])
    search->problem = INVALID;
  if (*at != '(')
    return at + 1 + (*at == '\\' && at[1]);
  for (at++; *at && *at != ')';)
    at = end_of_atom(search, at);
  if (!*at)
    search->problem = "the regular expression has a ( with no )";
  return at + (*at != '\0');
}

struct repeat {
  size_t least;
  size_t most;
};

static size_t read_number(const char **at, size_t otherwise) {
  size_t number = is_digit(**at) ? 0 : otherwise;
  for (; is_digit(**at); ++*at)
    number = number > MOST_REPEATS ? MOST_REPEATS + 1 : 10 * number + (size_t)(**at - '0');
  return number;
}

static bool is_repeat(char c) { return c == '*' || c == '+' || c == '?' || c == '{'; }

static struct repeat read_repeat(struct search *search, const char **at) {
  char sign = *(*at)++;
  if (sign != '{')
    return (struct repeat){sign == '+', sign == '?' ? 1 : ENDLESS};
  const char *start = *at;
  struct repeat repeat = {.least = read_number(at, 0)};
  *at += (*at)[0] == '\\' && (*at)[1] == ',';
  bool has_comma = **at == ',';
  *at += has_comma;
  repeat.most = has_comma ? read_number(at, ENDLESS) : repeat.least;
  if (**at != '}' || *at == start || repeat.least > repeat.most || repeat.least > MOST_REPEATS ||
      (repeat.most > MOST_REPEATS && repeat.most != ENDLESS))
    search->problem = "the regular expression has a bad {}";
  *at += **at == '}';
  return repeat;
}

static const char *end_of_piece(struct search *search, const char *atom) {
  const char *at = end_of_atom(search, atom);
  while (is_repeat(*at) && !is_anchor(atom))
    read_repeat(search, &at);
  return at;
}

static void match_branches(struct search *search, struct span all, const uint64_t *from,
                           uint64_t *to);

static void match_atom(struct search *search, struct span atom, const uint64_t *from,
                       uint64_t *to) {
  if (*atom.begin == '(') {
    match_branches(search, (struct span){atom.begin + 1, atom.end - 1}, from, to);
    return;
  }
  int group = reference_in(atom.begin);
  FOR_EACH_POSITION(at, from) {
    if (group >= 0) {
      struct span held = search->captured[group];
      size_t length = span_length(held);
      if (held.begin && strncmp(search->text + at, held.begin, length) == 0)
        put(to, at + length);
    } else if (is_anchor(atom.begin)) {
      if (anchor_holds(search, atom.begin, at))
        put(to, at);
    } else if (at < search->length && takes_character(search, atom.begin, search->text[at])) {
      put(to, at + 1);
    }
  }
}

/* An atom and its repeats, of which the last is the outermost. Like the others, it adds to `to`. */
static void match_piece(struct search *search, struct span piece, const uint64_t *from,
                        uint64_t *to) {
  struct span inner = {piece.begin, end_of_atom(search, piece.begin)};
  if (inner.end == piece.end) {
    match_atom(search, piece, from, to);
    return;
  }
  struct repeat repeat;
  for (const char *at = inner.end; repeat = read_repeat(search, &at), at < piece.end;)
    inner.end = at;
  NEW_SET(reached);
  NEW_SET(latest);
  memcpy(latest, from, sizeof latest);
  for (size_t turns = 0; !is_empty(search, latest); turns++) {
    for (size_t i = 0; turns >= repeat.least && i < search->words; i++) {
      latest[i] &= ~reached[i];
      reached[i] |= latest[i];
      to[i] |= latest[i];
    }
    NEW_SET(next);
    if (turns != repeat.most || repeat.most == ENDLESS)
      match_piece(search, inner, latest, next);
    memcpy(latest, next, sizeof latest);
  }
}

static int referenced_group(const struct search *search, const char *atom) {
  int group = GROUPS_WITH_NUMBERS - 1;
  while (group >= 0 && search->referenced[group] != atom)
    group--;
  return group;
}

static void match_branch(struct search *search, struct span rest, const uint64_t *from,
                         uint64_t *to);

/* The rest of the branch is tried for each text that the group may hold. */
static void match_with_capture(struct search *search, struct span rest, const uint64_t *from,
                               uint64_t *to) {
  struct span group = {rest.begin, end_of_atom(search, rest.begin)};
  FOR_EACH_POSITION(start, from) {
    NEW_SET(one);
    NEW_SET(ends);
    put(one, start);
    match_atom(search, group, one, ends);
    FOR_EACH_POSITION(end, ends) {
      search->captured[referenced_group(search, group.begin)] =
          (struct span){search->text + start, search->text + end};
      memset(one, 0, sizeof one);
      put(one, end);
      match_branch(search, (struct span){group.end, rest.end}, one, to);
    }
  }
}

static void match_branch(struct search *search, struct span rest, const uint64_t *from,
                         uint64_t *to) {
  NEW_SET(here);
  memcpy(here, from, sizeof here);
  while (span_length(rest) && !is_empty(search, here)) {
    if (*rest.begin == '(' && referenced_group(search, rest.begin) >= 0) {
      match_with_capture(search, rest, here, to);
      return;
    }
    struct span piece = {rest.begin, end_of_piece(search, rest.begin)};
    NEW_SET(next);
    match_piece(search, piece, here, next);
    memcpy(here, next, sizeof here);
    rest.begin = piece.end;
  }
  for (size_t i = 0; i < search->words; i++)
    to[i] |= here[i];
}

static void match_branches(struct search *search, struct span all, const uint64_t *from,
                           uint64_t *to) {
  for (const char *start = all.begin, *at = start;; at = end_of_atom(search, at)) {
    if (at != all.end && *at != '|')
      continue;
    match_branch(search, (struct span){start, at}, from, to);
    if (at == all.end)
      return;
    start = at + 1;
  }
}

struct groups {
  int count;
  const char *opens[GROUPS_WITH_NUMBERS];
};

/* Checks the syntax, and notes the groups that are referred to. `usable` has a bit for each
   group that is not repeated and comes earlier in this branch, or in one around it. */
static void check(struct search *search, struct span rest, struct groups *groups, unsigned usable) {
  for (unsigned outer = usable; rest.begin < rest.end && !search->problem;) {
    const char *atom = rest.begin;
    const char *atom_end = end_of_atom(search, atom);
    rest.begin = *atom == '|' ? atom_end : end_of_piece(search, atom);
    int number = reference_in(atom);
    if (is_repeat(*atom)) {
      search->problem = "the regular expression has a *, + or ? with nothing before it";
    } else if (*atom == '|') {
      usable = outer;
    } else if (number >= 0 && !(usable >> number & 1)) {
      search->problem = "a back reference needs a group earlier in its own branch, with no repeat";
    } else if (number >= 0) {
      search->referenced[number] = groups->opens[number];
    } else if (*atom == '(' && !search->problem) {
      number = groups->count++;
      if (number < GROUPS_WITH_NUMBERS)
        groups->opens[number] = atom;
      check(search, (struct span){atom + 1, atom_end - 1}, groups, usable);
      usable |= number < GROUPS_WITH_NUMBERS && rest.begin == atom_end ? 1U << number : 0;
    }
  }
}

/* NOLINTEND(misc-no-recursion) */

const char *regex_problem(const char *expression) {
  struct search search = {.problem = regex_excess(expression)};
  check(&search, span_of(expression), &(struct groups){0}, 0);
  return search.problem;
}

bool regex_matches(const char *expression, const char *text, bool whole) {
  struct search *search = &(struct search){text, strlen(text), .words = strlen(text) / 64 + 1};
  if (strchr(expression, '\\'))
    check(search, span_of(expression), &(struct groups){0}, 0);
  NEW_SET(starts);
  NEW_SET(ends);
  for (size_t at = 0; at <= (whole ? 0 : search->length); at++)
    put(starts, at);
  match_branches(search, span_of(expression), starts, ends);
  return next_in(search, ends, whole ? search->length : 0) != SIZE_MAX;
}
