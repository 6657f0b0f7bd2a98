#include "os/aarch64_stub.inc"

        .arch_extension sve

/* The frame record, x2 to x14 and x18, the flags and the floating-point status. */
#define FRAME 144
#define SVE_FIELD 32
#define EACH_PREDICATE 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
#define EACH_VECTOR EACH_PREDICATE, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31

/* 1 without SVE and 2 with it, once known. */
        .lcomm  vector_kind, 4

.macro  each_pair operation
        \operation x2, x3, [sp, 16]
        \operation x4, x5, [sp, 32]
        \operation x6, x7, [sp, 48]
        \operation x8, x9, [sp, 64]
        \operation x10, x11, [sp, 80]
        \operation x12, x13, [sp, 96]
        \operation x14, x18, [sp, 112]
.endm

/* A system call clears the SVE registers, and so does a write to their low halves. */
.macro  each_sve_register operation
        .irp    n, EACH_VECTOR
        \operation z\n, [sp, \n + 3, mul vl]
        .endr
        .irp    n, EACH_PREDICATE
        \operation p\n, [sp, \n, mul vl]
        .endr
.endm

.macro  each_plain_vector operation
        .irp    n, EACH_VECTOR
        \operation q\n, [sp, 16 * \n]
        .endr
.endm

/* Calls x16. Its fourth argument is the caller's x3. */
        .globl  call_keeping_registers
        .hidden call_keeping_registers
        .type   call_keeping_registers, %function
call_keeping_registers:
        .cfi_startproc
        .cfi_return_column x17
        stp     x29, x30, [sp, -FRAME]!
        mov     x29, sp
        each_pair stp
        .cfi_def_cfa x29, FRAME + 16
        .cfi_offset x29, -(FRAME + 16)
        .cfi_offset x17, -(FRAME + 8)
        .cfi_offset x30, 112 - (FRAME + 16)
        mrs     x2, nzcv
        mrs     x3, fpsr
        stp     x2, x3, [sp, 128]
        mov     x2, x15

        /* The kernel answers for this register, and keeps the vectors meanwhile. */
        adrp    x3, vector_kind
        ldr     w4, [x3, :lo12:vector_kind]
        cbnz    w4, 1f
        mrs     x4, id_aa64pfr0_el1
        tst     x4, 0xf << SVE_FIELD
        mov     w4, 1
        cinc    w4, w4, ne
        str     w4, [x3, :lo12:vector_kind]
1:      ldr     x3, [sp, 24]
        tbnz    w4, 1, 2f

        sub     sp, sp, 32 * 16
        each_plain_vector str
        blr     x16
        each_plain_vector ldr
        b       3f

2:      addvl   sp, sp, -32
        addvl   sp, sp, -3
        each_sve_register str
        rdffr   p0.b
        str     p0, [sp, 16, mul vl]
        blr     x16
        ldr     p0, [sp, 16, mul vl]
        wrffr   p0.b
        each_sve_register ldr

3:      mov     x15, x0
        mov     sp, x29
        ldp     x2, x3, [sp, 128]
        msr     nzcv, x2
        msr     fpsr, x3
        each_pair ldp
        ldp     x29, x30, [sp], FRAME
        ldp     x0, x1, [sp], 16
        ret
        .cfi_endproc
        .size   call_keeping_registers, . - call_keeping_registers

        .globl  call_on_stack
        .hidden call_on_stack
        .type   call_on_stack, %function
call_on_stack:
        .cfi_startproc
        stp     x29, x30, [sp, -16]!
        mov     x29, sp
        .cfi_def_cfa x29, 16
        .cfi_offset x29, -16
        .cfi_offset x30, -8
        mov     sp, x2
        mov     x2, x0
        mov     x0, x1
        blr     x2
        mov     sp, x29
        ldp     x29, x30, [sp], 16
        ret
        .cfi_endproc
        .size   call_on_stack, . - call_on_stack
