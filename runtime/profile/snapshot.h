/* Everything that was measured in one or more processes, as plain rows. Adding
   a row merges it with an equal one, and the order of adding does not matter.
   The snapshot copies the strings that it is given. Not thread-safe. */
#ifndef INSTR_PROFILE_SNAPSHOT_H
#define INSTR_PROFILE_SNAPSHOT_H

#include "common/table.h"

struct process_row {
  const char *program;
  const char *host;
  uint64_t pid;
  uint64_t started; /* microseconds since 1970; zero if unknown */
  bool finished;
  bool complete; /* false if some of its counts never reached the run folder */
};

struct function_row {
  const char *name;
  const char *symbol;
  const char *file;
  uint64_t line;
  uint64_t calls;
  bool exact;
  bool one_definition; /* the same function, wherever this symbol is defined */
};

struct counter_row {
  const char *name;
  const char *spec;
  uint64_t hits;
  uint64_t executed;
  uint64_t hit_limit; /* one more than the highest hit number in any process */
};

/* Where a hit that INSTR_WATCH asked about took place. */
struct watched_row {
  uint64_t hit;
  const char *function;
  const char *caller; /* empty unless the gate is around a call */
  const char *file;
  uint64_t line;
};

/* A zeroed snapshot is empty. If arena.failed is set, rows are missing. */
struct snapshot {
  struct arena arena;
  struct table processes;
  struct table functions;
  struct table counters;
  struct table watched;
};

void snapshot_add_process(struct snapshot *snapshot, const struct process_row *row);
void snapshot_add_function(struct snapshot *snapshot, const struct function_row *row);
void snapshot_add_counter(struct snapshot *snapshot, const struct counter_row *row);
void snapshot_add_watched(struct snapshot *snapshot, const struct watched_row *row);

/* Puts the rows in report order. Nothing may be added afterwards. */
void snapshot_finish(struct snapshot *snapshot);
void snapshot_free(struct snapshot *snapshot);

/* A sum that stops at INT64_MAX, the most that JSON readers take. */
uint64_t add_counts(uint64_t left, uint64_t right);

#endif
