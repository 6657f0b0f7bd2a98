/* The names of events and the keys of contexts, and column names made from them. */
#ifndef INSTR_TOOLS_EVENTS_NAMES_H
#define INSTR_TOOLS_EVENTS_NAMES_H

#include "shared/base/table.h"

struct name {
  const char *text; /* without libFirm's $ or ? */
  size_t index;     /* in order of first use */
  bool is_text;     /* it has been seen with a $ */
  bool is_boolean;  /* or with a ? */
  uint64_t count;   /* how often it was met, where that is counted */
  /* For a key: its innermost value, or NULL while it is not open. */
  const char *value;
};

/* A zeroed set is empty. Its rows are `struct name`, and never move. */
struct names {
  struct table table;
  struct arena arena;
};

/* Skips the $ or ? with which libFirm gives a name its type. */
static inline const char *without_prefix(const char *spelling) {
  return spelling + ((spelling[0] == '$' || spelling[0] == '?') && spelling[1]);
}

/* Returns NULL if it is not there. */
struct name *names_find(const struct names *names, const char *text);
/* Finds or adds the name that is spelt so in a file. */
struct name *names_intern(struct names *names, const char *spelling);

/* Renames those `headings` that are empty or, letter case aside, the same as an
   earlier or `reserved` one: a second `id` becomes `id_2`. `reserved` ends with
   NULL. The new names are in `arena`. */
void make_distinct(const char **headings, size_t count, const char *const *reserved,
                   struct arena *arena);

/* The first `count` of `names`, made distinct. Says on stderr what it renamed. */
const char **headings_for(const struct names *names, size_t count, const char *const *reserved,
                          struct arena *arena);

#endif
