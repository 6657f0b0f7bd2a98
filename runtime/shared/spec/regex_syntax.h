/* What regex.c, which matches, needs from regex_syntax.c. The comments are at the definitions. */
#ifndef INSTR_SPEC_REGEX_SYNTAX_H
#define INSTR_SPEC_REGEX_SYNTAX_H

#include "shared/base/span.h"

enum { MOST_REPEATS = 32767, ENDLESS = MOST_REPEATS + 2, GROUPS_WITH_NUMBERS = 9 };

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

struct repeat {
  size_t least;
  size_t most;
};

struct groups {
  int count;
  const char *opens[GROUPS_WITH_NUMBERS];
};

bool in_ranges(const char *ranges, unsigned char c);
const char *try_brackets(struct search *search, const char *at, unsigned char c, bool *found);
bool is_anchor(const char *atom);
int reference_in(const char *atom);
const char *end_of_atom(struct search *search, const char *at);
const char *end_of_piece(struct search *search, const char *atom);
bool cut_repeat(struct search *search, struct span *piece, struct repeat *repeat);
bool is_loop(struct repeat repeat);
size_t count_signs(struct span text, const char *signs);
int referenced_group(const struct search *search, const char *atom);
void check_branches(struct search *search, struct span rest, struct groups *groups,
                    unsigned usable);

#endif
