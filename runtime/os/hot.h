/* For the code that runs at every timed call or event. */
#ifndef INSTR_OS_HOT_H
#define INSTR_OS_HOT_H

#include "os/processor.h"

#include <stdatomic.h>
#include <stdint.h>

#define HOT static inline __attribute__((always_inline))
#define COLD static __attribute__((noinline, cold))
#define RARELY(condition) __builtin_expect(!!(condition), 0)

/* For values that have one writer at a time, and are atomic only for their readers. */
#define LOAD(value) atomic_load_explicit(&(value), memory_order_relaxed)
#define STORE(place, value) atomic_store_explicit(&(place), value, memory_order_release)

/* The writer's own reading of a 64-bit one, which GCC may fold into another instruction. */
#define OWN(value) (*(const uint64_t *)&(value))

HOT void add(_Atomic uint64_t *value, uint64_t amount) { add_in_place(value, amount); }

#endif
