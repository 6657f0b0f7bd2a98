/* Working with ccache, which may run this program or be run by it. */
#ifndef INSTR_TOOLS_CC_CCACHE_H
#define INSTR_TOOLS_CC_CCACHE_H

#include "base/words.h"

/* For CCACHE_COMPILERCHECK, which ccache runs before each look-up. */
#define IDENTITY_OPTION "--instr-identity"

/* Prints the words, with the size and date of those that are files. */
void print_identity(struct words parts);

/* Whether ccache runs this program without having asked for its identity. Next time it might
   answer without running it, and so without a look at INSTR_FLAGS or the plugin. */
bool is_behind_blind_ccache(void);

/* ccache's path, if the first other program of that name on the PATH is a link to it, or NULL. */
const char *ccache_posing_as(const char *name);

#endif
