/* How `instr run` reaches a process whose environment has been cleared, as by `env -i` or tox, and
   how it finds the processes that its command has left behind.

   A resource limit is inherited whatever happens to the environment, and Linux has not enforced
   RLIMIT_LOCKS since 2.4. So `instr run` sets that limit to a huge number, the mark, which holds
   its own pid and one of its descriptors. That descriptor is a memory file with the variables, each
   as NAME=VALUE and a zero byte, which the process can read through /proc. */
#ifndef INSTR_BASE_RUN_MARK_H
#define INSTR_BASE_RUN_MARK_H

#include <stdint.h>

#define RUN_SETTINGS_NAME "instr-run"
/* What /proc gives as the target of that descriptor. */
#define RUN_SETTINGS_LINK "/memfd:" RUN_SETTINGS_NAME " (deleted)"

/* Linux has no pid of more than 22 bits. */
union run_mark {
  uint64_t limit;
  __extension__ struct {
    uint64_t pid : 22;
    uint64_t gatherer : 22; /* the same pid, or that of an outer `instr run` */
    uint64_t file : 10;
    uint64_t tag : 10; /* RUN_MARK_TAG */
  };
};

enum { RUN_MARK_TAG = 0x1a5 };

#endif
