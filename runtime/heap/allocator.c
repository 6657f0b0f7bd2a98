/* The C functions that allocate and free. A sanitizer's strdup does not call malloc, so it is here
 * too. */
#include "heap/heap.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

_Thread_local __attribute__((tls_model("initial-exec"))) struct heap_thread heap_thread;

#ifdef __x86_64__
static const char first_version[] = "GLIBC_2.2.5", c11_version[] = "GLIBC_2.16";
#else
static const char first_version[] = "GLIBC_2.17", c11_version[] = "GLIBC_2.17";
#endif

void *module_base(const void *address) {
  Dl_info found;
  return dladdr(address, &found) ? found.dli_fbase : NULL;
}

/* libc_malloc_debug.so answers only to a version, and other allocators only without one. */
static void *find_next(const char *name, const char *version) {
  void *plain = dlsym(RTLD_NEXT, name);
  void *versioned = version ? dlvsym(RTLD_NEXT, name, version) : plain;
  bool hides_libc = versioned != plain &&
                    module_base(plain) == module_base(dlsym(RTLD_NEXT, "gnu_get_libc_version"));
  return hides_libc ? versioned : plain;
}

/* All at the first call, since a later dlsym would clear the program's dlerror. */
const struct allocator *next_allocator(void) {
  static struct allocator next;
  static atomic_bool found;
  if (found)
    return &next;
#define FIND(name, version) next.name = find_next(#name, version)
  FIND(malloc, first_version);
  FIND(calloc, first_version);
  FIND(realloc, first_version);
  FIND(memalign, first_version);
  FIND(valloc, first_version);
  FIND(pvalloc, first_version);
  FIND(posix_memalign, first_version);
  FIND(free, first_version);
  FIND(aligned_alloc, c11_version);
  FIND(reallocarray, NULL);
  FIND(strdup, NULL);
  FIND(strndup, NULL);
  FIND(dlopen, NULL);
  FIND(dlmopen, NULL);
  found = true;
  return &next;
}

static bool enter(void) {
  heap_thread.entered = true;
  heap_thread.newest = 0;
  return heap_thread.depth++ == 0;
}

/* strdup and its like hand on the block that they got from malloc. The depth cannot tell that,
   since a signal handler may have jumped out of an earlier call. */
static bool is_new(const void *block) {
  bool differs = ~(uintptr_t)block != heap_thread.newest;
  heap_thread.newest = ~(uintptr_t)block;
  return block && differs;
}

#define CALLER __builtin_return_address(0)
#define FAILS(name) allocation_fails(#name, CALLER)

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define ALLOCATOR(type, name, parameters, arguments, bytes)                                        \
  HEAP_FUNCTION(type *, name, parameters) {                                                        \
    bool outermost = enter();                                                                      \
    type *block = outermost && FAILS(name) ? no_memory() : next_allocator()->name arguments;       \
    if (is_new(block))                                                                             \
      block_made(block, bytes, CALLER);                                                            \
    heap_thread.depth--;                                                                           \
    return block;                                                                                  \
  }

/* With a size of zero, these free the old block. */
#define REALLOCATOR(name, parameters, arguments, is_zero, bytes)                                   \
  HEAP_FUNCTION(void *, name, parameters) {                                                        \
    bool outermost = enter();                                                                      \
    bool frees = old && (is_zero);                                                                 \
    uint64_t account = block_may_move(old, CALLER);                                                \
    void *block =                                                                                  \
        outermost && !frees && FAILS(name) ? no_memory() : next_allocator()->name arguments;       \
    if (is_new(block))                                                                             \
      block_made(block, bytes, CALLER);                                                            \
    if (block || frees)                                                                            \
      block_moved(old, CALLER);                                                                    \
    else                                                                                           \
      block_stayed(old, account);                                                                  \
    heap_thread.depth--;                                                                           \
    return block;                                                                                  \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

ALLOCATOR(void, malloc, (size_t size), (size), size)
ALLOCATOR(void, calloc, (size_t count, size_t size), (count, size), (count * size))
ALLOCATOR(void, aligned_alloc, (size_t alignment, size_t size), (alignment, size), size)
ALLOCATOR(void, memalign, (size_t alignment, size_t size), (alignment, size), size)
ALLOCATOR(void, valloc, (size_t size), (size), size)
ALLOCATOR(void, pvalloc, (size_t size), (size), size)
ALLOCATOR(char, strdup, (const char *text), (text), strlen(block) + 1)
ALLOCATOR(char, strndup, (const char *text, size_t size), (text, size), strlen(block) + 1)
REALLOCATOR(realloc, (void *old, size_t size), (old, size), !size, size)
REALLOCATOR(reallocarray, (void *old, size_t count, size_t size), (old, count, size),
            !count || !size, (count * size))

HEAP_FUNCTION(int, posix_memalign, (void **block, size_t alignment, size_t size)) {
  bool outermost = enter();
  int error = outermost && FAILS(posix_memalign)
                  ? ENOMEM
                  : next_allocator()->posix_memalign(block, alignment, size);
  if (!error && is_new(*block))
    block_made(*block, size, CALLER);
  heap_thread.depth--;
  return error;
}

HEAP_FUNCTION(void, free, (void *block)) {
  heap_thread.entered = true;
  next_allocator()->free(block ? block_freed(block, CALLER, true) : NULL);
}

/* A library that is loaded apart finds libc's malloc first. These must end in tail calls, since
   the loader takes its search path from the caller. */
HEAP_FUNCTION(void *, dlopen, (const char *file, int mode)) {
  if (mode & RTLD_DEEPBIND)
    library_loads_apart();
  return next_allocator()->dlopen(file, mode);
}

HEAP_FUNCTION(void *, dlmopen, (Lmid_t list, const char *file, int mode)) {
  if (list != LM_ID_BASE || mode & RTLD_DEEPBIND)
    library_loads_apart();
  return next_allocator()->dlmopen(list, file, mode);
}

bool is_first_allocator(void) {
  return dlsym(RTLD_DEFAULT, "malloc") == (void *)__instr_heap_malloc &&
         dlsym(RTLD_DEFAULT, "calloc") == (void *)__instr_heap_calloc &&
         dlsym(RTLD_DEFAULT, "realloc") == (void *)__instr_heap_realloc &&
         dlsym(RTLD_DEFAULT, "free") == (void *)__instr_heap_free;
}
