// Logs what a pass does to the current function: its IR, and the source lines that change.
#ifndef INSTR_PLUGIN_BLAME_CHANGES_H
#define INSTR_PLUGIN_BLAME_CHANGES_H

#include "gcc/gcc.h"

void before_shown_pass();
// Does nothing unless such a pass has just run.
void after_shown_pass();

void log_line(const char *change, location_t location);

#endif
