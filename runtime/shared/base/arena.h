/* Memory that is freed all at once. An arena is not thread-safe. */
#ifndef INSTR_BASE_ARENA_H
#define INSTR_BASE_ARENA_H

#include <stdbool.h>
#include <stddef.h>

/* A zeroed arena is empty. */
struct arena {
  struct arena_block *blocks;
  char *next;
  size_t room;
  bool failed; /* some allocation has returned NULL */
};

/* Returns zeroed memory aligned for any type, or NULL. */
void *arena_allocate(struct arena *arena, size_t size);
char *arena_copy(struct arena *arena, const char *text, size_t length);
char *arena_string(struct arena *arena, const char *text);
void arena_free(struct arena *arena);

/* Joins strings, up to a NULL. Returns "" when out of memory. */
const char *arena_join(struct arena *arena, const char *const *parts);
#define ARENA_JOIN(arena, ...) arena_join(arena, (const char *const[]){__VA_ARGS__, NULL})

/* Each program that links this file supplies these, since the runtime cannot
   use malloc. pages_allocate returns zeroed memory, or NULL. */
void *pages_allocate(size_t size);
void pages_free(void *pages, size_t size);

#endif
