#include "names.h"

#include "base/cli.h"
#include "shared/base/hash.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static int compare_with_text(const void *name, const void *text) {
  return strcmp(((const struct name *)name)->text, text);
}

struct name *names_find(const struct names *names, const char *text) {
  return table_find(&names->table, hash_string(0, text), text, compare_with_text);
}

static struct name *add_name(struct names *names, const char *text) {
  struct name name = {.text = arena_string(&names->arena, text), .index = names->table.count};
  return table_add(&names->table, &names->arena, hash_string(0, text), &name, sizeof name);
}

struct name *names_intern(struct names *names, const char *spelling) {
  const char *text = without_prefix(spelling);
  struct name *name = names_find(names, text);
  if (!name)
    name = add_name(names, text);
  if (text != spelling) {
    name->is_text |= *spelling == '$';
    name->is_boolean |= *spelling == '?';
  }
  return name;
}

/* Returns false if the heading is already taken. */
static bool claim(struct names *taken, const char *heading) {
  char *folded = arena_string(&taken->arena, heading);
  for (char *letter = folded; *letter; letter++)
    *letter = (char)tolower((unsigned char)*letter);
  return *folded && !names_find(taken, folded) && add_name(taken, folded);
}

void make_distinct(const char **headings, size_t count, const char *const *reserved,
                   struct arena *arena) {
  struct names taken = {0};
  for (; *reserved; reserved++)
    claim(&taken, *reserved);
  /* Real names first, so that no invented one displaces them. */
  bool *settled = arena_allocate(&taken.arena, (count + 1) * sizeof *settled);
  for (size_t i = 0; i < count; i++)
    settled[i] = claim(&taken, headings[i]);
  for (size_t i = 0; i < count; i++) {
    for (size_t number = *headings[i] ? 2 : 1; !settled[i]; number++) {
      char *candidate = format_text("%s_%zu", headings[i], number);
      settled[i] = claim(&taken, candidate);
      if (settled[i])
        headings[i] = arena_string(arena, candidate);
      free(candidate);
    }
  }
  arena_free(&taken.arena);
}

const char **headings_for(const struct names *names, size_t count, const char *const *reserved,
                          struct arena *arena) {
  void *const *rows = names->table.rows;
  const char **headings = arena_allocate(arena, (count + 1) * sizeof *headings);
  for (size_t i = 0; i < count; i++)
    headings[i] = ((const struct name *)rows[i])->text;
  make_distinct(headings, count, reserved, arena);
  for (size_t i = 0; i < count; i++) {
    const struct name *name = rows[i];
    if (headings[i] != name->text)
      complain("the column for '%s' is named %s", name->text, headings[i]);
  }
  return headings;
}
