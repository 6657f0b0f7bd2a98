#ifndef INSTR_TOOLS_TRIAL_USAGE_H
#define INSTR_TOOLS_TRIAL_USAGE_H

#include "settings.h"

#include <sys/types.h>

/* In its whole life, with the descendants that have ended. */
int64_t written_by(pid_t pid);
/* What the process's descendants hold now, and what it and they have written. */
struct usage usage_below(pid_t ancestor);
/* Raises each figure that is lower. */
void raise_usage(struct usage *most, struct usage seen);

#endif
