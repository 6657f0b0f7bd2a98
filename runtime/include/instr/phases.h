/* Measuring one phase of a program that runs for long:

       instr_reset();
       serve(requests);
       instr_snapshot("requests");

   Both calls are thread-safe, and keep errno unless they fail. */
#ifndef INSTR_PHASES_H
#define INSTR_PHASES_H

#include <instr/linkage.h>

/* clang-format off */
/* Starts every measure of this process again from zero. Debug counters go on with
   their numbering, and an event file keeps its lines. */
INSTR_FUNCTION_(void instr_reset(void), (void)0)

/* Writes what has been measured so far to snapshots/NAME-PID.txt and .json in the
   run folder, in place of any earlier one. Returns 0, or -1 with errno set. */
INSTR_FUNCTION_(int instr_snapshot(const char *name), return ((void)name, 0))
/* clang-format on */

#endif
