/* The library that bisect and sweep preload into each process of a trial. It notes crashes and
   sanitizers' reports, and starts LeakSanitizer. It starts before libc and the sanitizers do. */
#ifndef INSTR_PROBE_PROBE_H
#define INSTR_PROBE_PROBE_H

#include "trial/trace.h"

#include <dlfcn.h>

#define INTERPOSED __attribute__((visibility("default")))

/* The definition that ours hides. */
#define NEXT(function)                                                                             \
  __extension__({                                                                                  \
    static void *_Atomic found;                                                                    \
    if (!found)                                                                                    \
      found = dlsym(RTLD_NEXT, #function);                                                         \
    (__typeof__(function) *)(void *)found;                                                         \
  })

extern struct tracer tracer;

/* The heap library defines these. */
__attribute__((weak)) bool heap_start(void);
__attribute__((weak)) bool heap_is_replaced(void);

/* signals.c */
void watch_fatal_signals(void);

/* leaks.c: runs the program again with LeakSanitizer, if INSTR_LEAKS names that and it is `wanted`.
   Its children are left to choose for themselves. */
void start_leak_checker(bool wanted, char **arguments, char **environment);
bool has_leak_checker(void);
bool has_sanitizer(void);
/* Old pointers in dead frames would hide a leak. */
void wipe_dead_frames(void);

#endif
