/* For the code that runs at every timed call or event. */
#ifndef INSTR_OS_HOT_H
#define INSTR_OS_HOT_H

#include "os/processor.h"

#include <stdatomic.h>
#include <stdint.h>
#include <sys/single_threaded.h>

#define HOT static inline __attribute__((always_inline))
#define COLD static __attribute__((noinline, cold))
#define RARELY(condition) __builtin_expect(!!(condition), 0)

/* For values that have one writer at a time, and are atomic only for their readers. */
#define LOAD(value) atomic_load_explicit(&(value), memory_order_relaxed)
#define STORE(place, value) atomic_store_explicit(&(place), value, memory_order_release)

/* The writer's own reading of a 64-bit one, which GCC may fold into another instruction. */
#define OWN(value) (*(const uint64_t *)&(value))

HOT void add(_Atomic uint64_t *value, uint64_t amount) { add_in_place(value, amount); }

/* Atomic changes. A program that has had only one thread does not pay for others. */
HOT void add_shared(_Atomic uint64_t *value, uint64_t amount) {
  if (__libc_single_threaded)
    add_alone(value, amount);
  else
    *value += amount;
}

HOT bool swap_shared(_Atomic uint64_t *value, uint64_t expected, uint64_t fresh) {
  return __libc_single_threaded ? swap_alone(value, expected, fresh) == expected
                                : atomic_compare_exchange_strong(value, &expected, fresh);
}

#endif
