/* What the runtime's C code needs from the processor. Each has a header, and assembly
   for the stubs that generated code calls.

   system_call            returns the result or a negated errno value, and keeps errno
   thread_pointer         and has_thread_pointer, set_thread_pointer
   tls_offset_of_executable  from the thread pointer to a TLS segment of that size
   thread_word            the word at an offset from that; zero at ZERO_WORD_OFFSET
   floating_hold          saves the flags, traps and rounding, and sets the usual ones;
                          floating_restore puts them back
   doubles_hold           and doubles_restore: the same, for work with no long double
   add_in_place           and subtract_in_place, for a value with one writer: readers see it
                          before or after, and in order
   add_alone              is atomic for a signal handler, though not for another thread
   swap_alone             likewise stores a value if it finds the expected one, and returns
                          what it found
   store_stack_pointer    in as few instructions as can be
   relax                  for a spin loop
   cycle_count            and CYCLE_CLOCK_SOURCE, the kernel's name for that clock
   return_address_of      a running function's __builtin_dwarf_cfa(); 0 if unknown
   KEPT_CALL_MARK         from abi.h
   breakpoint             and GATES_HAVE_BREAKPOINT, if generated code does that itself
   call_keeping_vectors   for a hook that may reach libc, which uses more registers than
                          the runtime's own code does */
#ifndef INSTR_OS_PROCESSOR_H
#define INSTR_OS_PROCESSOR_H

#if defined __x86_64__
#include "os/x86_64.h"
#elif defined __aarch64__
#include "os/aarch64.h"
#else
#error "instr supports only x86-64 and AArch64"
#endif

/* Runs the function on another stack, which grows down from `top`. */
void call_on_stack(void (*function)(void *), void *argument, void *top);

#endif
