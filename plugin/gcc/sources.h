// What shows later that a file on some disk is the source of this code.
#ifndef INSTR_PLUGIN_GCC_SOURCES_H
#define INSTR_PLUGIN_GCC_SOURCES_H

#include "gcc/gcc.h"

// False for a file that only a #line names.
bool was_read_by_compiler(const std::string &given);
// Of the file's text. Empty if it cannot be read, or is too large for a page.
std::string digest_of(const std::string &path);

#endif
