/* See processor.h. */
#ifndef INSTR_CORE_AARCH64_H
#define INSTR_CORE_AARCH64_H

#include <signal.h>
#include <stdint.h>
#include <sys/syscall.h>

static inline long system_call(long number, long a, long b, long c, long d, long e, long f) {
  register long x8 __asm__("x8") = number;
  register long x0 __asm__("x0") = a;
  register long x1 __asm__("x1") = b;
  register long x2 __asm__("x2") = c;
  register long x3 __asm__("x3") = d;
  register long x4 __asm__("x4") = e;
  register long x5 __asm__("x5") = f;
  __asm__ volatile("svc #0"
                   : "+r"(x0)
                   : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                   : "memory");
  return x0;
}

static inline char *thread_pointer(void) { return __builtin_thread_pointer(); }

static inline void relax(void) { __asm__ volatile("yield"); }

#define CYCLE_CLOCK_SOURCE "arch_sys_counter"
/* Without the barrier, a later read could give an earlier time. */
static inline uint64_t cycle_count(void) {
  uint64_t count;
  __asm__ volatile("isb\n\tmrs %0, cntvct_el0" : "=r"(count));
  return count;
}

/* A function keeps its return address where it likes, or in no frame at all. */
static inline uintptr_t return_address_of(const void *frame) {
  (void)frame;
  return 0;
}

/* A handler that returned from `brk` would meet it again. */
#define GATES_HAVE_BREAKPOINT false
static inline void breakpoint(void) {
  system_call(SYS_tkill, system_call(SYS_gettid, 0, 0, 0, 0, 0, 0), SIGTRAP, 0, 0, 0, 0);
}

/* The stubs have saved every vector register already. */
static inline void call_keeping_vectors(void (*function)(void *), void *argument) {
  function(argument);
}

#endif
