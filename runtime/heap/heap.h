/* The heap library stands in front of whatever allocator a process has. allocator.c finds each
   allocation, by any route, and has two uses:

   libinstr-heap.so   Sweep preloads it, to fail allocations and check blocks: see preloaded.h.
   libinstr-heap.o    instr-gcc links it into an executable, for memory=: linked.c and sizes.c. */
#ifndef INSTR_HEAP_HEAP_H
#define INSTR_HEAP_HEAP_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Either form is there from the start, so it has static TLS. */
extern _Thread_local __attribute__((tls_model("initial-exec"))) struct heap_thread {
  volatile int depth; /* what an allocator calls in turn is not failed */
  volatile bool entered;
  const void *volatile deleting; /* the block that operator delete has in hand */
  volatile uintptr_t newest; /* the last block, inverted so as not to hide it from a leak checker */
} heap_thread;

/* The definitions that ours hide. */
struct allocator {
  void *(*malloc)(size_t);
  void *(*calloc)(size_t, size_t);
  void *(*realloc)(void *, size_t);
  void *(*reallocarray)(void *, size_t, size_t);
  void *(*aligned_alloc)(size_t, size_t);
  void *(*memalign)(size_t, size_t);
  void *(*valloc)(size_t);
  void *(*pvalloc)(size_t);
  int (*posix_memalign)(void **, size_t, size_t);
  char *(*strdup)(const char *);
  char *(*strndup)(const char *, size_t);
  void (*free)(void *);
  void *(*dlopen)(const char *, int);
  void *(*dlmopen)(long, const char *, int);
};
const struct allocator *next_allocator(void);

/* Where the executable or library that has this address starts, or NULL. */
void *module_base(const void *address);

/* Defines `name` so that a program's own may replace it. Stacks take the stronger name, and leave
   the frame out as instr's. */
#define HEAP_FUNCTION(type, name, parameters)                                                      \
  __attribute__((visibility("default"))) type __instr_heap_##name parameters;                      \
  __attribute__((weak, alias("__instr_heap_" #name), visibility("default"))) type name parameters; \
  type __instr_heap_##name parameters

static inline void *no_memory(void) {
  errno = ENOMEM;
  return NULL;
}

/* Whether the names malloc, calloc, realloc and free lead here. */
bool is_first_allocator(void);

/* Each form defines these. */

/* Numbers one allocation. `caller` is where `function` will return to. */
bool allocation_fails(const char *function, const void *caller);
void block_made(void *block, size_t size, const void *caller);
/* Before the allocator has it back, since another thread may then get the same address. Returns the
   block to give it, which is this one unless `may_hold`, and may then be NULL. */
void *block_freed(void *block, const void *caller, bool may_hold);
/* Before realloc, for the block or NULL that it is given. If realloc fails, block_stayed follows,
   with this call's result. If not, block_made follows for any new block, and then block_moved. */
uint64_t block_may_move(void *block, const void *caller);
void block_stayed(void *block, uint64_t account);
void block_moved(void *block, const void *caller);
void library_loads_apart(void);

/* sizes.c: the size of each live block. These take no lock. */

/* False if there is no room. */
bool sizes_put(const void *block, size_t size);
/* Zero if it is unknown. */
size_t sizes_take(const void *block);

#endif
