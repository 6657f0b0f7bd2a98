/* The contract between generated code and the runtime, for C, C++ and assembly.

   A *module* is an executable or a shared library. A *unit* is one assembly
   file within it. Each unit lists its functions, gates and settings as records
   (abi/record.h). The Nth function record owns the unit's Nth count slot, and
   the Nth gate record owns its Nth struct abi_gate.

   Each module has one word of initial-exec TLS, and a count is

       ++*(uint64_t *)(tls_word + unit->bias + 8 * slot)

   The word is zero until the thread has a block of slots. Then both it and the
   bias carry ABI_BIAS, which cancels, so a negative sum means "no block yet". */
#ifndef INSTR_ABI_ABI_H
#define INSTR_ABI_ABI_H

/* A stale object fails to link, and a missing library names itself. */
#define ABI_SYMBOL(name) __instr_##name##_v1_link_with_libinstr
#define ABI_QUOTE_(text) #text
#define ABI_QUOTE(text) ABI_QUOTE_(text)

/* Ordinary C calls, from the module's constructor and destructor. */
#define ABI_OPEN ABI_SYMBOL(open)
#define ABI_CLOSE ABI_SYMBOL(close)
/* Stubs that keep every register. plugin/x86_64.cc shows how they are entered. */
#define ABI_ATTACH ABI_SYMBOL(attach)
#define ABI_GATE ABI_SYMBOL(gate)

#define ABI_BIAS 0x8000000000000000
#define ABI_SLOT_SIZE 8
#define ABI_RED_ZONE 128

/* The bits of a gate's verdict. */
#define ABI_VERDICT_SKIP 1
#define ABI_VERDICT_BREAK 2

#ifndef __ASSEMBLER__
#include <stdint.h>

/* Fields have the same width on every target, so the plugin may use offsetof.
   Each int32_t is a distance from the field itself, and needs no relocation. */

struct abi_module {
  int32_t first_unit;
  int32_t end_of_units;
  uint64_t state; /* the runtime's; zero at first */
};

struct abi_unit {
  uint64_t bias;
  int32_t records; /* ended by a zero byte */
  int32_t gates;
};

struct abi_gate {
  uint64_t state;  /* ABI_GATE_DORMANT, ABI_GATE_UNBOUND or the runtime's own */
  int64_t integer; /* what a skipped call returns, by its type */
  double real;
};

#define ABI_GATE_DORMANT 0
#define ABI_GATE_UNBOUND 1

#endif
#endif
