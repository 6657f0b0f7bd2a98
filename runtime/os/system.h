/* The kernel, reached without libc: a program may define its own `open` or
   `write`, and a hook may run before libc is ready or inside a signal handler.
   Nothing here touches errno or is a cancellation point. */
#ifndef INSTR_OS_SYSTEM_H
#define INSTR_OS_SYSTEM_H

#include "os/processor.h"

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>

/* SYSTEM(close, fd) returns the result, or a negated errno value. */
#define SYSTEM(...) SYSTEM_(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYSTEM_(name, a, b, c, d, e, f, ...)                                                       \
  system_call(SYS_##name, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

/* Returns the old mask, for signals_restore. */
uint64_t signals_block(void);
void signals_restore(uint64_t mask);

/* For assertions. */
static inline bool signals_are_blocked(void) {
  uint64_t mask = 0;
  SYSTEM(rt_sigprocmask, 0, 0, &mask, sizeof mask);
  return mask >> (SIGALRM - 1) & 1;
}

/* For a lock that is held. A yield would never let a thread of lower priority finish. */
void sleep_briefly(void);

/* Real pages may be larger, but each is a whole number of these. */
enum { SMALLEST_PAGE = 4096 };

/* Whether `address` is mapped and holds `value`. It may be unmapped meanwhile. */
bool memory_holds(const void *address, uint64_t value);
bool is_readable(const void *address);

/* These return 0 or an errno value. */

/* Writes at `offset`, or at the file's position if that is negative. Call it
   with signals blocked: it takes back a SIGPIPE or SIGXFSZ that it causes. */
int write_all(long file, const void *bytes, size_t size, int64_t offset);
/* Moves the pages at `from` in place of those at `address`. */
int move_pages_over(void *address, size_t size, void *from);

/* A sink's drain, whose target points to a descriptor held in a long. */
int drain_to_file(void *file, const char *bytes, size_t size);

#endif
