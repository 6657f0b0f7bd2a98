/* See processor.h. */
#ifndef INSTR_OS_AARCH64_H
#define INSTR_OS_AARCH64_H

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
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

static inline bool has_thread_pointer(void) {
  char *pointer;
  __asm__ volatile("mrs %0, tpidr_el0" : "=r"(pointer));
  return pointer;
}

static inline void set_thread_pointer(char *pointer) {
  __asm__ volatile("msr tpidr_el0, %0" : : "r"(pointer) : "memory");
}

static inline long tls_offset_of_executable(uint64_t size, uint64_t alignment) {
  (void)size;
  return alignment > 16 ? (long)alignment : 16;
}

#define ZERO_WORD_OFFSET 0
/* A word of the thread control block that glibc does not use. */
#define SPARE_WORD_OFFSET 8

static inline uint64_t thread_word(intptr_t offset) {
  return offset ? *(volatile uint64_t *)(thread_pointer() + offset) : 0;
}

struct floating_state {
  uint64_t control;
  uint64_t status;
};

static inline void floating_hold(struct floating_state *saved) {
  __asm__ volatile("mrs %0, fpcr\n\tmrs %1, fpsr\n\tmsr fpcr, xzr"
                   : "=r"(saved->control), "=r"(saved->status)
                   :
                   : "memory");
}

static inline void floating_restore(const struct floating_state *saved) {
  __asm__ volatile("msr fpcr, %0\n\tmsr fpsr, %1"
                   :
                   : "r"(saved->control), "r"(saved->status)
                   : "memory");
}

struct double_state {
  struct floating_state all;
};

static inline void doubles_hold(struct double_state *saved) { floating_hold(&saved->all); }
static inline void doubles_restore(const struct double_state *saved) {
  floating_restore(&saved->all);
}

static inline void add_in_place(_Atomic uint64_t *value, uint64_t amount) {
  atomic_store_explicit(value, atomic_load_explicit(value, memory_order_relaxed) + amount,
                        memory_order_release);
}

static inline void subtract_in_place(_Atomic uint64_t *value, uint64_t amount) {
  add_in_place(value, -amount);
}

static inline void add_alone(_Atomic uint64_t *value, uint64_t amount) {
  atomic_fetch_add_explicit(value, amount, memory_order_relaxed);
}

static inline uint64_t swap_alone(_Atomic uint64_t *value, uint64_t expected, uint64_t fresh) {
  atomic_compare_exchange_strong(value, &expected, fresh);
  return expected;
}

static inline void store_stack_pointer(uintptr_t *place) {
  __asm__ volatile("mov %0, sp" : "=r"(*place));
}

static inline void relax(void) { __asm__ volatile("yield"); }

#define VDSO_CLOCK "__kernel_clock_gettime"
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

#define KEPT_CALL_MARK ABI_AARCH64_KEPT_CALL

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
