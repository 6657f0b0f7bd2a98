#include "templates.h"

#include "base/cli.h"
#include "base/demangle.h"
#include "facts.h"
#include "shared/base/hash.h"

#include <inttypes.h>
#include <string.h>

struct definition {
  const char *key; /* the name, the place, and which one it is there */
  size_t place_length;
  const char *name;
  const char *first_instance; /* the least of their symbols */
  size_t instance_count;
  const char *symbol;
};

struct instance {
  const char *symbol;
  const char *file;
  const struct definition *definition;
};

static int key_order(const void *left, const void *right) {
  return strcmp(((const struct definition *)left)->key, ((const struct definition *)right)->key);
}

static int instance_differs(const void *any_row, const void *any_key) {
  const struct instance *a = any_row;
  const struct instance *b = any_key;
  return strcmp(a->symbol, b->symbol) != 0 || (a->file && b->file && strcmp(a->file, b->file) != 0);
}

/* An inline function that several files spell out has its row under only one of them. */
static const struct instance *find_instance(const struct templates *templates, const char *symbol,
                                            const char *file) {
  return table_find(&templates->instances, hash_string(0, symbol),
                    &(struct instance){.symbol = symbol, .file = file}, instance_differs);
}

/* An older report does not say which definition it is, nor does a function that has no count.
   One with no template arguments is still known to be alone. */
static const char *which_definition(const char *symbol, uint64_t number, struct arena *arena) {
  if (number)
    return arena_format(arena, "%" PRIu64, number);
  const char *signature = signature_of(symbol, arena);
  return signature && !strchr(signature, '<') ? symbol : "";
}

static void add_instance(struct templates *templates, struct facts row, uint64_t number) {
  struct arena *arena = &templates->arena;
  const char *place = arena_format(arena, "%s\n%s\n%" PRIu64 "\n", row.name, row.file, row.line);
  struct definition wanted = {
      .key = ARENA_JOIN(arena, place, which_definition(row.symbol, number, arena)),
      .place_length = strlen(place),
      .name = row.name,
      .first_instance = row.symbol,
      .symbol = row.name};
  uint64_t hash = hash_string(0, wanted.key);
  struct definition *definition = table_find(&templates->definitions, hash, &wanted, key_order);
  if (!definition)
    definition = table_add(&templates->definitions, arena, hash, &wanted, sizeof wanted);
  definition->instance_count++;
  if (strcmp(row.symbol, definition->first_instance) < 0)
    definition->first_instance = row.symbol;
  table_add(&templates->instances, arena, hash_string(0, row.symbol),
            &(struct instance){row.symbol, row.file, definition}, sizeof(struct instance));
}

static const char *symbol_among_namesakes(const struct definition *definition,
                                          struct arena *arena) {
  if (definition->instance_count == 1)
    return definition->first_instance;
  return arena_format(arena, "%s+%zu", definition->first_instance, definition->instance_count - 1);
}

static void part_namesakes(struct templates *templates) {
  struct table *table = &templates->definitions;
  sort_rows(table->rows, table->count, key_order);
  struct definition **rows = (struct definition **)table->rows;
  for (size_t first = 0, end = 0; first < table->count; first = end) {
    while (end < table->count &&
           strncmp(rows[first]->key, rows[end]->key, rows[first]->place_length) == 0)
      end++;
    for (size_t i = first; end - first > 1 && i < end; i++)
      rows[i]->symbol = symbol_among_namesakes(rows[i], &templates->arena);
  }
}

void find_templates(struct templates *templates, const struct snapshot *snapshot) {
  for (size_t i = 0; i < snapshot->functions.count; i++) {
    const struct function_row *row = snapshot->functions.rows[i];
    add_instance(templates, facts_of(&functions_kind, row), row->definition);
  }
  for (size_t k = 0; k < ROW_KIND_COUNT; k++) {
    const struct table *table = rows_of(snapshot, row_kinds[k]);
    for (size_t i = 0; has_facts(row_kinds[k]) && row_kinds[k]->file.type && i < table->count;
         i++) {
      struct facts row = facts_of(row_kinds[k], table->rows[i]);
      if (!find_instance(templates, row.symbol, NULL))
        add_instance(templates, row, 0);
    }
  }
  part_namesakes(templates);
}

const char *template_symbol(const struct templates *templates, const char *name, const char *symbol,
                            const char *file) {
  const struct instance *instance = find_instance(templates, symbol, file);
  instance = instance ? instance : find_instance(templates, symbol, NULL);
  return instance && strcmp(instance->definition->name, name) == 0 ? instance->definition->symbol
                                                                   : name;
}
