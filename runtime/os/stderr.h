/* Whether descriptor 2 may be written to. A program that closes it gets that number for the next
   file that it opens, and a message there would spoil the program's data. */
#ifndef INSTR_OS_STDERR_H
#define INSTR_OS_STDERR_H

#include <stdbool.h>

/* Once in a process, before any message. */
void stderr_start(void);
/* For when the user has asked for output, or the program is about to be stopped with a reason. An
   empty file that may or may not be the program's own then counts as stderr. */
void stderr_insist(void);
/* Safe in any hook. */
bool stderr_is_safe(void);

#endif
