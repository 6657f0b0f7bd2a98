#ifndef INSTR_TOOLS_TRIAL_USAGE_H
#define INSTR_TOOLS_TRIAL_USAGE_H

#include "settings.h"

#include <sys/types.h>

/* What the process's descendants use now. */
struct usage usage_below(pid_t ancestor);
/* Raises each figure that is lower. */
void raise_usage(struct usage *most, struct usage seen);

#endif
