/* The contract between generated code and the runtime, for C, C++ and assembly.

   A *module* is an executable or a shared library. The linker gathers nine sections in each:
   records (abi/record.h), slots, links, loops, gates, scopes, callers, files and settings.

   A slot says which functions it counts. The count itself is in a thread's own
   block, at the same offset as the slot has in its section. Each thread has one
   word for the distance between the two, so a count is

       ++*(uint64_t *)((char *)&slot + distance)

   The word starts as ABI_NO_BLOCK, so a negative sum means "no block yet".

   Code for an executable keeps the word in initial-exec TLS. In a library that would use up
   the loader's static TLS, so -fPIC code finds it in a table (process/thread_table.h):

       distance = *(uint64_t *)(*(uint64_t *)(thread_pointer + module.table_word) + module.entry)

   A file that is known to be part of an executable also has a TLS word of its own, with the address
   where the thread counts the file's slots. It starts as the address of some negative numbers, so
   the increment itself shows when there is no block yet:

       while (++file_word[index] < 0) attach_file(); */
#ifndef INSTR_ABI_ABI_H
#define INSTR_ABI_ABI_H

/* A stale object fails to link, and a missing library names itself. */
#define ABI_SYMBOL(name) __instr_##name##_v5_link_with_libinstr
#define ABI_QUOTE_(text) #text
#define ABI_QUOTE(text) ABI_QUOTE_(text)

/* Ordinary C calls, from the module's constructor and destructor. */
#define ABI_OPEN ABI_SYMBOL(open)
#define ABI_CLOSE ABI_SYMBOL(close)
/* Stubs that keep every register. Each processor's file in plugin/ shows their use. */
#define ABI_ATTACH ABI_SYMBOL(attach)
#define ABI_ATTACH_FILE ABI_SYMBOL(attach_file)
#define ABI_ATTACH_LOOP ABI_SYMBOL(attach_loop)
#define ABI_NEW_TARGET ABI_SYMBOL(new_target)
#define ABI_GATE ABI_SYMBOL(gate)

/* Ordinary C calls too. Each _ENTER takes a struct abi_scope and the caller's frame,
   or a context's name. It returns a number for the matching _LEAVE. */
#define ABI_TIME_ENTER ABI_SYMBOL(time_enter)
#define ABI_TIME_LEAVE ABI_SYMBOL(time_leave)
#define ABI_MEMORY_ENTER ABI_SYMBOL(memory_enter)
#define ABI_MEMORY_LEAVE ABI_SYMBOL(memory_leave)
#define ABI_CONTEXT_ENTER ABI_SYMBOL(context_enter)
#define ABI_CONTEXT_LEAVE ABI_SYMBOL(context_leave)
#define ABI_KEYS_WANTED ABI_SYMBOL(keys_wanted)
/* (address, offset, size), the last two in bits. Returns those bits, or else ABI_NO_ADDRESS. */
#define ABI_KEY_READ ABI_SYMBOL(key_read)
/* (key, enum abi_value_kind, bits, the most bytes that a string may have), for ABI_CONTEXT_LEAVE */
#define ABI_KEY_ENTER ABI_SYMBOL(key_enter)
/* (bool succeeded, size_t count, size_t size), after each call of an allocator by its name */
#define ABI_ALLOCATED ABI_SYMBOL(allocated)
/* (bool is_own), before each call of operator new, and on entering one that the program defines */
#define ABI_BEFORE_NEW ABI_SYMBOL(before_new)
/* Each _BEFORE returns a number for its _AFTER. */
#define ABI_BEFORE_SETJMP ABI_SYMBOL(before_setjmp)
#define ABI_AFTER_SETJMP ABI_SYMBOL(after_setjmp)
#define ABI_BEFORE_SWITCH ABI_SYMBOL(before_switch)
#define ABI_AFTER_SWITCH ABI_SYMBOL(after_switch)
/* First in an ifunc resolver that may reach another file. It is hidden and weak, since another
   module's copy may not be relocated yet. */
