/* The gated functions that one run of the command reached. */
#ifndef INSTR_TOOLS_BISECT_CENSUS_H
#define INSTR_TOOLS_BISECT_CENSUS_H

#include "abi/abi.h"
#include "shared/base/table.h"
#include "trial/trace.h"

/* Static functions with one name are one of these, since no counter can tell them apart. */
struct gated_function {
  const char *name, *symbol;
  const char *counter;   /* names it, and none of the others */
  const char *signature; /* abi/abi.h */
  bool is_static_inline;
  long statements; /* zero for a gate around a call */
  size_t index;    /* in the order of first calls */
  int64_t calls;
  struct words first_stack; /* the functions, innermost first */
  bool has_whole_stack;
  size_t callees; /* how many functions were first called while it ran */
};

/* A zeroed one is empty. */
struct census {
  struct table functions;
  struct arena arena;
};

/* Each of these reads the trace of a run whose survey took a census. */
void census_fill(struct census *census, const struct trace *trace);
/* How often that run called each of the census's functions, by index. The caller frees it. */
int64_t *census_calls_in(const struct census *census, const struct trace *trace);

static inline const struct gated_function *function_at(const struct census *census, size_t index) {
  return census->functions.rows[index];
}

bool is_named_by(const struct gated_function *function, const char *pattern);
/* Whether the first call of `inner` is known to have come from within `outer`. */
bool was_called_within(const struct gated_function *inner, const struct gated_function *outer);
/* The same, or too little of that call's stack is known to tell. */
bool may_be_callee(const struct gated_function *inner, const struct gated_function *outer);
/* Whether its name has a word such as "test", "assert" or "error" in a telling place. */
bool is_named_like_a_check(const struct gated_function *function);
/* The next parameter after this one that could stand for the result, from 1; or 0. */
int fitting_parameter(const struct gated_function *function, int after);

#endif
