// Puts what was measured into a run folder, as a process with scopes and events would have.
#ifndef INSTR_PLUGIN_PROFILE_RUN_H
#define INSTR_PLUGIN_PROFILE_RUN_H

#include "gcc/gcc.h"

// On a file, on a function, or by a pass. Only the last kind has no parts.
struct work {
  std::string name;
  std::string symbol = {};
  std::string file = {};
  int line = 0;
  uint64_t calls = 0;
  uint64_t flat = 0;  // nanoseconds of CPU time
  int64_t size = 0;   // the most statements or instructions that the pass was given
  int64_t growth = 0; // how many it added
  std::map<std::string, int64_t> statistics = {};
  std::map<std::string, work> parts = {};
};

// Returns what went wrong, or "".
std::string write_run(const work &file);

#endif
