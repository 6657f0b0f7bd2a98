/* Overloads and template instances share a short name, so they need more. */
#include "common/hash.h"
#include "report/text_parts.h"

#include <string.h>

struct named_row {
  const char *name;
  const char *symbol;
};

struct name_use {
  const char *name;
  size_t rows;
};

static int name_order(const void *left, const void *right) {
  return strcmp(((const struct name_use *)left)->name, ((const struct name_use *)right)->name);
}

static struct name_use *find_use(struct table *names, const char *name, struct arena *add_to) {
  struct name_use key = {name, 0};
  uint64_t hash = hash_string(0, name);
  struct name_use *use = table_find(names, hash, &key, name_order);
  return use || !add_to ? use : table_add(names, add_to, hash, &key, sizeof key);
}

static struct named_row names_of(const void *row) {
  struct named_row names;
  memcpy(&names, row, sizeof names);
  return names;
}

const char **choose_labels(void *const *rows, size_t count, size_t labelled,
                           const struct text_options *options, struct arena *arena) {
  struct table names = {0};
  for (size_t i = 0; i < count; i++) {
    struct name_use *use = find_use(&names, names_of(rows[i]).name, i < labelled ? arena : NULL);
    if (use)
      use->rows++;
    else if (i < labelled)
      return NULL;
  }
  const char **labels = arena_allocate(arena, labelled * sizeof *labels);
  for (size_t i = 0; labels && i < labelled; i++) {
    struct named_row row = names_of(rows[i]);
    labels[i] = row.name;
    if (find_use(&names, row.name, NULL)->rows == 1 || strcmp(row.name, row.symbol) == 0)
      continue;
    const char *signature = options->signature ? options->signature(row.symbol, arena) : NULL;
    labels[i] = signature ? signature : ARENA_JOIN(arena, row.name, " [", row.symbol, "]");
  }
  return labels;
}
