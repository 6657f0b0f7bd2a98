#include "shared/base/arena.h"

#include <stdint.h>
#include <string.h>

enum { ALIGNMENT = 16, BLOCK_SIZE = 64 * 1024 };

struct arena_block {
  _Alignas(ALIGNMENT) struct arena_block *older;
  size_t size;
};

static char *add_block(struct arena *arena, size_t room) {
  struct arena_block *block = pages_allocate(sizeof *block + room);
  if (!block) {
    arena->failed = true;
    return NULL;
  }
  *block = (struct arena_block){arena->blocks, sizeof *block + room};
  arena->blocks = block;
  return (char *)(block + 1);
}

void *arena_allocate(struct arena *arena, size_t size) {
  if (size > SIZE_MAX / 2) {
    arena->failed = true;
    return NULL;
  }
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
  /* A block each, so that ASan sees where an allocation ends. */
  return add_block(arena, size);
#endif
  size = size ? (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT : ALIGNMENT;
  if (size > BLOCK_SIZE / 4)
    return add_block(arena, size);
  if (size > arena->room) {
    size_t room = BLOCK_SIZE - sizeof(struct arena_block);
    char *fresh = add_block(arena, room);
    if (!fresh)
      return NULL;
    arena->next = fresh;
    arena->room = room;
  }
  void *memory = arena->next;
  arena->next += size;
  arena->room -= size;
  return memory;
}

char *arena_copy(struct arena *arena, const char *text, size_t length) {
  char *copy = arena_allocate(arena, length + 1);
  return copy ? memcpy(copy, text, length) : NULL;
}

char *arena_string(struct arena *arena, const char *text) {
  return arena_copy(arena, text, strlen(text));
}

void arena_free(struct arena *arena) {
  while (arena->blocks) {
    struct arena_block *block = arena->blocks;
    arena->blocks = block->older;
    pages_free(block, block->size);
  }
  *arena = (struct arena){0};
}

const char *arena_join(struct arena *arena, const char *const *parts) {
  size_t size = 1;
  for (size_t i = 0; parts[i]; i++)
    size += strlen(parts[i]);
  char *text = arena_allocate(arena, size);
  for (size_t i = 0, used = 0; text && parts[i]; i++) {
    size_t length = parts[i + 1] ? strlen(parts[i]) : size - 1 - used;
    memcpy(text + used, parts[i], length);
    used += length;
  }
  return text ? text : "";
}
