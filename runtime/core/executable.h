/* The program's own ELF image, as the kernel has mapped it. */
#ifndef INSTR_CORE_EXECUTABLE_H
#define INSTR_CORE_EXECUTABLE_H

#include "common/span.h"

/* Finds its next segment of a PT_ type. *next is zero at first. */
bool next_executable_segment(uint32_t type, size_t *next, struct span *segment);

/* Whether it takes one of these functions from a library. Each name in the list ends in
   a zero byte, and an empty one ends the list. */
bool executable_imports_any(const char *names);

#endif
