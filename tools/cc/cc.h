/* The compiler, with instr added: `instr cc`, `instr c++`, instr-gcc and instr-g++. */
#ifndef INSTR_TOOLS_CC_CC_H
#define INSTR_TOOLS_CC_CC_H

enum driver { DRIVER_C, DRIVER_CXX };

/* Becomes the compiler, so its status and signals are the caller's. `arguments` ends with NULL. */
_Noreturn void compile_with_instr(enum driver driver, char **arguments);

#endif