#define ABI_BEFORE_RESOLVER ABI_SYMBOL(before_resolver)
/* For a tail call out of a scope; see plugin/measures/hand_over.cc. _BEFORE takes the function's
   return address, or null. It returns zero if the function is to hand its scopes over and jump.
   Otherwise the function makes an ordinary call, then gives _AFTER that number and its frame. */
#define ABI_BEFORE_TAIL_CALL ABI_SYMBOL(before_tail_call)
#define ABI_AFTER_TAIL_CALL ABI_SYMBOL(after_tail_call)
/* (the number for _LEAVE, the frame), in place of _LEAVE */
#define ABI_TIME_HAND_OVER ABI_SYMBOL(time_hand_over)
#define ABI_MEMORY_HAND_OVER ABI_SYMBOL(memory_hand_over)
#define ABI_CONTEXT_HAND_OVER ABI_SYMBOL(context_hand_over)
/* (enum abi_process_call, the call's first two numbers that matter), before a call that makes,
   ends, reaps or confines a process. It returns an abi_process_call too: what this call will really
   do. */
#define ABI_BEFORE_PROCESS_CALL ABI_SYMBOL(before_process_call)
/* (what that returned, the call's result, where a wait has put its status) */
#define ABI_AFTER_PROCESS_CALL ABI_SYMBOL(after_process_call)
/* Stands in for the function of a `clone` that forks. Its argument is a struct abi_clone_start. */
#define ABI_CLONE_CHILD ABI_SYMBOL(clone_child)

/* In the .comment section of what was compiled with memory=, for instr-gcc to find. */
#define ABI_MEMORY_MARK "instr: measures memory"

/* Eight bytes of code that do nothing. They follow each call that ABI_AFTER_TAIL_CALL follows. */
#define ABI_X86_64_KEPT_CALL 0x74736e6900841f0f  /* nopl 0x74736e69(%rax,%rax) */
#define ABI_AARCH64_KEPT_CALL 0xf2ae8e7ff28dcd3f /* two of movk xzr */

#define ABI_NO_BLOCK 0x8000000000000000
#define ABI_X86_64_ZERO_WORD 0x40
#define ABI_SLOT_SIZE 8
#define ABI_RED_ZONE 128

/* A loop needs many counts, and most loops of a large program never run. So these come after the
   rest of a block, in the order of the section of loops, where a page takes no disk until it is
   used.

   The loop also has one ordinary slot. That has no record, and its `next` is the loop's abi_slot in
   the section of loops. In a block it is zero until ABI_ATTACH_LOOP, which gets its address, has
   claimed the pages. It then holds the distance from itself to the counts.

   Count ABI_LOOP_REACHED + N is of the runs that got to trip number 2^N. */
#define ABI_LOOP_ENTRIES 0
#define ABI_LOOP_ITERATIONS 1
#define ABI_LOOP_MAX 2
#define ABI_LOOP_REACHED 3
#define ABI_LOOP_POWERS 64
#define ABI_LOOP_SLOTS (ABI_LOOP_REACHED + ABI_LOOP_POWERS)

/* A function that calls through pointers has one slot for all those calls. That has no record, and
   its `next` leads to the function's key, in the section of callers. In a block it is zero, or the
   address of the thread's table of targets (shared/rows/format.h). Generated code searches that:

       cell = table + ABI_CELL_SIZE + (target * ABI_TARGET_FACTOR >> ABI_TARGET_SHIFT & table->mask)
       while (cell->address && cell->address != target) cell++;

   It adds one to the `calls` of the cell that it finds. Otherwise it gives the slot's address and
   the target to ABI_NEW_TARGET, which counts the call.

   A function that is counted by caller has a struct abi_nameplate just before its first
   instruction. So do its thunks. That is how the runtime learns whose address a target is. */
#define ABI_CELL_SIZE 32
#define ABI_TARGET_FACTOR 0x61c88647
#define ABI_TARGET_SHIFT 25
#define ABI_NAMEPLATE_MARK 0x79656b7274736e69 /* "instrkey" */

