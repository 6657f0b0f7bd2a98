// What mutate.tcl writes into a project's sources, and what its workloads give to main.c.
// All the mutants of a project share one build, and a run switches on at most one of them.
// The compiler reads this before each source file, so it must include none of libc's headers:
// they would come before the project's own feature macros.
#pragma once

// Whether this run has the bug with this number. Bugs are numbered from 1.
int planted(int bug);

// Whether to ignore that `value` is null. The patterns cannot tell `!pointer` from `!flag`, so
// the compiler does: a flag never reaches planted(), and so never becomes a mutant.
#define PLANTED_IGNORES(bug, value)                                                                \
  (__builtin_classify_type(value) == __builtin_classify_type((void *)0) && planted(bug))

// Runs the next statement `times` times if the run has this bug, and otherwise once.
#define PLANTED_REPEATS(bug, times)                                                                \
  for (int left_##bug = planted(bug) ? (times) : 1; left_##bug > 0; left_##bug--)

// A short use of a library, which frees all that it owns on every path. `run` returns whether
// everything worked. It must not make libc allocate, as stdio would; oracle.c says why.
struct workload {
  const char *name;
  int (*run)(void);
};

// The last entry has a null name.
extern const struct workload workloads[];
