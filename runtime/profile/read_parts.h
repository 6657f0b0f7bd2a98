/* The readers of each kind of chunk, for reader.c. Each runs twice: with a NULL
   snapshot to check, then to add. Each returns NULL or what is wrong. */
#ifndef INSTR_PROFILE_READ_PARTS_H
#define INSTR_PROFILE_READ_PARTS_H

#include "profile/format.h"
#include "profile/snapshot.h"

/* A scope or a metric, which the ledger names and trees refer to by number. */
struct numbered_name {
  enum entry_kind kind;
  uint64_t number;
  uint64_t detail; /* a scope's line, or a metric's cost */
  const char *strings[SCOPE_STRING_COUNT];
};

struct reading {
  struct snapshot *snapshot;
  uint64_t resets;
  uint64_t suspicion; /* for watched hits */
  struct arena scratch;
  struct table names;
};

/* read_ledger.c */
const char *read_ledger(struct reading *reading, const struct chunk *ledger);
const struct numbered_name *find_name(const struct reading *reading, enum entry_kind kind,
                                      uint64_t number);

/* read_module.c: a module, its blocks of counts, then any baseline. */
const char *read_module(struct reading *reading, const struct chunk *const *chunks, size_t count);

/* read_tree.c: the chunks of one tree, in any order. */
const char *read_tree(struct reading *reading, const struct chunk *const *chunks, size_t count);

#define IMPOSSIBLE_COUNT "the file is corrupt: it holds an impossible count"
#define OUT_OF_MEMORY "out of memory"

static inline uint64_t at_least_zero(uint64_t from, uint64_t less) {
  return from > less ? from - less : 0;
}

#endif
