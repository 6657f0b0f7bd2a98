#include "os/x86_64_stub.inc"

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

        .globl  call_on_stack
        .hidden call_on_stack
        .type   call_on_stack, @function
call_on_stack:
        .cfi_startproc
        push    %rbp
        .cfi_adjust_cfa_offset 8
        .cfi_rel_offset %rbp, 0
        mov     %rsp, %rbp
        .cfi_def_cfa_register %rbp
        mov     %rdx, %rsp
        xchg    %rdi, %rsi
        call    *%rsi
        leave
        .cfi_def_cfa %rsp, 8
        ret
        .cfi_endproc
        .size   call_on_stack, . - call_on_stack
