/* See processor.h. */
#ifndef INSTR_CORE_X86_64_H
#define INSTR_CORE_X86_64_H

#include <stdint.h>

static inline long system_call(long number, long a, long b, long c, long d, long e, long f) {
  register long fourth __asm__("r10") = d;
  register long fifth __asm__("r8") = e;
  register long sixth __asm__("r9") = f;
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(a), "S"(b), "d"(c), "r"(fourth), "r"(fifth), "r"(sixth)
                   : "rcx", "r11", "memory");
  return number;
}

static inline char *thread_pointer(void) {
  char *pointer;
  __asm__("mov %%fs:0, %0" : "=r"(pointer));
  return pointer;
}

static inline void relax(void) { __builtin_ia32_pause(); }

#define CYCLE_CLOCK_SOURCE "tsc"
static inline uint64_t cycle_count(void) { return __builtin_ia32_rdtsc(); }

static inline uintptr_t return_address_of(const void *frame) {
  return ((const uintptr_t *)frame)[-1];
}

#define GATES_HAVE_BREAKPOINT true
static inline void breakpoint(void) { __asm__ volatile("int3"); }

void call_keeping_vectors(void (*function)(void *), void *argument);

#endif
