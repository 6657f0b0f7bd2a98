/* Finds and runs the real compiler. */
#ifndef INSTR_TOOLS_CC_COMPILER_H
#define INSTR_TOOLS_CC_COMPILER_H

#include "cc.h"
#include "base/words.h"

/* Whether the compiler that an earlier wrapper ran has led back here. */
bool is_called_by_wrapper(void);

/* The words that start the compiler's command. */
struct words compiler_command(enum driver driver);

/* What the compiler prints on stdout, even if it fails. */
char *ask_compiler(enum driver driver, struct words arguments);

_Noreturn void run_compiler(enum driver driver, struct words arguments);

#endif
