/* Each piece of the expression turns the set of positions where it may start into the set where
   it may end. So nothing is compiled, and nothing backtracks. */
#include "shared/spec/regex.h"

#include "shared/spec/regex_syntax.h"

#include <string.h>

/* A loop is a * or a +. An inner loop runs again on each turn of the outer one, which would take
   time exponential in their depth. So the loops of one nest remember the positions that they have
   reached, and do not go on from any of them twice. */
struct nest {
  size_t count;
  const char **ends; /* of each loop in the expression */
  uint64_t *reached; /* a set for each */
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

static bool is_word(char c) { return in_ranges("09AZaz__", (unsigned char)c); }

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

/* NOLINTEND(misc-no-recursion) */

bool regex_matches(const char *expression, const char *text, bool whole) {
  struct search *search = &(struct search){text, strlen(text), .words = strlen(text) / 64 + 1};
  if (strchr(expression, '\\'))
    check_branches(search, span_of(expression), &(struct groups){0}, 0);
  NEW_SET(starts);
  NEW_SET(ends);
  for (size_t at = 0; at <= (whole ? 0 : search->length); at++)
    put(starts, at);
  match_branches(search, span_of(expression), starts, ends);
  return next_in(search, ends, whole ? search->length : 0) != SIZE_MAX;
}
