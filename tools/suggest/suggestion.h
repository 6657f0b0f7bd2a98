/* Which functions to time, so that the cost stays within a budget. Times are in ns. */
#ifndef INSTR_TOOLS_SUGGEST_SUGGESTION_H
#define INSTR_TOOLS_SUGGEST_SUGGESTION_H

#include "shared/base/sink.h"
#include "shared/rows/snapshot.h"

enum fate { TIMED, COUNTED, EXCLUDED, FATE_COUNT };

/* The functions that one exact pattern matches, and that so share a fate. */
struct candidate {
  const char *symbol;
  const char *name;
  uint64_t calls;
  uint64_t lines;    /* zero if unknown */
  bool is_measured;  /* the run timed it */
  double time_taken; /* in all its calls, with its tiny callees */
  enum fate fate;
};

/* A short name, which covers all its overloads and instances. */
struct family {
  const char *name;
  bool is_symbol; /* as in C; then no pattern can tell that member from the others */
  size_t members;
  size_t excluded;
  uint64_t calls;
  bool is_written;
};

/* Set the first member, and zero the rest. The arena owns the tables. */
struct suggestion {
  double budget; /* a share of the plain run's time */

  struct arena arena;
  struct table candidates;
  struct table families;
  struct table kept; /* the patterns, as strings, that an earlier suggestion excluded */
  double timed_call_cost;
  double plain_time;
  double timing_cost; /* what the run is thought to have spent on its timers */
  bool plain_time_is_rough;

  bool times_all; /* written as time=* and exclusions, so nothing is only counted */
  size_t functions[FATE_COUNT];
  uint64_t calls[FATE_COUNT];
};

/* With the optimisations that it prevents. */
#define COUNTED_CALL_COST 0.5

/* candidates.c. The snapshot must be finished, and outlast the suggestion. */
void gather_candidates(struct suggestion *suggestion, const struct snapshot *snapshot);
/* Finds or adds. */
struct family *family_of(struct suggestion *suggestion, const char *name);
/* Finds the row that starts with this string. If there is none, it adds a zeroed
   one of `size` bytes, or with a size of zero returns NULL. */
void *row_named(struct table *table, const char *name, size_t size, struct arena *arena);

/* run_time.c: sets the plain time. Returns false if the run does not give it. */
bool estimate_plain_time(struct suggestion *suggestion, const struct snapshot *snapshot);

/* choose.c: sets the fates and the totals, and leaves the most called first. */
void choose_fates(struct suggestion *suggestion);
/* As a share of the plain time. */
double predicted_overhead(const struct suggestion *suggestion);

/* config.c. A run shows nothing of what its build excluded, so the first takes
   that from the file at `path`, if that is an earlier suggestion. */
void keep_earlier_exclusions(struct suggestion *suggestion, const char *path);
void write_config(struct sink *sink, struct suggestion *suggestion);
/* The pattern that stands for this name in a config file. It is plain text. */
const char *literal_pattern(const char *name, struct arena *arena);

#endif
