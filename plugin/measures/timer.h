// The scopes of time=, which can sleep.
#ifndef INSTR_PLUGIN_MEASURES_TIMER_H
#define INSTR_PLUGIN_MEASURES_TIMER_H

#include "gcc/gcc.h"

// Wraps the body of the current function, which has not been lowered yet.
void add_timer();
// Whether the statement opens or closes a timer, or gives an operand to one that does.
bool is_part_of_timer(gimple *statement);

// Turns the marks of a function in SSA form into calls of the hooks. A pass that looks for those
// calls does this first.
void lower_timers();

#endif
