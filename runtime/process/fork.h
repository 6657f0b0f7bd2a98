/* Gives a forked child figures and a file of its own. */
#ifndef INSTR_PROCESS_FORK_H
#define INSTR_PROCESS_FORK_H

#include <stdbool.h>

/* Once in each copy of the runtime, without the lock. */
void follow_forks(void);
/* For a copy that is being unloaded, once glibc has dropped its handlers. */
void await_fork_handlers(void);
/* Needs the lock. */
void start_child(void);

/* The fork handlers, also for the kinds of fork that libc runs none for. */
void before_any_fork(void);
void after_fork_in_parent(void);
void after_fork_in_child(void);

/* Whether this is a child that no handler has seen, and so counts in its parent's blocks. If so,
   it marks the parent's counts. It makes no system call. */
bool notice_unseen_fork(void);

#endif
