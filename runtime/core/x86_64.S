/* The stubs that generated code calls from the middle of a function, where the
   compiler believes that no register changes. */
#include "abi/abi.h"

#include <cet.h>

/* What a gate has put between its own stack pointer and the return address. */
#define CALLER_STACK (ABI_RED_ZONE + 8)

        .text

/* A module's trampoline jumps here with the module in %rdi and the offset of
   its TLS word in %rsi. A gate is in %rax. From the top, the stack holds the
   old %rsi, the old %rdi, and the return address. A count steps over the red
   zone only in a leaf, so its caller cannot be unwound. */
.macro  stub name, hook, is_gate
        .globl  \name
        .type   \name, @function
\name:  .cfi_startproc
        .cfi_def_cfa_offset CALLER_STACK + 24
        .if     \is_gate
        .cfi_offset %rip, -(CALLER_STACK + 8)
        .else
        .cfi_undefined %rip
        .endif
        .cfi_offset %rdi, -(CALLER_STACK + 16)
        .cfi_offset %rsi, -(CALLER_STACK + 24)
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
        .cfi_def_cfa %rsp, CALLER_STACK + 24
        .cfi_restore %rbp
        pop     %rsi
        .cfi_adjust_cfa_offset -8
        pop     %rdi
        .cfi_adjust_cfa_offset -8
        ret
        .cfi_endproc
        .size   \name, . - \name
.endm

        stub    ABI_ATTACH, thread_attach, 0
        stub    ABI_GATE, gate_hook, 1

/* x87, SSE, AVX and AVX-512, and the room that XSAVE needs for them. */
#define VECTOR_COMPONENTS 0xe7
#define XSAVE_SIZE 2688
#define XSAVE_HEADER 512
#define CPUID_OSXSAVE_BIT 27

        .globl  call_keeping_vectors
        .hidden call_keeping_vectors
        .type   call_keeping_vectors, @function
call_keeping_vectors:
        .cfi_startproc
        push    %rbp
        .cfi_adjust_cfa_offset 8
        .cfi_rel_offset %rbp, 0
        mov     %rsp, %rbp
        .cfi_def_cfa_register %rbp
        push    %rbx
        .cfi_offset %rbx, -24
        and     $-64, %rsp
        sub     $XSAVE_SIZE, %rsp
        mov     %rdi, %r11
        mov     %rsi, %rdi
        mov     $1, %eax
        cpuid
        bt      $CPUID_OSXSAVE_BIT, %ecx
        jc      1f
        /* Without XSAVE there is no AVX, so the stub has saved everything. */
        call    *%r11
        jmp     2f
1:      .irp    n, 0, 1, 2, 3, 4, 5, 6, 7
        movq    $0, XSAVE_HEADER + 8 * \n(%rsp)
        .endr
        mov     $VECTOR_COMPONENTS, %eax
        xor     %edx, %edx
        xsave   (%rsp)
        call    *%r11
        mov     $VECTOR_COMPONENTS, %eax
        xor     %edx, %edx
        xrstor  (%rsp)
2:      mov     -8(%rbp), %rbx
        leave
        .cfi_def_cfa %rsp, 8
        ret
        .cfi_endproc
        .size   call_keeping_vectors, . - call_keeping_vectors

        .section .note.GNU-stack, "", @progbits
