/* The variables that `instr run` has set, even if this process's environment has lost them. */
#ifndef INSTR_OS_ENCLOSING_RUN_H
#define INSTR_OS_ENCLOSING_RUN_H

/* Once in a process. Needs the lock. */
void find_enclosing_run(void);

/* As `setting` in environment.h, which comes first. */
const char *run_setting(const char *variable);

#endif
