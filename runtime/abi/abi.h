/* The contract between generated code and the runtime, for C, C++ and assembly.

   A *module* is an executable or a shared library. The linker gathers three
   sections in each: records (abi/record.h), slots and gates.

   A slot says which functions it counts. The count itself is in a thread's own
   block, at the same offset as the slot has in its section. The module has one
   word of initial-exec TLS for the distance between the two, so a count is

       ++*(uint64_t *)((char *)&slot + tls_word)

   The word starts as ABI_NO_BLOCK, so a negative sum means "no block yet". */
#ifndef INSTR_ABI_ABI_H
#define INSTR_ABI_ABI_H

/* A stale object fails to link, and a missing library names itself. */
#define ABI_SYMBOL(name) __instr_##name##_v1_link_with_libinstr
#define ABI_QUOTE_(text) #text
#define ABI_QUOTE(text) ABI_QUOTE_(text)

/* Ordinary C calls, from the module's constructor and destructor. */
#define ABI_OPEN ABI_SYMBOL(open)
#define ABI_CLOSE ABI_SYMBOL(close)
/* Stubs that keep every register. Each processor's file in plugin/ shows their use. */
#define ABI_ATTACH ABI_SYMBOL(attach)
#define ABI_GATE ABI_SYMBOL(gate)

/* Ordinary C calls too. Each _ENTER takes a struct abi_scope and the caller's frame,
   or a context's name. It returns a number for the matching _LEAVE. */
#define ABI_TIME_ENTER ABI_SYMBOL(time_enter)
#define ABI_TIME_LEAVE ABI_SYMBOL(time_leave)
#define ABI_MEMORY_ENTER ABI_SYMBOL(memory_enter)
#define ABI_MEMORY_LEAVE ABI_SYMBOL(memory_leave)
#define ABI_CONTEXT_ENTER ABI_SYMBOL(context_enter)
#define ABI_CONTEXT_LEAVE ABI_SYMBOL(context_leave)
/* (bool succeeded, size_t count, size_t size) */
#define ABI_ALLOCATED ABI_SYMBOL(allocated)
/* Each _BEFORE returns a number for its _AFTER. */
#define ABI_BEFORE_SETJMP ABI_SYMBOL(before_setjmp)
#define ABI_AFTER_SETJMP ABI_SYMBOL(after_setjmp)
#define ABI_BEFORE_SWITCH ABI_SYMBOL(before_switch)
#define ABI_AFTER_SWITCH ABI_SYMBOL(after_switch)
/* Named by an object with loops, to link the code that reports them. */
#define ABI_LOOPS ABI_SYMBOL(loops)

#define ABI_NO_BLOCK 0x8000000000000000
#define ABI_SLOT_SIZE 8
#define ABI_RED_ZONE 128

/* A loop has a run of slots, of which only the first has a record. Slot
   ABI_LOOP_REACHED + N counts the runs that got to trip number 2^N. */
#define ABI_LOOP_ENTRIES 0
#define ABI_LOOP_ITERATIONS 1
#define ABI_LOOP_MAX 2
#define ABI_LOOP_REACHED 3
#define ABI_LOOP_POWERS 64
#define ABI_LOOP_SLOTS (ABI_LOOP_REACHED + ABI_LOOP_POWERS)

/* The bits of a gate's verdict. */
#define ABI_VERDICT_SKIP 1
#define ABI_VERDICT_BREAK 2

#ifndef __ASSEMBLER__
#include <stdint.h>

/* Fields have the same width on every target, so the plugin may use offsetof.
   Each int32_t is a distance from the field itself, and needs no relocation. */

struct abi_section {
  int32_t start;
  int32_t stop;
};

struct abi_module {
  uint64_t state; /* the runtime's; zero at first */
  struct abi_section records;
  struct abi_section slots;
  struct abi_section gates;
};

/* Calls that always come together share a slot. The further functions follow in
   a chain of these, outside the section. */
struct abi_slot {
  int32_t record; /* or zero */
  int32_t next;   /* or zero */
};

struct abi_gate {
  uint64_t state;  /* ABI_GATE_DORMANT, ABI_GATE_UNBOUND or the runtime's own */
  int64_t integer; /* what a skipped call returns, by its type */
  double real;
  int32_t record;
  int32_t unused;
};

struct abi_scope {
  uint32_t number; /* the runtime's; zero at first */
  int32_t record;
};

#define ABI_GATE_DORMANT 0
#define ABI_GATE_UNBOUND 1

#endif
#endif
