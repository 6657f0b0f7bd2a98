/* What the rows of every measure have in common, so that one piece of code can
   filter, sort or compare them all. */
#ifndef INSTR_TOOLS_VIEWS_MEASURES_H
#define INSTR_TOOLS_VIEWS_MEASURES_H

#include "profile/snapshot.h"

enum measure {
  MEASURE_FUNCTIONS,
  MEASURE_COUNTERS,
  MEASURE_STATISTICS,
  MEASURE_EVENTS,
  MEASURE_SCOPES,
  MEASURE_LOOPS,
  MEASURE_COUNT
};

struct measure_words {
  const char *noun;  /* for one row */
  const char *title; /* with what `amount` is */
};

extern const struct measure_words measure_words[MEASURE_COUNT];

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

const struct table *rows_of(const struct snapshot *snapshot, enum measure measure);
struct facts facts_of(enum measure measure, const void *row);

#endif
