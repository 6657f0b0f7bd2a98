/* The readers of each kind of chunk, for reader.h. With a NULL snapshot they only
   check. Each returns NULL or what is wrong. */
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

/* read_counts.c */

/* Takes one ledger, the chunks of one tree, or a module with its counts and any baseline. */
typedef const char *group_reader(struct reading *reading, const struct chunk *const *chunks,
                                 size_t count);
/* Ledgers come first, since they have the names that trees need. */
const char *read_groups(struct reading *reading, void **unsorted, size_t count,
                        group_reader *read_group);

struct blocks {
  const struct chunk *const *counts;
  size_t count;
  const struct chunk *baseline;
  size_t slot_count; /* of the smallest */
};

/* Returns false unless the group is a module's. */
bool find_blocks(struct blocks *blocks, const struct chunk *const *chunks, size_t count);
uint64_t slot_total(const struct blocks *blocks, size_t slot);
extern const char names_do_not_match[];

/* read_tree.c: the chunks of one tree, in any order. */
const char *read_tree(struct reading *reading, const struct chunk *const *chunks, size_t count);

#define IMPOSSIBLE_COUNT "the file is corrupt: it holds an impossible count"
#define OUT_OF_MEMORY "out of memory"

static inline uint64_t at_least_zero(uint64_t from, uint64_t less) {
  return from > less ? from - less : 0;
}

#endif
