/* Under the names cc1, cc1plus and as, instr-gcc stands in for those parts of GCC. It compiles
   each source as the workspace's plan says, and only if it has not done so before. */
#ifndef INSTR_TOOLS_BLAME_STAND_IN_H
#define INSTR_TOOLS_BLAME_STAND_IN_H

#include <stdbool.h>

#define STAND_IN_NAMES "cc1 cc1plus as "
/* With the name of a saved command: fill the cache and the journal, and leave the build alone. */
#define AGAIN_OPTION "--instr-again"

bool is_stand_in(const char *program);
int run_stand_in(char **argv);

#endif
