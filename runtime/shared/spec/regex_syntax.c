/* The parts of a regular expression, whether it is valid, and whether it is within the limits. */
#include "shared/spec/regex_syntax.h"

#include "shared/spec/regex.h"

#include <string.h>

/* DEEPEST bounds the stack, and MOST_WORK the time. See work_of_branches for the unit. */
enum { DEEPEST = 32, MOST_WORK = 100000 };

#define INVALID "the regular expression is not valid"
#define TOO_DEEP                                                                                   \
  "the regular expression is too deep: the limit is 32 levels of parentheses, and 32 of repeats"
#define TOO_LARGE                                                                                  \
  "the regular expression is too large: the limit is 100000 characters, with its counted repeats " \
  "and back references multiplied out"

bool in_ranges(const char *ranges, unsigned char c) {
  for (; *ranges; ranges += 2)
    if (c >= ranges[0] && c <= ranges[1])
      return true;
  return false;
}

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
const char *try_brackets(struct search *search, const char *at, unsigned char c, bool *found) {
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

bool is_anchor(const char *atom) {
  return *atom == '^' || *atom == '$' || (*atom == '\\' && atom[1] && strchr("bB<>`'", atom[1]));
}

int reference_in(const char *atom) {
  return atom[0] == '\\' && atom[1] >= '1' && atom[1] <= '9' ? atom[1] - '1' : -1;
}

const char *end_of_atom(struct search *search, const char *at) {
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

const char *end_of_piece(struct search *search, const char *atom) {
  const char *at = end_of_atom(search, atom);
  while (is_repeat(*at) && !is_anchor(atom))
    read_repeat(search, &at);
  return at;
}

/* A piece is an atom and its repeats, of which the last is the outermost. This takes that one off
   the piece, or returns false if there is none. */
bool cut_repeat(struct search *search, struct span *piece, struct repeat *repeat) {
  const char *end = piece->end;
  for (const char *at = end_of_atom(search, piece->begin); at < end;) {
    piece->end = at;
    *repeat = read_repeat(search, &at);
  }
  return piece->end != end;
}

bool is_loop(struct repeat repeat) { return repeat.least <= 1 && repeat.most == ENDLESS; }

/* Escaped characters and those in brackets count too, so this is only an upper bound. */
size_t count_signs(struct span text, const char *signs) {
  size_t count = 0;
  for (const char *at = text.begin; at < text.end; at++)
    for (const char *sign = signs; *sign; sign++)
      count += *at == *sign;
  return count;
}

/* NOLINTBEGIN(misc-no-recursion): DEEPEST limits the depth */

int referenced_group(const struct search *search, const char *atom) {
  int group = GROUPS_WITH_NUMBERS - 1;
  while (group >= 0 && search->referenced[group] != atom)
    group--;
  return group;
}

/* Checks the syntax, and notes the groups that are referred to. `usable` has a bit for each
   group that is not repeated and comes earlier in this branch, or in one around it. */
void check_branches(struct search *search, struct span rest, struct groups *groups,
                    unsigned usable) {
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
      check_branches(search, (struct span){atom + 1, atom_end - 1}, groups, usable);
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
  check_branches(&search, span_of(expression), &(struct groups){0}, 0);
  if (search.problem)
    return search.problem;
  uint64_t work = work_of_branches(&search, span_of(expression), (struct visits){.passes = 1});
  return search.problem ? search.problem : work > MOST_WORK ? TOO_LARGE : NULL;
}
