/* How `instr run` reaches a process whose environment has been cleared, as by `env -i` or tox.

   A resource limit is inherited whatever happens to the environment, and Linux has not enforced
   RLIMIT_LOCKS since 2.4. So `instr run` sets that limit to a huge number, the mark, which holds
   its own pid and one of its descriptors. That descriptor is a memory file with the variables, each
   as NAME=VALUE and a zero byte, which the process can read through /proc. */
#ifndef INSTR_BASE_RUN_MARK_H
#define INSTR_BASE_RUN_MARK_H

#include <stdint.h>

#define RUN_SETTINGS_NAME "instr-run"

union run_mark {
  uint64_t limit;
  struct {
    uint32_t pid;
    uint16_t file;
    uint16_t tag; /* RUN_MARK_TAG */
  };
};

enum { RUN_MARK_TAG = 0x6972 };

#endif
