/* The stubs that generated code calls from the middle of a function, where the
   compiler believes that no register changes. */
#include "abi/abi.h"

#include <cet.h>

        .text

/* A module's trampoline jumps here with the module in %rdi and the offset of its TLS word, or
   zero, in %rsi. A gate or a slot is in %rax, and any argument in %rcx. From the top, the
   stack holds the old %rsi, the old %rdi, and the return address. */
.macro  stub name, hook, is_gate
        .globl  \name
        .type   \name, @function
\name:  .cfi_startproc
        .cfi_def_cfa_offset 24
        .cfi_offset %rdi, -16
        .cfi_offset %rsi, -24
        _CET_ENDBR
        push    %rbp
        .cfi_adjust_cfa_offset 8
        .cfi_rel_offset %rbp, 0
        mov     %rsp, %rbp
        .cfi_def_cfa_register %rbp
        .irp    register, rax, rcx, rdx, r8, r9, r10, r11
        push    %\register
        .endr
        and     $-16, %rsp
        sub     $16 * 16, %rsp
        .irp    n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        movaps  %xmm\n, 16 * \n(%rsp)
        .endr
        mov     %rax, %rdx
        call    \hook
        .if     \is_gate
        mov     %rax, -8(%rbp)
        .endif
        .irp    n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        movaps  16 * \n(%rsp), %xmm\n
        .endr
        lea     -7 * 8(%rbp), %rsp
        .irp    register, r11, r10, r9, r8, rdx, rcx, rax, rbp
        pop     %\register
        .endr
        .cfi_def_cfa %rsp, 24
        .cfi_restore %rbp
        pop     %rsi
        .cfi_adjust_cfa_offset -8
        pop     %rdi
        .cfi_adjust_cfa_offset -8
        ret
        .cfi_endproc
        .size   \name, . - \name
.endm

        .pushsection .note.GNU-stack, "", @progbits
        .popsection
