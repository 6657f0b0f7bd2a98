/* The parts of libinstr-heap.so. It fails the allocations that a trial names, and it checks what
   the program does with its blocks. The program's own allocator still gives every other answer. */
#ifndef INSTR_HEAP_PRELOADED_H
#define INSTR_HEAP_PRELOADED_H

#include "heap/heap.h"
#include "probe/probe.h"

static inline void restore_depth(const int *depth) { heap_thread.depth = *depth; }
/* Until the block ends, even by an exception, this thread's allocations are not failed. */
#define ENTER_ALLOCATOR()                                                                          \
  __attribute__((cleanup(restore_depth))) const int depth = heap_thread.depth++

/* preloaded.c */

/* The thread pointer of the thread with which the program started. */
const char *first_thread_pointer(void);
/* In a replay, prints what this process has noted. */
void show_notes(void);

/* blocks.c: what is known of each block, from its allocation until its address is used again */

enum block_state {
  BLOCK_UNKNOWN,
  BLOCK_LIVE,
  BLOCK_LATE, /* it is live, and came after the failed allocation */
  BLOCK_FREED,
  BLOCK_KEPT,   /* it is live, and needs no pointer: the loader has it, or it came before libc */
  BLOCK_MOVING, /* in realloc */
};

struct block {
  uintptr_t start;
  size_t size;
  enum block_state state;
  record_id stack;   /* that allocated it, or freed it */
  bool is_inherited; /* through a fork */
};

enum block_checks { CHECKS_BAD_FREES = 1, CHECKS_UNKNOWN_POINTERS = 2, CHECKS_LEAKS = 4 };
/* With no checks, it stops following blocks. */
void block_checks_start(unsigned checks, const void *loader);
void block_checks_start_child(void);
/* Whether every block has been followed with its stack. */
bool blocks_allow_leak_check(void);
/* For a live block, what hits_so_far was once it had been allocated; or zero if that is unknown. */
int64_t hit_limit_of(const struct block *block);
/* Whether this stack is among the last to allocate, with no free since. */
bool is_among_last_stacks(record_id stack);
/* Those that are not free, in no order. */
void blocks_visit(bool inherited_too, void (*visit)(struct block block, void *context),
                  void *context);
/* Ends all the checks of this process, and records why. */
void stop_following_blocks(enum process_flag reason);

/* mappings.c */

/* At the start, since dlsym clears the program's dlerror. */
void find_mapping_functions(void);
void mappings_start_child(void);
const struct span *own_mappings(size_t *count);

/* leaks.c */

/* Call it at the start, while the modules are those that have static TLS. */
void measure_static_tls(void);
/* Notes the blocks that nothing points to. Returns how many, or -1 if it cannot tell. */
long check_for_leaks(const struct ending *ending, bool judges_inherited);

/* stale.c */

/* Call it as the allocation fails. */
void remember_stack(void);
/* Call this on the ending thread, on a stack of the tracer's, before the next. */
void find_young_frames(void);
/* Visits the words of the ending thread's innermost frames that may be pointers. Returns where the
   rest of its stack begins. */
const char *visit_young_frames(const struct ending *ending,
                               void (*visit)(uintptr_t word, void *context), void *context);

/* unwinder.c. Call it before any code of the program has run. */
void start_unwinder(void);

/* threads.c */

enum { REGISTER_WORDS = 128 };

struct stopped_thread {
  long id;
  int signal; /* that was on its way to the thread */
  const char *stack;
  const char *thread_pointer;
  uint64_t registers[REGISTER_WORDS];
};

/* Calls `work` while the process's other threads are stopped, perhaps from a helper process that
   shares its memory. Returns false, without calling it, if they cannot be stopped. */
typedef void stopped_work(const struct stopped_thread *threads, size_t count, void *context);
bool with_threads_stopped(stopped_work *work, void *context);

/* new.c */
void find_operators(void);

/* own_allocators.c */
void find_first_allocators(void);
/* The flags for those of the program's that do not lead to this library. */
uint32_t try_own_allocators(void);

#endif
