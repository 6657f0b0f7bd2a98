/* The readers of each kind of chunk, for reader.h. With a NULL snapshot they only
   check. Each returns NULL or what is wrong. */
#ifndef INSTR_ROWS_READING_H
#define INSTR_ROWS_READING_H

#include "shared/base/record.h"
#include "shared/base/sink.h"
#include "shared/rows/reader.h"

/* A scope, a sleeper or a metric, which the ledger names and trees refer to by number. */
struct numbered_name {
  enum entry_kind kind;
  uint64_t number;
  uint64_t detail; /* a scope's line, a sleeper's clock or a metric's cost */
  const char *strings[SCOPE_STRING_COUNT];
  uint64_t timed_calls; /* of a sleeper, in the trees that have been read */
};

/* A module's names, once they have been checked. */
struct known_names {
  uint64_t key;
  struct module_names names;
  size_t slot_count; /* up to the end of the last use */
  size_t function_count;
  bool has_edges;
  bool is_lasting; /* its text outlasts the snapshot */
  /* The snapshot's row for each use, where that is known. NULL until list_names. */
  struct function_row **rows;
  bool is_indexed; /* so `by_key` is there; see read_edges.c */
  struct table by_key;
  struct arena *arena; /* that holds all this */
};

struct read_module {
  uint32_t number;
  struct known_names *known;
  struct read_module *next;
};

/* A function or an edge, with its calls in one module. */
struct tally {
  struct record record;
  uint32_t module;
  uint64_t calls;
  struct tally *namesake; /* the next public function with this symbol */
};

struct reading {
  struct profile_reader *reader;
  struct snapshot *snapshot;
  const char *program;
  uint64_t pid;
  bool has_ended_well; /* so what it left open is of no interest */
  uint64_t resets;
  uint64_t suspicion; /* for watched hits */
  struct arena scratch;
  struct table names;
  bool has_sleepers;
  struct table timers;         /* with their calls; kept only if there are sleepers */
  bool has_edges;              /* known once the file has been checked */
  struct read_module *modules; /* these two are kept only then */
  struct table tallies;
  void *row; /* for one row and its slots */
  size_t row_size;
};

const char *read_ledger(struct reading *reading, const struct chunk *ledger);
const char *read_contexts(struct reading *reading, const struct chunk *contexts);
struct numbered_name *find_name(const struct reading *reading, enum entry_kind kind,
                                uint64_t number);
/* Takes a module's names and counts, in any order. */
const char *read_module(struct reading *reading, const struct chunk *const *chunks, size_t count);

/* read_names.c */
const char *learn_packed_names(struct profile_reader *reader, uint64_t key,
                               const struct chunk *chunk);
const char *find_names(struct reading *reading, const struct chunk *chunk,
                       struct known_names **found);
/* Adds the rows that follow from the names alone. */
const char *list_names(struct reading *reading, struct known_names *known);
struct record record_at(const struct known_names *known, size_t offset);
struct function_row function_of(const struct record *record, uint64_t calls);
/* Returns zeroed room for the slots of one row of this kind, and as many more; or NULL. */
uint64_t *room_for_slots(struct reading *reading, const struct row_kind *kind);
/* Adds the row of the slots that have been put there. */
void add_slot_row(struct reading *reading, const struct row_kind *kind,
                  const struct record *record);

/* Notes calls of a function or an edge, for read_edges. */
void keep_for_edges(struct reading *reading, const struct record *record, uint32_t module,
                    uint64_t calls);
void read_targets(struct reading *reading, const struct chunk *targets);
/* Comes after all the modules, since a call may go from one to another. */
void read_edges(struct reading *reading);
/* Takes the chunks of one tree, in any order. */
const char *read_tree(struct reading *reading, const struct chunk *const *chunks, size_t count);

/* Notes a timer's calls, for read_sleepers. That comes after all the modules and trees. */
void keep_timer(struct reading *reading, const struct record *record, uint64_t calls);
void read_sleepers(struct reading *reading);

/* Notes a chunk or an entry whose kind has a number that this release does not know. */
static inline void pass_over(struct reading *reading, const char *what, uint32_t kind) {
  char buffer[sizeof "4294967295"];
  struct sink number = sink_into(buffer, sizeof buffer);
  sink_unsigned(&number, kind);
  if (reading->snapshot)
    snapshot_add(reading->snapshot, &unknown_kind,
                 &(struct unknown_row){what, sink_string(&number), 1});
}

#define OUT_OF_MEMORY "out of memory"
#define NAMES_DO_NOT_MATCH "the file is corrupt: counts do not match the names"

#endif
