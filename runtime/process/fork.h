/* Gives a forked child figures and a file of its own. */
#ifndef INSTR_PROCESS_FORK_H
#define INSTR_PROCESS_FORK_H

/* Once in each copy of the runtime, without the lock. */
void follow_forks(void);
/* For a copy that is being unloaded, once glibc has dropped its handlers. */
void await_fork_handlers(void);
/* Needs the lock. */
void start_child(void);

#endif
