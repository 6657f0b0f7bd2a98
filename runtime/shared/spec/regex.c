/* Each piece of the expression turns the set of positions where it may start into the set where
   it may end. So nothing is compiled, and nothing backtracks. */
#include "shared/spec/regex.h"

#include "shared/base/span.h"

#include <string.h>

enum { MOST_REPEATS = 32767, ENDLESS = MOST_REPEATS + 2, GROUPS_WITH_NUMBERS = 9 };

/* DEEPEST bounds the stack, and MOST_WORK the time. See work_of_branches for the unit. */
enum { DEEPEST = 32, MOST_WORK = 100000 };

#define INVALID "the regular expression is not valid"
#define TOO_DEEP                                                                                   \
  "the regular expression is too deep: the limit is 32 levels of parentheses, and 32 of repeats"
#define TOO_LARGE                                                                                  \
  "the regular expression is too large: the limit is 100000 characters, with its counted repeats " \
  "and back references multiplied out"

/* A loop is a * or a +. An inner loop runs again on each turn of the outer one, which would take
   time exponential in their depth. So the loops of one nest remember the positions that they have
   reached, and do not go on from any of them twice. */
struct nest {
  size_t count;
  const char **ends; /* of each loop in the expression */
  uint64_t *reached; /* a set for each */
};

