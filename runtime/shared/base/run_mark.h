/* How `instr run` reaches a process whose environment has been cleared, as by `env -i` or tox, and
   how it finds the processes that its command has left behind.

   A resource limit is inherited whatever happens to the environment, and Linux has not enforced
   RLIMIT_LOCKS since 2.4. So `instr run` sets that limit to a huge number, the mark, which holds
   the pid of a helper process. The helper's stdout is a memory file with the variables, each as
   NAME=VALUE and a zero byte, which a process can read through /proc. */
#ifndef INSTR_BASE_RUN_MARK_H
#define INSTR_BASE_RUN_MARK_H

#include <stdint.h>

#define RUN_SETTINGS_NAME "instr-run"
#define RUN_SETTINGS_PATH "/fd/1" /* after /proc/PID */
/* What /proc gives as the target of that. */
#define RUN_SETTINGS_LINK "/memfd:" RUN_SETTINGS_NAME " (deleted)"

/* One `instr run` may be within another, and end first. Linux has no pid of more than 22 bits. */
union run_mark {
  uint64_t limit;
  __extension__ struct {
    uint64_t nearest : 22;  /* the helper of the innermost */
    uint64_t gatherer : 22; /* that of the one which gathers the run */
    uint64_t tag : 20;      /* RUN_MARK_TAG */
  };
};

enum { RUN_MARK_TAG = 0x69727 };

#endif
