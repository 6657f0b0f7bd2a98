/* The heap library stands in front of whatever allocator a process has. allocator.c finds each
   allocation, by any route, and has two uses:

   libinstr-heap.so   Sweep preloads it, to fail allocations: preloaded.c and failures.c.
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
#define STAND_IN(type, name, parameters)                                                           \
  __attribute__((visibility("default"))) type __instr_heap_##name parameters;                      \
  __attribute__((weak, alias("__instr_heap_" #name), visibility("default"))) type name parameters; \
  type __instr_heap_##name parameters

static inline void *no_memory(void) {
  errno = ENOMEM;
  return NULL;
}

/* Whether the names malloc, calloc and realloc lead here. */
bool stands_in_for_malloc(void);

/* Each form defines these. */

/* Numbers one allocation. `caller` is where `function` will return to. */
bool allocation_fails(const char *function, const void *caller);
void block_made(void *block, size_t size);
/* Before a block, or NULL, is freed or moved. Returns its size, to restore if it stays. */
size_t block_forget(void *block);
void block_restore(void *block, size_t size);

/* sizes.c: the size of each live block. These take no lock. */

/* False if there is no room. */
bool sizes_put(const void *block, size_t size);
/* Zero if it is unknown. */
size_t sizes_take(const void *block);

#endif
