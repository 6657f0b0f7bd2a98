/* The debug counters and return values that the process has been given.
   Everything here needs the lock, and program calls ignored (module.h). */
#ifndef INSTR_CORE_COUNTERS_H
#define INSTR_CORE_COUNTERS_H

#include "common/counter_spec.h"
#include "common/return_spec.h"
#include "profile/format.h"

/* Where a rule came from. A later origin takes precedence. */
enum origin {
  ORIGIN_IMPLIED, /* by INSTR_BREAK or INSTR_WATCH, only to number the hits */
  ORIGIN_COMPILED,
  ORIGIN_PROGRAM,
  ORIGIN_ENVIRONMENT
};

/* One spec that a counter has had, and what happened under it. */
struct counter_term {
  struct counter_spec spec;
  struct entry *tally;
};

/* Hits at which to stop, or to note the place. */
struct hit_action {
  struct hit_action *next;
  struct counter_spec hits;
  bool stops;
};

struct counter {
  struct counter *next;
  struct pattern name;
  enum origin origin;
  bool matched; /* some gate has had its name */
  struct counter_term *next_term;
  _Atomic(struct counter_term *) term; /* NULL until counters_open_terms */
  struct hit_action *actions;
  /* In private memory, so that a forked child goes on by itself. */
  _Atomic int64_t next_hit;
};

struct return_rule {
  struct return_rule *next;
  struct return_spec spec;
  enum origin origin;
  bool tried; /* against the gates, which happens only if there is a counter */
  bool matched;
  bool misfit_reported;
};

enum gate_variable { VARIABLE_COUNTER, VARIABLE_RETURN, VARIABLE_BREAK, VARIABLE_WATCH };

/* An item of a variable, kept for the first copy of the runtime that has the code for gates. */
struct waiting_rule {
  struct waiting_rule *next;
  enum gate_variable variable;
  bool warned_of;
  union {
    struct counter_spec hits;
    struct return_spec result;
  };
};

struct counter_rules {
  struct waiting_rule *waiting;
  _Atomic(struct counter *) counters; /* sorted by name */
  struct return_rule *returns;        /* newest first */
};

bool counters_add(struct span text, enum origin origin, struct parse_error *error);
bool counters_add_compiled_return(struct span text, struct parse_error *error);

/* gate_variables.c: fills in the waiting rules. */
void read_gate_variables(void);

/* Puts the specs added since the last call into force. */
void counters_open_terms(void);

/* unmatched.c, which is linked even with no gates. */
void warn_of_unmatched_rules(void);

#endif
