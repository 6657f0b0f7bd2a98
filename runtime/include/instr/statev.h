/* Statistic events, with libFirm's names and file format.

   An *event* is a name and a number: "spills, 3". A *context* is a key and a
   value that hold for every event until it is popped: "function, main". Later,
   `instr events` groups the events by their contexts.

   Each thread has its own contexts. All calls are thread-safe, keep errno and copy
   their strings. Until stat_ev_begin or INSTR_STATEV starts it, a call is one test. */
#ifndef INSTR_STATEV_H
#define INSTR_STATEV_H

#include "linkage.h"

/* libFirm defines these names itself, and must link with the runtime. So the library has them under
   symbols of its own, and only a file that includes this header reaches those. */
#ifdef INSTR_DISABLE
#define stat_ev_enabled 0
#define INSTR_STATEV_IS_ON_ 0
#define INSTR_SYMBOL_(symbol)
#else
#define INSTR_SYMBOL_(symbol) __asm__(#symbol)
INSTR_EXTERN_ int stat_ev_enabled INSTR_SYMBOL_(__instr_ev_enabled);
#define INSTR_STATEV_IS_ON_ __builtin_expect(__atomic_load_n(&stat_ev_enabled, __ATOMIC_RELAXED), 0)
#endif

/* clang-format off */
/* Starts writing PREFIX.ev. Only keys and names that the extended regex `filter`
   matches somewhere are kept; NULL or "" keeps all. A failure gets one line on
   stderr. While INSTR_STATEV is in charge, these two do nothing. */
INSTR_FUNCTION_(void stat_ev_begin(const char *prefix, const char *filter) INSTR_SYMBOL_(__instr_ev_begin),
                ((void)prefix, (void)filter))
/* Closes the open contexts and the file. A normal exit does this too. */
INSTR_FUNCTION_(void stat_ev_end(void) INSTR_SYMBOL_(__instr_ev_end), (void)0)

INSTR_FUNCTION_(void __instr_ev_push(const char *key, const char *value), ((void)key, (void)value))
INSTR_FUNCTION_(__attribute__((__format__(__printf__, 2, 3)))
                void __instr_ev_push_format(const char *key, const char *format, ...), ((void)key, (void)format))
INSTR_FUNCTION_(void __instr_ev_pop(const char *key), (void)key)
INSTR_FUNCTION_(void __instr_ev_plain(const char *name), (void)name)
INSTR_FUNCTION_(void __instr_ev_signed(const char *name, int value), ((void)name, (void)value))
INSTR_FUNCTION_(void __instr_ev_unsigned(const char *name, unsigned long long value), ((void)name, (void)value))
INSTR_FUNCTION_(void __instr_ev_real(const char *name, double value), ((void)name, (void)value))
/* clang-format on */

/* A key that is already open is shadowed until the matching pop. */
INSTR_INLINE_ void stat_ev_ctx_push_str(const char *key, const char *value) {
  if (INSTR_STATEV_IS_ON_)
    __instr_ev_push(key, value);
}

/* (key, format, ...). The arguments are evaluated only while statev is on. */
#define stat_ev_ctx_push_fmt(...)                                                                  \
  (INSTR_STATEV_IS_ON_ ? __instr_ev_push_format(__VA_ARGS__) : (void)0)

/* `key` must be the one that this thread pushed last. */
INSTR_INLINE_ void stat_ev_ctx_pop(const char *key) {
  if (INSTR_STATEV_IS_ON_)
    __instr_ev_pop(key);
}

INSTR_INLINE_ void stat_ev(const char *name) {
  if (INSTR_STATEV_IS_ON_)
    __instr_ev_plain(name);
}

INSTR_INLINE_ void stat_ev_int(const char *name, int value) {
  if (INSTR_STATEV_IS_ON_)
    __instr_ev_signed(name, value);
}

INSTR_INLINE_ void stat_ev_ull(const char *name, unsigned long long value) {
  if (INSTR_STATEV_IS_ON_)
    __instr_ev_unsigned(name, value);
}

INSTR_INLINE_ void stat_ev_dbl(const char *name, double value) {
  if (INSTR_STATEV_IS_ON_)
    __instr_ev_real(name, value);
}

#endif
