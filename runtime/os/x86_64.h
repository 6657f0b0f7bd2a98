/* See processor.h. */
#ifndef INSTR_OS_X86_64_H
#define INSTR_OS_X86_64_H

#include "abi/abi.h"

#include <asm/prctl.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>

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

static inline bool has_thread_pointer(void) {
  char *pointer = 0;
  return system_call(SYS_arch_prctl, ARCH_GET_FS, (long)&pointer, 0, 0, 0, 0) != 0 || pointer;
}

static inline void set_thread_pointer(char *pointer) {
  *(char **)pointer = pointer;
  system_call(SYS_arch_prctl, ARCH_SET_FS, (long)pointer, 0, 0, 0, 0);
}

static inline long tls_offset_of_executable(uint64_t size, uint64_t alignment) {
  return -(long)((size + alignment - 1) & -alignment);
}

/* Two words of glibc's thread control block that it leaves zero. Generated code reads the first. */
#define ZERO_WORD_OFFSET ABI_X86_64_ZERO_WORD
#define SPARE_WORD_OFFSET 0x38

static inline uint64_t thread_word(intptr_t offset) {
  uint64_t word;
  __asm__ volatile("mov %%fs:(%1), %0" : "=r"(word) : "r"(offset));
  return word;
}

struct floating_state {
  uint32_t x87[7];
  uint32_t sse;
};

static const uint16_t usual_x87 = 0x37f;
static const uint32_t usual_sse = 0x1f80;

static inline void floating_hold(struct floating_state *saved) {
  __asm__ volatile("fnstenv %0\n\tfldcw %2\n\tstmxcsr %1\n\tldmxcsr %3"
                   : "=m"(saved->x87), "=m"(saved->sse)
                   : "m"(usual_x87), "m"(usual_sse)
                   : "memory");
}

static inline void floating_restore(const struct floating_state *saved) {
  __asm__ volatile("fldenv %0\n\tldmxcsr %1" : : "m"(saved->x87), "m"(saved->sse) : "memory");
}

/* Nothing that is done to a double changes the x87's flags, which are slow to save. But libc reads
   the rounding from there. */
struct double_state {
  uint16_t x87;
  uint32_t sse;
};

static inline void doubles_hold(struct double_state *saved) {
  __asm__ volatile("fnstcw %0\n\tfldcw %2\n\tstmxcsr %1\n\tldmxcsr %3"
                   : "=m"(saved->x87), "=m"(saved->sse)
                   : "m"(usual_x87), "m"(usual_sse)
                   : "memory");
}

static inline void doubles_restore(const struct double_state *saved) {
  __asm__ volatile("fldcw %0\n\tldmxcsr %1" : : "m"(saved->x87), "m"(saved->sse) : "memory");
}

/* GCC would use three instructions for an atomic's load and store. */
static inline void add_in_place(_Atomic uint64_t *value, uint64_t amount) {
  __asm__ volatile("addq %1, %0" : "+m"(*value) : "er"(amount) : "cc");
}

static inline void subtract_in_place(_Atomic uint64_t *value, uint64_t amount) {
  __asm__ volatile("subq %1, %0" : "+m"(*value) : "er"(amount) : "cc");
}

static inline void add_alone(_Atomic uint64_t *value, uint64_t amount) {
  add_in_place(value, amount);
}

static inline uint64_t swap_alone(_Atomic uint64_t *value, uint64_t expected, uint64_t fresh) {
  __asm__ volatile("cmpxchgq %2, %1" : "+a"(expected), "+m"(*value) : "r"(fresh) : "cc", "memory");
  return expected;
}

static inline void store_stack_pointer(uintptr_t *place) {
  __asm__ volatile("mov %%rsp, %0" : "=m"(*place));
}

static inline void relax(void) { __builtin_ia32_pause(); }

#define VDSO_CLOCK "__vdso_clock_gettime"
#define CYCLE_CLOCK_SOURCE "tsc"
static inline uint64_t cycle_count(void) { return __builtin_ia32_rdtsc(); }

static inline uintptr_t return_address_of(const void *frame) {
  return ((const uintptr_t *)frame)[-1];
}

#define KEPT_CALL_MARK ABI_X86_64_KEPT_CALL

#define GATES_HAVE_BREAKPOINT true
static inline void breakpoint(void) { __asm__ volatile("int3"); }

void call_keeping_vectors(void (*function)(void *), void *argument);

#endif
