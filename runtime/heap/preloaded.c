/* What only the preloaded library stands in for. A sanitizer's or jemalloc's operator new does not
   call malloc. */
#include "heap/heap.h"

#include "probe/probe.h"

#include <pthread.h>
#include <stdlib.h>

static void leave(const int *depth) { heap_thread.depth = *depth; }

/* An exception may pass through these. */
#define ENTER() __attribute__((cleanup(leave))) const int depth = heap_thread.depth++

/* It keeps no account. */
void block_made(void *block, size_t size) { (void)block, (void)size; }
void block_restore(void *block, size_t size) { (void)block, (void)size; }
size_t block_forget(void *block) {
  (void)block;
  return 0;
}

/* A sanitizer calls this for each new thread, and cannot go on if it fails. */
INTERPOSED int pthread_getattr_np(pthread_t which, pthread_attr_t *attributes) {
  if (!has_sanitizer() && !has_leak_checker())
    return NEXT(pthread_getattr_np)(which, attributes);
  ENTER();
  return NEXT(pthread_getattr_np)(which, attributes);
}

/* The executable's own malloc comes before any library's. */
bool heap_is_replaced(void) {
  ENTER();
  void *(*first_malloc)(size_t) = dlsym(RTLD_DEFAULT, "malloc");
  heap_thread.entered = false;
  free(first_malloc(1));
  return heap_thread.entered;
}

/* A C program may have loaded libstdc++ for one library alone, out of RTLD_NEXT's sight. */
static void *cxx_function(const char *symbol) {
  ENTER();
  void *function = dlsym(RTLD_NEXT, symbol);
  void *library = function ? NULL : dlopen("libstdc++.so.6", RTLD_LAZY);
  return library ? dlsym(library, symbol) : function;
}

/* As the standard says: returns if the new-handler may have found memory, and otherwise throws. */
static void handle_failed_new(void) {
  typedef void action(void);
  action *handler = ((action * (*)(void)) cxx_function("_ZSt15get_new_handlerv"))();
  (handler ? handler : (action *)cxx_function("_ZSt17__throw_bad_allocv"))();
}

static bool new_fails(const void *caller) {
  ENTER();
  return !depth && allocation_fails("operator new", caller);
}

/* Any further arguments, an alignment and std::nothrow, are each one word. */
#define OPERATOR_NEW(symbol, throws)                                                               \
  INTERPOSED void *symbol(size_t size, size_t second, size_t third) {                              \
    static void *_Atomic next;                                                                     \
    while (new_fails(__builtin_return_address(0))) {                                               \
      if (!(throws))                                                                               \
        return no_memory();                                                                        \
      handle_failed_new();                                                                         \
    }                                                                                              \
    ENTER();                                                                                       \
    if (!next)                                                                                     \
      next = cxx_function(#symbol);                                                                \
    return ((__typeof__(symbol) *)(void *)next)(size, second, third);                              \
  }

OPERATOR_NEW(_Znwm, true)
OPERATOR_NEW(_Znam, true)
OPERATOR_NEW(_ZnwmSt11align_val_t, true)
OPERATOR_NEW(_ZnamSt11align_val_t, true)
OPERATOR_NEW(_ZnwmRKSt9nothrow_t, false)
OPERATOR_NEW(_ZnamRKSt9nothrow_t, false)
OPERATOR_NEW(_ZnwmSt11align_val_tRKSt9nothrow_t, false)
OPERATOR_NEW(_ZnamSt11align_val_tRKSt9nothrow_t, false)
