/* Everything that was measured in one or more processes, as plain rows. Adding
   a row merges it with an equal one, and the order of adding does not matter.
   The snapshot copies the strings that it is given, which come first in each
   row. Not thread-safe. */
#ifndef INSTR_PROFILE_SNAPSHOT_H
#define INSTR_PROFILE_SNAPSHOT_H

#include "abi/abi.h"
#include "common/table.h"

struct process_row {
  const char *program;
  const char *host;
  uint64_t pid;
  uint64_t started; /* microseconds since 1970; zero if unknown */
  uint64_t elapsed; /* microseconds that its figures cover; zero if unknown */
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
  const char *function;
  const char *caller; /* empty unless the gate is around a call */
  const char *file;
  uint64_t line;
  uint64_t hit;
  uint64_t suspicion; /* highest for a process that did not finish, then for the latest */
};

/* How a statistic merges: by adding, by the latest set, or by the largest. */
enum statistic_kind { STATISTIC_SUM, STATISTIC_SET, STATISTIC_MAX, STATISTIC_KIND_COUNT };
const char *statistic_kind_name(enum statistic_kind kind);

struct statistic_row {
  const char *group;
  const char *name;
  const char *description;
  enum statistic_kind kind;
  int64_t value;
  uint64_t set_at; /* microseconds since 1970, for STATISTIC_SET */
};

/* Orders any structs that start with a group, a name and a description. */
int statistic_order(const void *left, const void *right);

/* A long double holds any 64-bit integer exactly. */
struct event_row {
  const char *name;
  uint64_t count;
  long double sum;
  long double min;
  long double max;
};

struct event_file_row {
  const char *path;
  uint64_t inode; /* finds the file if a later run has moved it aside */
};

/* A function, or a scope opened by hand, which has no file. */
struct scope_row {
  const char *name;
  const char *symbol;
  const char *file;
  const char *metric;
  const char *unit;
  uint64_t line;
  uint64_t calls;
  uint64_t accumulated;
  uint64_t flat;
  uint64_t overhead;       /* about how much of `flat` is the measuring itself */
  uint64_t unplaced_calls; /* folded into their parent, since the tree was full */
  size_t index;            /* in the finished snapshot */
};

/* A node of the call tree. No scope is on one path twice. */
struct path_row {
  const struct scope_row *scope;
  const struct path_row *parent; /* NULL at a root */
  uint64_t calls;
  uint64_t accumulated;
  uint64_t flat;
  size_t depth;
  size_t index; /* in the finished snapshot, where parents come first */
};

/* Bucket 0 is for runs with no trip, and bucket N for 2^(N-1) up to 2^N - 1. */
enum { LOOP_BUCKETS = ABI_LOOP_POWERS + 1 };

struct loop_row {
  const char *function;
  const char *symbol;
  const char *file;
  uint64_t line;
  uint64_t ordinal; /* among the function's loops on that line */
  uint64_t entries;
  uint64_t iterations;
  uint64_t max;
  uint64_t histogram[LOOP_BUCKETS];
};

/* A zeroed snapshot is empty. If arena.failed is set, rows are missing. */
struct snapshot {
  struct arena arena;
  struct table processes;
  struct table functions;
  struct table counters;
  struct table watched;
  struct table statistics;
  struct table events;
  struct table event_files;
  struct table scopes;
  struct table paths;
  struct table loops;
};

void snapshot_add_process(struct snapshot *snapshot, const struct process_row *row);
void snapshot_add_function(struct snapshot *snapshot, const struct function_row *row);
void snapshot_add_counter(struct snapshot *snapshot, const struct counter_row *row);
void snapshot_add_watched(struct snapshot *snapshot, const struct watched_row *row);
void snapshot_add_statistic(struct snapshot *snapshot, const struct statistic_row *row);
void snapshot_add_event(struct snapshot *snapshot, const struct event_row *row);
void snapshot_add_event_file(struct snapshot *snapshot, const struct event_file_row *row);
void snapshot_add_loop(struct snapshot *snapshot, const struct loop_row *row);
/* These return the snapshot's own row, for paths to point to, or NULL. */
struct scope_row *snapshot_add_scope(struct snapshot *snapshot, const struct scope_row *row);
struct path_row *snapshot_add_path(struct snapshot *snapshot, const struct path_row *row);

/* Puts the rows in report order. Nothing may be added afterwards. */
void snapshot_finish(struct snapshot *snapshot);
/* The same for the processes and functions alone. */
void snapshot_finish_counts(struct snapshot *snapshot);
void snapshot_free(struct snapshot *snapshot);

/* A sum that stops at INT64_MAX, the most that JSON readers take. */
uint64_t add_counts(uint64_t left, uint64_t right);

#endif