/* The bits of a gate's verdict. */
#define ABI_VERDICT_SKIP 1
#define ABI_VERDICT_BREAK 2

/* A watched hit first gets ABI_VERDICT_SKIP. On that path, if the gate has `watchers`, the code
   calls the stub for each argument that is not hidden, with this added to the gate's address. The
   last of those calls gives the true verdict. */
#define ABI_ARGUMENT_TAG 1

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
  /* Until the runtime sets these, they lead to `no_block`. */
  int64_t table_word;
  uint64_t entry;
  uint64_t no_block;
  struct abi_section files;
  struct abi_section links;
  struct abi_section settings; /* a distance to each record of a counter or a return value */
  struct abi_section loops;
  struct abi_section scopes;
  struct abi_section callers;
  uint64_t start; /* of its first segment; zero if the linker does not say */
};

struct abi_nameplate {
  uint64_t mark;
  uint64_t key; /* see shared/base/record.h */
};

struct abi_file {
  int32_t word_offset; /* from the thread pointer. Zero until the file's code has run. */
  int32_t module;
  int32_t slots;    /* the place among them that the word stands for */
  int32_t no_block; /* what the word starts as */
};

/* Calls that always come together share a slot. The further functions follow in
   a chain of these, in the section of links. */
struct abi_slot {
  int32_t record; /* or zero */
  int32_t next;   /* or zero */
};

/* What the 64 bits of an argument or a key are. */
enum abi_value_kind {
  ABI_VALUE_SIGNED = 'i',
  ABI_VALUE_UNSIGNED = 'u',
  ABI_VALUE_POINTER = 'p',
  ABI_VALUE_STRING = 's',
  ABI_VALUE_FLOAT = 'f',
  ABI_VALUE_DOUBLE = 'd',
  ABI_VALUE_HIDDEN = '?'
};

/* As a pointer argument: its variable is in registers, so it has no address. */
#define ABI_NO_ADDRESS 0x8000a11ca7ed0000

/* A gate's signature is one of the first two. Then each parameter has its kind, whether it fits
   the result's type, its name and a comma. */
#define ABI_HAS_RESULT 'r'
#define ABI_NO_RESULT 'v'
#define ABI_FITS '+'
#define ABI_MISFITS '-'

struct abi_gate {
  uint64_t state;  /* ABI_GATE_DORMANT, ABI_GATE_UNBOUND or the runtime's own */
  int64_t integer; /* what a skipped call returns, by its type */
  double real;
  uint64_t argument; /* or the parameter that it returns, from 1 */
  uint64_t watchers; /* threads that are about to show their arguments */
  int32_t record;
  int32_t signature;
};

/* While the `number` of a scope of time is ABI_SCOPE_ASLEEP, generated code need not call
   ABI_TIME_ENTER, and takes the result to be zero. It must not give zero to ABI_TIME_LEAVE. */
struct abi_scope {
  uint32_t number;       /* ABI_SCOPE_UNBOUND at first, and then the runtime's */
  uint32_t number_awake; /* the runtime's; zero at first */
  int32_t record;
};

#define ABI_SCOPE_ASLEEP 0
#define ABI_SCOPE_UNBOUND 0xffffffff

enum abi_process_call {
  ABI_CALL_OTHER,
  ABI_CALL_FORK, /* one that runs no fork handlers */
  ABI_CALL_VFORK,
  ABI_CALL_CLONE,   /* flags, and its function */
  ABI_CALL_SYSCALL, /* its number, and its first argument */
  ABI_CALL_EXIT,    /* status */
  ABI_CALL_EXEC,
  ABI_CALL_WAIT,
  ABI_CALL_WAITID,
  ABI_CALL_PRCTL, /* its option */
  ABI_CALL_SANDBOX
};

struct abi_clone_start {
  int (*function)(void *);
  void *argument;
};

#define ABI_GATE_DORMANT 0
#define ABI_GATE_UNBOUND 1
/* As the `integer` of a gate with RECORD_THROWS. */
#define ABI_GATE_THROW 0x7468726f77696e67

#endif
#endif
