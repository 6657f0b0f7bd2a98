/* Debug counters in source. A counter has a name, numbers its hits from 0, and
   lets only some of them execute:

       if (INSTR_SHOULD_EXECUTE("hoist-load"))
         hoist(load);

   Every hit executes until a counter takes that name, through INSTR_COUNTER or
   instr_counter_add. All of this is thread-safe and keeps errno. */
#ifndef INSTR_COUNTERS_H
#define INSTR_COUNTERS_H

#include <instr/linkage.h>
#include <stdint.h>
#include <stdio.h>

/* Numbers one hit of the gate `name`, and is nonzero if it should execute. The
   name need not be a literal, and is copied. */
#define INSTR_SHOULD_EXECUTE(name)                                                                 \
  __instr_should_execute(name, __extension__ __FUNCTION__, __FILE__, __LINE__)

/* clang-format off */
INSTR_FUNCTION_(int __instr_should_execute(const char *name, const char *function, const char *file, int line),
                return ((void)name, (void)function, (void)file, (void)line, 1))

/* Skips `skip` hits, executes `count`, then skips the rest. A negative count
   has no limit, and a negative skip turns the counter off. `name` may be a
   pattern, and covers the plugin's gates too. Adding a name again replaces the
   two numbers, and the numbering goes on. INSTR_COUNTER takes precedence. A bad
   pattern gets a line on stderr, and is ignored. */
INSTR_FUNCTION_(void instr_counter_add(const char *name, int64_t skip, int64_t count),
                ((void)name, (void)skip, (void)count))

/* For a test that loops over failures. `name` is as it was given to
   instr_counter_add or INSTR_COUNTER. After a restart, its next hit is number 0. */
INSTR_FUNCTION_(void instr_counter_restart(const char *name), (void)name)
/* Since the start, or the last restart. It is 0 if there is no such counter. */
INSTR_FUNCTION_(int64_t instr_counter_hits(const char *name), return ((void)name, 0))

/* Lists the counters by name, each with its hits and what it executes. */
INSTR_FUNCTION_(void instr_counters_print(FILE *file), (void)file)
/* clang-format on */

#endif
