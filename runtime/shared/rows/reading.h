/* The readers of each kind of chunk, for reader.h. With a NULL snapshot they only
   check. Each returns NULL or what is wrong. */
#ifndef INSTR_ROWS_READING_H
#define INSTR_ROWS_READING_H

#include "shared/base/record.h"
#include "shared/base/sink.h"
#include "shared/rows/format.h"
#include "shared/rows/snapshot.h"

/* A scope or a metric, which the ledger names and trees refer to by number. */
struct numbered_name {
  enum entry_kind kind;
  uint64_t number;
  uint64_t detail; /* a scope's line, or a metric's cost */
  const char *strings[SCOPE_STRING_COUNT];
};

/* A function or an edge, with its calls in one module. */
struct tally {
  struct record record;
  uint32_t module;
  uint64_t calls;
  struct tally *next;
  struct tally *namesake; /* the next public function with this symbol */
};

struct reading {
  struct snapshot *snapshot;
  uint64_t pid;
  uint64_t resets;
  uint64_t suspicion; /* for watched hits */
  struct arena scratch;
  struct table names;
  bool has_edges;        /* known once the file has been checked */
  struct tally *tallies; /* kept only then */
  void *row;             /* for one row and its slots */
  size_t row_size;
};

const char *read_ledger(struct reading *reading, const struct chunk *ledger);
const struct numbered_name *find_name(const struct reading *reading, enum entry_kind kind,
                                      uint64_t number);
/* Takes a module's description, then its counts, then any baseline. */
const char *read_module(struct reading *reading, const struct chunk *const *chunks, size_t count);
struct function_row function_of(const struct record *record, uint64_t calls);
/* Comes after all the modules, since a call may go from one to another. */
void read_edges(struct reading *reading);
/* Takes the chunks of one tree, in any order. */
const char *read_tree(struct reading *reading, const struct chunk *const *chunks, size_t count);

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

#endif
