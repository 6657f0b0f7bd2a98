/* The stubs that generated code calls from the middle of a function, where the
   compiler believes that no register changes but x14 to x17. */
#include "abi/abi.h"

/* A module's trampoline jumps here with the module in x0, the offset of its TLS word in
   x1, and the old x0 and x1 on the stack. A gate or a slot is in x15, where a
   verdict goes. The caller's own link register is in x14. */
.macro  stub name, hook
        .globl  \name
        .type   \name, %function
\name:  hint    34 /* bti c */
        adrp    x16, \hook
        add     x16, x16, :lo12:\hook
        b       call_keeping_registers
        .size   \name, . - \name
.endm

        .section .note.GNU-stack, "", %progbits

/* Says that this file suits branch target identification and pointer authentication. */
        .section .note.gnu.property, "a"
        .balign 8
        .long   4, 16, 5
        .asciz  "GNU"
        .long   0xc0000000, 4, 3, 0

        .text
