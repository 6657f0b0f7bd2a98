/* Everything that was measured in one or more processes, as plain rows. Adding
   a row merges it with an equal one, and the order of adding does not matter.
   The snapshot copies the strings that it is given. Not thread-safe. */
#ifndef INSTR_ROWS_SNAPSHOT_H
#define INSTR_ROWS_SNAPSHOT_H

#include "shared/base/table.h"
#include "shared/rows/process_state.h"
#include "shared/rows/row_kind.h"

/* Every row kind, in the report's order. KIND(x) is the table `x` of a snapshot, whose rows
   `x_kind` describes. */
#define ROW_KINDS(KIND)                                                                            \
  KIND(processes)                                                                                  \
  KIND(open_contexts)                                                                              \
  KIND(functions)                                                                                  \
  KIND(edges)                                                                                      \
  KIND(counters)                                                                                   \
  KIND(statistics)                                                                                 \
  KIND(events)                                                                                     \
  KIND(scopes)                                                                                     \
  KIND(loops)                                                                                      \
  KIND(event_files)                                                                                \
  KIND(paths)                                                                                      \
  KIND(watched)                                                                                    \
  KIND(sequences)                                                                                  \
  KIND(details)                                                                                    \
  KIND(patterns)                                                                                   \
  KIND(near_names)                                                                                 \
  KIND(sources)                                                                                    \
  KIND(unknown)

struct process_row {
  const char *program;
  const char *host;
  const char *test;     /* from INSTR_TEST, or empty */
  const char *messages; /* lines that it could not print, or that say what it lost */
  uint64_t pid;
  uint64_t started;           /* microseconds since 1970; zero if unknown */
  uint64_t elapsed;           /* microseconds that its figures cover; zero if unknown */
  const char *memory_partial; /* why its memory figures are partial, or empty */
  uint64_t heap_peak;         /* the most bytes live at once, if heap_followed */
  uint64_t heap_total;        /* and all that it allocated, in or out of scopes */
  uint64_t exit_status;       /* with ENDED_BY_EXIT_CALL */
  enum process_origin origin;
  enum process_ending ending;
  enum process_state state;
  bool heap_followed;
  bool finished;
  bool complete; /* false if some of its counts never reached the run folder */
};

static inline const char *test_of(const struct process_row *process) {
  return *process->test ? process->test : process->program;
}

/* The name of each enum process_state. */
extern const char *const process_states[];
/* Makes `state` agree with `finished` and `ending`. If those say nothing, it stays as it is. */
void settle_state(struct process_row *process);

struct function_row {
  const char *name;
  const char *symbol;
  const char *file;
  uint64_t line;
  uint64_t definition; /* which of those on its line, and so one for all a template's instances;
                          zero if unknown */
  uint64_t lines;      /* from its name to its closing brace; zero if unknown */
  uint64_t calls;
  bool exact;
  bool one_definition; /* the same function, wherever this symbol is defined */
};

/* A function, as its own row names it if it has one. It has no file if no definition was seen. */
struct edge_end {
  const char *name;
  const char *symbol;
  const char *file;
  uint64_t line;
};

/* The calls of one function by another. In a finished snapshot, none has zero calls, and those of
   a counted callee add up to its own, or else to more and are not exact. */
struct edge_row {
  struct edge_end callee;
  struct edge_end caller; /* UNKNOWN_CALLER for the calls that are on no other edge */
  uint64_t calls;
  bool exact;
};

#define UNKNOWN_CALLER ((struct edge_end){"", "", "", 0})
static inline bool has_caller(const struct edge_row *edge) { return *edge->caller.name; }
static inline struct edge_end end_of_function(const struct function_row *row) {
  return (struct edge_end){row->name, row->symbol, row->file, row->line};
}
int edge_end_order(const void *left, const void *right);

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

/* The hits that one process numbered within one value of a counter's key. */
struct sequence_row {
  const char *counter;
  const char *value; /* empty if there is no key */
  uint64_t pid;
  uint64_t first_hit;
  uint64_t hits;
  bool shared; /* by several threads */
};

/* Part       number      name      text
   site       its line    function  file
   gate       0           caller    signature (abi/abi.h)
   argument   its place   name      value
   context    its depth   key       value */
struct detail_row {
  uint64_t pid;
  const char *value; /* of the sequence */
  uint64_t hit;
  const char *part;
  uint64_t number;
  const char *name;
  const char *text;
};

/* How a statistic merges: by adding, by the latest set, or by the largest. */
enum statistic_kind { STATISTIC_SUM, STATISTIC_SET, STATISTIC_MAX };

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

struct event_row {
  const char *name;
  uint64_t count;
  long double sum;
  long double min;
  long double max;
};

/* A context that a thread had open when its process was cut short, or has open now. */
struct open_context_row {
  const char *program;
  uint64_t pid;
  uint64_t thread; /* the first thread's ID is the pid */
  uint64_t depth;  /* from 0 for the outermost */
  const char *key;
  const char *value;
};

struct event_file_row {
  const char *path;
  uint64_t inode; /* finds the file if a later run has moved it aside */
  uint64_t born;  /* tells it from a later file with that inode; 0 if not known */
};

