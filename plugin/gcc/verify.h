// For -fchecking, so that a fault of ours stops the compiler in our own pass.
#ifndef INSTR_PLUGIN_GCC_VERIFY_H
#define INSTR_PLUGIN_GCC_VERIFY_H

// Checks the current function, in whatever form it has.
void verify_function();

#endif
