/* operator new and delete. The C++ library's are built on malloc and free, and are left to do all
   that the standard says. A sanitizer's and jemalloc's are not, so those are failed here. */
#include "heap/preloaded.h"

#include <dlfcn.h>
#include <link.h>

/* Any further arguments, a size, an alignment and std::nothrow, are each one word. */
typedef void *operator_function(size_t first, size_t second, size_t third);
typedef void handler(void);

/* clang-format off */
#define OPERATORS(NEW, NOTHROW_NEW, DELETE)                                                        \
  NEW(_Znwm, false) NEW(_Znam, false) NEW(_ZnwmSt11align_val_t, true)                              \
  NEW(_ZnamSt11align_val_t, true) NOTHROW_NEW(_ZnwmRKSt9nothrow_t, false)                          \
  NOTHROW_NEW(_ZnamRKSt9nothrow_t, false) NOTHROW_NEW(_ZnwmSt11align_val_tRKSt9nothrow_t, true)    \
  NOTHROW_NEW(_ZnamSt11align_val_tRKSt9nothrow_t, true)                                            \
  DELETE(_ZdlPv,) DELETE(_ZdaPv,) DELETE(_ZdlPvm,) DELETE(_ZdaPvm,)                                \
  DELETE(_ZdlPvSt11align_val_t,) DELETE(_ZdaPvSt11align_val_t,) DELETE(_ZdlPvmSt11align_val_t,)    \
  DELETE(_ZdaPvmSt11align_val_t,) DELETE(_ZdlPvRKSt9nothrow_t,) DELETE(_ZdaPvRKSt9nothrow_t,)      \
  DELETE(_ZdlPvSt11align_val_tRKSt9nothrow_t,) DELETE(_ZdaPvSt11align_val_tRKSt9nothrow_t,)
/* clang-format on */

struct hidden_operator {
  operator_function *function; /* NULL if the program started without a C++ library */
  bool is_standard;
  bool is_another_librarys; /* than malloc, so its blocks may lie within those of malloc */
};

#define FIELD(symbol, is_aligned) struct hidden_operator symbol;
static struct { OPERATORS(FIELD, FIELD, FIELD) } operators;

__attribute__((weak, visibility("default"))) handler *_ZSt15get_new_handlerv(void);
__attribute__((weak, visibility("default"))) handler _ZSt17__throw_bad_allocv;

static struct hidden_operator find_operator(const char *symbol) {
  void *function = dlsym(RTLD_NEXT, symbol);
  const void *file = loaded_file_of(function);
  return (struct hidden_operator){function, file == loaded_file_of(_ZSt15get_new_handlerv),
                                  file != loaded_file_of(next_allocator()->malloc)};
}

/* At the start, since dlsym clears the program's dlerror. One that failed would allocate. */
void find_operators(void) {
#define FIND(symbol, is_aligned) operators.symbol = find_operator(#symbol);
  if (_ZSt15get_new_handlerv || has_leak_sanitizer()) {
    OPERATORS(FIND, FIND, FIND)
  }
}

/* A C program may have loaded the C++ library for one plugin alone, out of RTLD_NEXT's sight. This
   is needed only once memory has run out. */
static handler *from_cxx_library(const char *symbol) {
  ENTER_ALLOCATOR();
  const char *name = "libstdc++.so.6";
  for (const struct link_map *each = _r_debug.r_map; each; each = each->l_next)
    name = find_text(each->l_name, "/libc++.so") ? each->l_name : name;
  void *library = dlopen(name, RTLD_LAZY);
  return library ? dlsym(library, symbol) : NULL;
}

static handler *new_handler(void) {
  handler *(*get)(void) = _ZSt15get_new_handlerv ? _ZSt15get_new_handlerv
                                                 : (handler * (*)(void))
                                                       from_cxx_library("_ZSt15get_new_handlerv");
  return get ? get() : NULL;
}

struct request {
  const struct hidden_operator *hidden;
  size_t size, second, third;
  bool is_aligned;
  const void *caller;
};

/* Returns NULL if this try has failed. */
static void *try_to_allocate(const struct request *request) {
  ENTER_ALLOCATOR();
  if (!depth && allocation_fails("operator new", request->caller))
    return no_memory();
  size_t size = request->size ? request->size : 1;
  void *block = request->hidden->function
                    ? request->hidden->function(request->size, request->second, request->third)
                : request->is_aligned ? next_allocator()->memalign(request->second, size)
                                      : next_allocator()->malloc(size);
  if (block && !request->hidden->is_another_librarys)
    block_made(block, request->size, request->caller);
  return block;
}

static void *allocate_or_throw(const struct request *request) {
  void *block;
  while (!(block = try_to_allocate(request))) {
    handler *action = new_handler();
    action = action ? action : _ZSt17__throw_bad_allocv;
    action = action ? action : from_cxx_library("_ZSt17__throw_bad_allocv");
    (action ? action : abort)();
  }
  return block;
}

/* A new-handler may throw, and C cannot catch that. The C++ library's own nothrow form can, and it
   calls the form that throws. */
static void *allocate_or_null(const struct request *request, const char *symbol) {
  bool may_have_handler = _ZSt15get_new_handlerv && _ZSt15get_new_handlerv();
  void *block = may_have_handler ? NULL : try_to_allocate(request);
  if (block || !new_handler())
    return block;
  return ((operator_function *)from_cxx_library(symbol))(request->size, request->second,
                                                         request->third);
}

static void release(const struct hidden_operator *hidden, void *block, size_t second, size_t third,
                    const void *caller) {
  if (block && !hidden->is_another_librarys) {
    block_freed(block, caller, false);
    heap_thread.deleting = block;
  }
  if (hidden->function)
    hidden->function((size_t)block, second, third);
  else
    next_allocator()->free(block);
  heap_thread.deleting = NULL;
}

#define DEFINE(symbol, otherwise)                                                                  \
  INTERPOSED void *symbol(size_t first, size_t second, size_t third) {                             \
    const struct hidden_operator *hidden = &operators.symbol;                                      \
    const void *caller = __builtin_return_address(0);                                              \
    return hidden->is_standard ? hidden->function(first, second, third) : (otherwise);             \
  }
#define REQUEST(is_aligned) (&(struct request){hidden, first, second, third, is_aligned, caller})
#define NEW(symbol, is_aligned) DEFINE(symbol, allocate_or_throw(REQUEST(is_aligned)))
#define NOTHROW_NEW(symbol, is_aligned)                                                            \
  DEFINE(symbol, allocate_or_null(REQUEST(is_aligned), #symbol))
#define DELETE(symbol, unused)                                                                     \
  DEFINE(symbol, (release(hidden, (void *)first, second, third, caller), NULL))

OPERATORS(NEW, NOTHROW_NEW, DELETE)
