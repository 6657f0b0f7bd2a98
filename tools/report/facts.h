/* What rows of different kinds have in common, so that one piece of code can filter, sort or
   compare them all. */
#ifndef INSTR_TOOLS_REPORT_FACTS_H
#define INSTR_TOOLS_REPORT_FACTS_H

#include "shared/rows/snapshot.h"

/* A string that does not apply is empty. */
struct facts {
  const char *name;
  const char *symbol; /* the name, if there is no other */
  const char *family; /* a statistic's group, or a scope's metric */
  const char *unit;
  const char *file;
  uint64_t line;
  uint64_t calls; /* or hits, events or entries */
  uint64_t accumulated;
  int64_t amount; /* the main figure */
  bool exact;
};

static inline bool has_facts(const struct row_kind *kind) { return kind->amount.type; }
struct facts facts_of(const struct row_kind *kind, const void *row);
/* The key of the field that has this member, or NULL. */
const char *key_of(const struct row_kind *kind, struct member member);

/* Figures sort from the largest, and text from A. */
enum sort_key {
  SORT_NONE,
  SORT_CALLS,
  SORT_FLAT,
  SORT_ACCUMULATED,
  SORT_MEAN,
  SORT_NAME,
  SORT_FILE
};

int compare_facts(const struct facts *left, const struct facts *right, enum sort_key key);

/* Reorders a finished snapshot's lists. Called functions stay ahead of the others,
   each metric's scopes stay together, and rows that tie keep their order. */
void sort_snapshot(struct snapshot *snapshot, enum sort_key key);
/* The same for one list. */
void sort_table(struct table *table, const struct row_kind *kind, enum sort_key key);

#endif
