// Logs what a pass does to the current function: its IR, and the source lines that change.
#ifndef INSTR_PLUGIN_BLAME_CHANGES_H
#define INSTR_PLUGIN_BLAME_CHANGES_H

#include "gcc/gcc.h"

void before_shown_pass();
// Does nothing unless such a pass has just run.
void after_shown_pass();

// The places of the current function's inline assembly, unless that is a system header's or empty.
void log_assembly();

void log_line(const char *change, location_t location);

#endif
