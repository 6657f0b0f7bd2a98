/* The lock and the memory that all copies of the runtime share. */
#ifndef INSTR_OS_STATE_H
#define INSTR_OS_STATE_H

#include "os/lock.h"
#include "shared/base/arena.h"
#include "shared/base/assertion.h"
#include "shared/base/message_log.h"
#include "shared/base/span.h"

#define HIDDEN __attribute__((visibility("hidden")))

struct os_state {
  struct lock lock;
  size_t page_size;
  /* Set aside at the start, for a program that then uses up its address space. */
  char *spare_pages;
  _Atomic size_t spare_size;
  /* A byte that the kernel clears in a child with memory of its own, and not in one of vfork. */
  volatile bool *is_same_memory;
  /* The file that was descriptor 2 at the start, and where messages go once it no longer is. */
  uint64_t stderr_device;
  uint64_t stderr_inode;
  enum { STDERR_UNSAFE, STDERR_IF_ASKED, STDERR_SAFE } stderr_safety;
  struct message_log *_Atomic log;
  struct span run_settings; /* see enclosing_run.h */
  struct arena arena;
  _Alignas(16) char first_memory[4096]; /* the arena's, which saves a page */
};

/* NULL until the layer above has found it. */
extern HIDDEN struct os_state *os;

/* Whether this thread has the runtime's one lock, which process.h takes. */
static inline bool holds_lock(void) { return lock_is_mine(&os->lock); }

#endif
