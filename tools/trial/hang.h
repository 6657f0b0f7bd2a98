/* Where the threads of a trial that hangs are. */
#ifndef INSTR_TOOLS_TRIAL_HANG_H
#define INSTR_TOOLS_TRIAL_HANG_H

#include "trace.h"

/* Adds each thread of a process that is alive. All that it adds is in the arena. */
void observe_threads(struct observations *seen, pid_t pid, struct arena *arena);

#endif
