/* INSTR_FLAGS, which carries the plugin's arguments past a build's own flags. */
#ifndef INSTR_TOOLS_CC_FLAGS_H
#define INSTR_TOOLS_CC_FLAGS_H

#include "base/words.h"

/* Its words, as GCC's options. A relative config file is looked for in this folder and those
   above it, then likewise from `source`, which may be NULL. Exits if a word is not an argument. */
struct words plugin_flags(const char *source);

#endif
