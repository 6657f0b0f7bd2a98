/* How libc's functions fail, as their manuals say. */
#ifndef INSTR_TOOLS_SWEEP_CALL_FAILURES_H
#define INSTR_TOOLS_SWEEP_CALL_FAILURES_H

/* The INSTR_CALL_FAILURES value for the functions that a counter names. The caller frees it. */
char *call_failures_for(const char *counter);

#endif
