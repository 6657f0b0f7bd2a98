/* The runtime's memory, behind pages_allocate (shared/base/arena.h). */
#ifndef INSTR_OS_PAGES_H
#define INSTR_OS_PAGES_H

#include "os/message.h"
#include "os/state.h"

/* Once in a process. */
void pages_start(void);

static inline size_t page_size(void) { return os->page_size; }
static inline size_t whole_pages(size_t size) { return (size + page_size() - 1) & -page_size(); }

/* Zeroed memory that lasts as long as the process. */
static inline struct arena *permanent_arena(void) {
  ASSERT(holds_lock());
  return &os->arena;
}

static inline void *permanent_allocate(size_t size) {
  return required(arena_allocate(permanent_arena(), size));
}

#endif
