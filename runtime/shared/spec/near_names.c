#include "shared/spec/near_names.h"

#include <string.h>

enum {
  LONGEST_TYPED = 127,
  MOST_SLIPS = 3,
  /* Distances, nearest first. A name whose namespace alone was left out is at 0. */
  OTHER_CASE = 1, /* and one more for each slip */
  OTHER_NAMESPACE = OTHER_CASE + MOST_SLIPS + 1,
  PART_OF_NAME
};

static int lower_case(char c) { return c >= 'A' && c <= 'Z' ? c | ' ' : c; }
static bool is_same_letter(char a, char b) { return lower_case(a) == lower_case(b); }
static unsigned least(unsigned a, unsigned b) { return a < b ? a : b; }

/* What follows the next `::` or `/`, or NULL. */
static const char *next_tail(const char *name) {
  for (; *name; name++)
    if (*name == '/' || (name[0] == ':' && name[1] == ':'))
      return name + (*name == '/' ? 1 : 2);
  return NULL;
}

static const char *last_tail(const char *name) {
  for (const char *tail; (tail = next_tail(name));)
    name = tail;
  return name;
}

/* How many characters must be added, dropped, changed or swapped, letter case aside, for the glob
   to match the name; or more than `most`. Each row of the table has the slips between a start of
   the name and every start of the glob. */
static unsigned slips_between(const char *glob, const char *name, unsigned most) {
  size_t length = strlen(glob);
  unsigned char rows[3][LONGEST_TYPED + 1];
  for (size_t done = 0;; done++) {
    unsigned char *row = rows[done % 3];
    const unsigned char *above = rows[(done + 2) % 3];
    unsigned best = row[0] = (unsigned char)least((unsigned)done, most + 1);
    for (size_t i = 1; i <= length; i++) {
      char typed = glob[i - 1];
      unsigned cost = typed != '*';
      unsigned slips = row[i - 1] + cost;
      if (done) {
        bool fits = typed == '?' || is_same_letter(typed, name[done - 1]);
        slips = least(slips, least(above[i] + cost, above[i - 1] + !fits));
      }
      if (done > 1 && i > 1 && is_same_letter(typed, name[done - 2]) &&
          is_same_letter(glob[i - 2], name[done - 1]))
        slips = least(slips, rows[(done + 1) % 3][i - 2] + 1U);
      best = least(best, row[i] = (unsigned char)least(slips, most + 1));
    }
    if (best > most || !name[done])
      return row[length];
  }
}

static bool holds(const char *name, const char *part) {
  for (; *name; name++) {
    size_t same = 0;
    while (part[same] && is_same_letter(part[same], name[same]))
      same++;
    if (!part[same])
      return true;
  }
  return false;
}

/* A short name has no template arguments. Returns false if the rest is too long. */
static bool copy_without_arguments(char copy[LONGEST_TYPED + 1], const char *typed) {
  struct sink sink = sink_into(copy, LONGEST_TYPED + 1);
  bool has_operator = holds(typed, "operator");
  for (int depth = 0; *typed; typed++) {
    depth += *typed == '<' && !has_operator;
    sink_bytes(&sink, typed, !depth);
    depth -= *typed == '>' && depth;
  }
  sink_string(&sink);
  return !sink.error;
}

static unsigned glob_distance(const char *typed, const char *name) {
  enum { SHORTEST_GUESS = 3, LETTERS_FOR_A_SLIP = 5 };
  char glob[LONGEST_TYPED + 1];
  if (!copy_without_arguments(glob, typed))
    return FAR_NAME;
  size_t letters = 0;
  for (const char *at = glob; *at; at++)
    letters += !strchr("*?:/", *at);
  /* With fewer letters, nearly any short name is one slip away. */
  unsigned most =
      letters < SHORTEST_GUESS ? 0 : least(1 + (unsigned)letters / LETTERS_FOR_A_SLIP, MOST_SLIPS);
  unsigned slips = slips_between(glob, name, most);
  for (const char *tail = next_tail(name); tail; tail = next_tail(tail))
    slips = least(slips, slips_between(glob, tail, most));
  if (slips <= most)
    return OTHER_CASE + slips;
  if (!strchr(last_tail(glob), '*') && slips_between(last_tail(glob), last_tail(name), 0) == 0)
    return OTHER_NAMESPACE;
  return letters >= SHORTEST_GUESS && holds(name, glob) ? PART_OF_NAME : FAR_NAME;
}

unsigned name_distance(const struct pattern *pattern, const char *name) {
  const char *tail = name;
  do
    if (pattern_matches(pattern, tail))
      return 0;
  while ((tail = next_tail(tail)));
  unsigned distance = FAR_NAME;
  const struct alternative *const lists[] = {pattern->alternatives, pattern->words};
  for (size_t i = 0; i < sizeof lists / sizeof lists[0]; i++)
    for (const struct alternative *each = lists[i]; each; each = each->next)
      distance = least(distance, glob_distance(each->expression, name));
  return distance;
}

static bool is_nearer(struct near_name a, struct near_name b) {
  return a.distance != b.distance ? a.distance < b.distance : strcmp(a.name, b.name) < 0;
}

void near_names_add(struct near_names *near, const char *name, unsigned distance) {
  struct near_name added = {name, distance};
  if (distance >= FAR_NAME)
    return;
  /* An entry with this name gives up its place, and otherwise the last one does. */
  size_t place = 0;
  while (place < near->count && strcmp(near->best[place].name, name) != 0)
    place++;
  place -= place == MOST_NEAR_NAMES;
  if (place < near->count && !is_nearer(added, near->best[place]))
    return;
  near->count += place == near->count;
  for (; place && is_nearer(added, near->best[place - 1]); place--)
    near->best[place] = near->best[place - 1];
  near->best[place] = added;
}

void write_near_names(struct sink *sink, const struct near_names *near) {
  /* Beside a much nearer name, the others would only distract. */
  size_t count = 0;
  while (count < near->count && near->best[count].distance <= near->best[0].distance + 1)
    count++;
  for (size_t i = 0; i < count; i++) {
    sink_text(sink, !i ? "; did you mean " : i + 1 < count ? ", " : " or ");
    sink_printable(sink, near->best[i].name);
  }
  sink_text(sink, count ? "?" : "");
}
