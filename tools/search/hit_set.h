/* Sets of hit numbers, and the counters that execute or skip them. */
#ifndef INSTR_TOOLS_SEARCH_HIT_SET_H
#define INSTR_TOOLS_SEARCH_HIT_SET_H

#include "shared/spec/counter_spec.h"

/* A zeroed set is empty. */
struct hit_set {
  struct hit_range *ranges;
  size_t count;
};

/* `first` must be above every hit in the set. An empty range adds nothing. */
void hit_set_append(struct hit_set *set, int64_t first, int64_t last);
void hit_set_free(struct hit_set *set);
bool hit_set_has(const struct hit_set *set, int64_t hit);
int64_t hit_set_size(const struct hit_set *set);

/* The counter called `name` that executes this set alone, or that skips it
   alone. The caller frees it. */
char *hit_set_spec(const struct hit_set *set, const char *name, bool executes);

/* Turns the value of --counter into one counter name, even if it is a list.
   Exits if it is malformed. The caller frees the result. */
char *counter_name_from_option(const char *value);

#endif