struct search {
  const char *text;
  size_t length;
  size_t words; /* in a set of positions */
  const char *problem;
  struct nest *nest; /* NULL outside a loop */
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

static const char *end_of_atom(struct search *search, const char *at) {
  int depth = 0;
  do {
    bool ignored;
    depth += *at == '(' ? 1 : *at == ')' && depth ? -1 : 0;
    if (depth > DEEPEST)
      search->problem = TOO_DEEP;
    if (*at == '\\' && !at[1])
      search->problem = INVALID;
    at = *at == '[' ? try_brackets(search, at, 0, &ignored) : at + 1 + (*at == '\\' && at[1]);
  } while (depth && *at);
  if (depth)
    search->problem = "the regular expression has a ( with no )";
  return at;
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

/* A piece is an atom and its repeats, of which the last is the outermost. This takes that one off
   the piece, or returns false if there is none. */
static bool cut_repeat(struct search *search, struct span *piece, struct repeat *repeat) {
  const char *end = piece->end;
  for (const char *at = end_of_atom(search, piece->begin); at < end;) {
    piece->end = at;
    *repeat = read_repeat(search, &at);
  }
  return piece->end != end;
}

static bool is_loop(struct repeat repeat) { return repeat.least <= 1 && repeat.most == ENDLESS; }

/* Escaped characters and those in brackets count too, so this is only an upper bound. */
static size_t count_signs(struct span text, const char *signs) {
  size_t count = 0;
  for (const char *at = text.begin; at < text.end; at++)
    for (const char *sign = signs; *sign; sign++)
      count += *at == *sign;
  return count;
}

/* NOLINTBEGIN(misc-no-recursion): DEEPEST limits the depth */

/* Each match_ function adds to `to` the positions that it can reach from those in `from`. */
static void match_piece(struct search *search, struct span piece, const uint64_t *from,
                        uint64_t *to);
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

/* Skips the positions in `reached`, and adds the new ones to it. */
static void match_turns(struct search *search, struct span body, struct repeat repeat,
                        uint64_t *reached, const uint64_t *from, uint64_t *to) {
  NEW_SET(latest);
  NEW_SET(next);
  memcpy(latest, from, sizeof latest);
  for (size_t turns = 0;; turns++) {
    for (size_t i = 0; turns >= repeat.least && i < search->words; i++) {
      latest[i] &= ~reached[i];
      reached[i] |= latest[i];
      to[i] |= latest[i];
    }
    if (is_empty(search, latest) || (turns == repeat.most && repeat.most != ENDLESS))
      return;
    memset(next, 0, sizeof next);
    match_piece(search, body, latest, next);
    /* If a mandatory turn changes nothing, neither will the others. */
    if (turns < repeat.least && memcmp(latest, next, sizeof latest) == 0)
      turns = repeat.least - 1;
    memcpy(latest, next, sizeof latest);
  }
}

static uint64_t *reached_by_loop(const struct search *search, struct span loop) {
  struct nest *nest = search->nest;
  size_t i = 0;
  while (i < nest->count && nest->ends[i] != loop.end)
    i++;
  uint64_t *reached = nest->reached + i * search->words;
  if (i == nest->count) {
    nest->ends[nest->count++] = loop.end;
    memset(reached, 0, search->words * sizeof *reached);
  }
  return reached;
}

static void match_piece(struct search *search, struct span piece, const uint64_t *from,
                        uint64_t *to) {
  struct nest *outer = search->nest;
  struct span body = piece;
  struct repeat repeat = {0};
  if (!cut_repeat(search, &body, &repeat)) {
    match_atom(search, piece, from, to);
  } else if (!is_loop(repeat)) {
    /* What may follow a position depends on the turn, so inner loops must forget between turns. */
    search->nest = repeat.most > 1 ? NULL : outer;
    NEW_SET(reached);
    match_turns(search, body, repeat, reached, from, to);
  } else if (outer) {
    match_turns(search, body, repeat, reached_by_loop(search, piece), from, to);
  } else {
    size_t most_loops = 1 + count_signs(body, "*+{");
    const char *ends[most_loops];
    uint64_t reached[most_loops * search->words];
    struct nest nest = {0, ends, reached};
    search->nest = &nest;
    match_turns(search, body, repeat, reached_by_loop(search, piece), from, to);
  }
  search->nest = outer;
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
  /* A position that led nowhere with one text may lead on with another. */
  struct nest *outer = search->nest;
  search->nest = NULL;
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
  search->nest = outer;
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

/* On a name of a few hundred bytes, a repeat stops after about MOST_TURNS whatever its count. From
   a single position, it reaches about WIDEST others on average. */
enum { MOST_TURNS = 256, WIDEST = 64 };

/* How the matcher comes to a part of the expression. */
struct visits {
  uint64_t passes; /* over the text */
  /* A pass brings all its positions as one set, and this is 0. Or else it brings them one by one,
     and each has led to this many by the time that it arrives. */
  uint64_t width;
  bool in_nest;
  int repeats; /* around the part */
};

static uint64_t at_most(uint64_t number, uint64_t most) { return number < most ? number : most; }

/* How many positions the piece may lead to from `width` of them. The loops of a nest add none,
   since they give each position only once. */
static uint64_t width_after(struct span piece, uint64_t width, bool in_nest) {
  uint64_t choices = count_signs(piece, in_nest ? "{" : "{*+") ? WIDEST : count_signs(piece, "?|");
  return at_most(width * (choices + 1), WIDEST);
}

static uint64_t work_of_branches(struct search *search, struct span rest, struct visits outer);

static uint64_t work_of_piece(struct search *search, struct span piece, struct visits visits) {
  /* Stopping here keeps the products below from overflowing. */
  if (visits.passes > MOST_WORK)
    return visits.passes;
  uint64_t work = visits.passes * span_length(piece);
  struct repeat repeat = {0};
  if (!cut_repeat(search, &piece, &repeat)) {
    struct span inside = {piece.begin + 1, piece.end - 1};
    /* To try an atom on one more position costs less than to read it again. */
    return work + (*piece.begin == '(' ? work_of_branches(search, inside, visits)
                                       : work * visits.width / 2);
  }
  if (++visits.repeats > DEEPEST) {
    search->problem = TOO_DEEP;
    return 0;
  }
  if (is_loop(repeat) && !visits.in_nest) {
    /* Each loop looks for its set among those of the nest. */
    uint64_t loops = at_most(count_signs(piece, "*+{"), MOST_WORK);
    work += visits.passes * loops * loops;
  }
  if (repeat.most > 1 && !(is_loop(repeat) && visits.in_nest)) {
    /* The optional turns of one visit take each position only once between them. */
    uint64_t optional = repeat.most - repeat.least;
    uint64_t mandatory = is_loop(repeat) ? 0 : at_most(repeat.least, MOST_TURNS);
    visits.passes *= mandatory + at_most(optional, visits.width ? WIDEST : 1);
    visits.width = optional > 1 ? 1 : width_after(piece, visits.width, false);
    visits.in_nest = is_loop(repeat);
  }
  return work + work_of_piece(search, piece, visits);
}

/* Estimates the time to match a valid expression against the worst text. The unit is to read one
   byte of the expression for each position in the text. */
static uint64_t work_of_branches(struct search *search, struct span rest, struct visits outer) {
  uint64_t work = 0;
  for (struct visits visits = outer; span_length(rest) && work <= MOST_WORK;) {
    if (*rest.begin == '|') {
      rest.begin++;
      work += outer.passes;
      visits = outer;
      continue;
    }
    struct span piece = {rest.begin, end_of_piece(search, rest.begin)};
    rest.begin = piece.end;
    if (referenced_group(search, piece.begin) < 0) {
      work += work_of_piece(search, piece, visits);
      visits.width = width_after(piece, visits.width, visits.in_nest);
    } else {
      /* match_with_capture tries each start of the group, and then each end. */
      visits.passes *= visits.width ? visits.width : 1;
      visits.width = 1;
      visits.in_nest = false;
      work += work_of_piece(search, piece, visits);
      visits.passes *= width_after(piece, 1, false);
    }
  }
  return work;
}

/* NOLINTEND(misc-no-recursion) */

const char *regex_problem(const char *expression) {
  struct search search = {0};
  check(&search, span_of(expression), &(struct groups){0}, 0);
  if (search.problem)
    return search.problem;
  uint64_t work = work_of_branches(&search, span_of(expression), (struct visits){.passes = 1});
  return search.problem ? search.problem : work > MOST_WORK ? TOO_LARGE : NULL;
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