#define WALL_CLOCK "wall"
#define CPU_CLOCK "cpu"

/* A function, or a scope opened by hand, which has no file. Here and in a path, the cost of
   measuring has been taken out of `flat` and `accumulated`. JSON has it put back. */
struct scope_row {
  const char *name;
  const char *symbol;
  const char *file;
  const char *metric;
  const char *unit;
  const char *clock; /* empty unless the metric is time */
  uint64_t line;
  uint64_t calls;
  uint64_t accumulated;
  uint64_t flat;
  uint64_t accumulated_overhead;
  uint64_t overhead;       /* what was taken out of `flat` */
  uint64_t overhead_left;  /* in `flat`, since an earlier release recorded only a rough figure */
  uint64_t unplaced_calls; /* folded into their parent, since the tree was full */
  uint64_t untimed_calls;  /* those of `calls` that it slept through. No path has them. */
  /* These are set in the finished snapshot. */
  size_t index;
  unsigned also_measured; /* what else the run spent time on measuring; a selection keeps it */
};

enum { ALSO_METRICS = 1, ALSO_LOOPS = 2, ALSO_EVENTS = 4 };

static inline uint64_t measured_calls(const struct scope_row *row) {
  return at_least_zero(row->calls, row->untimed_calls);
}

static inline uint64_t raw_flat(const struct scope_row *row) {
  return add_counts(row->flat, row->overhead);
}

static inline uint64_t all_overhead(const struct scope_row *row) {
  return add_counts(row->overhead, row->overhead_left);
}

static inline bool is_mostly_overhead(const struct scope_row *row) {
  return all_overhead(row) > raw_flat(row) / 2;
}

/* A node of the call tree. No scope is on one path twice. */
struct path_row {
  const struct scope_row *scope;
  const struct path_row *parent; /* NULL at a root */
  uint64_t calls;
  uint64_t accumulated;
  uint64_t flat;
  uint64_t self_calls;     /* those of `calls` that the scope made itself */
  uint64_t indirect_calls; /* those that it made through other scopes */
  uint64_t accumulated_overhead;
  uint64_t overhead;
  /* These are set in the finished snapshot, where parents come first. */
  size_t depth;
  size_t index;
};

/* A pattern that some of the code was compiled with. */
struct pattern_row {
  const char *key; /* of the plugin */
  const char *pattern;
  bool matched;
};

/* In a finished snapshot, only a pattern that matched nothing has these. */
struct near_name_row {
  const char *key;
  const char *pattern;
  const char *name;
  uint64_t distance;
};

/* A source file, as it was when it was compiled. */
struct source_row {
  const char *file;
  const char *digest; /* the hash of its text, in decimal */
  bool compiled;      /* false if only a #line names it */
};

/* What a reader passed over, since a later release wrote it. */
struct unknown_row {
  const char *kind; /* "chunk", "entry", "record" or "list" */
  const char *name; /* its number, letter or key */
  uint64_t count;
};

#define DECLARE_KIND(name) extern const struct row_kind name##_kind;
#define NUMBER_KIND(name) ROW_KIND_##name,
#define DECLARE_TABLE(name) struct table name;

ROW_KINDS(DECLARE_KIND)
enum { ROW_KINDS(NUMBER_KIND) ROW_KIND_COUNT };
extern const struct row_kind *const row_kinds[ROW_KIND_COUNT];

/* A zeroed snapshot is empty. If arena.failed is set, rows are missing. */
struct snapshot {
  struct arena arena;
  ROW_KINDS(DECLARE_TABLE)
  bool is_finished;
};

static inline struct table *rows_of(const struct snapshot *snapshot, const struct row_kind *kind) {
  return (struct table *)((char *)snapshot + kind->table_offset);
}

/* Returns the snapshot's own row, or NULL when out of memory. */
void *snapshot_add(struct snapshot *snapshot, const struct row_kind *kind, const void *row);
/* The same for a row whose texts will outlast the snapshot, and so need no copy. */
void *snapshot_borrow(struct snapshot *snapshot, const struct row_kind *kind, const void *row);
/* Works out what follows from all the rows together, and then sorts them. */
void snapshot_finish(struct snapshot *snapshot);
/* Puts the rows in report order. Nothing may be added afterwards. This alone suits a selection
   from a finished snapshot. */
void snapshot_sort(struct snapshot *snapshot);
/* The row of that function, or NULL if it is not counted. */
const struct function_row *find_function(const struct snapshot *snapshot,
                                         const struct edge_end *end);
/* The row that this one would be merged with, or NULL. */
void *find_row(const struct snapshot *snapshot, const struct row_kind *kind, const void *row);
/* For snapshot_finish. */
void merge_one_definitions(struct snapshot *snapshot);
/* By one list of members, and then by a second if there is one. Returns false if there is no
 * memory. */
bool sort_by_members(struct table *table, const struct member *first, const struct member *then);
void snapshot_free(struct snapshot *snapshot);

/* The kind whose slots belong to such records, or NULL. */
const struct row_kind *kind_of_record(char record);

#endif
