/* Metrics and the names of scopes. */
#ifndef INSTR_CORE_SCOPES_H
#define INSTR_CORE_SCOPES_H

#include "core/clock.h"
#include "core/index.h"
#include "core/thread.h"

#include <instr/scopes.h>

struct instr_metric {
  uint32_t index; /* of its tree in each thread */
  const char *name;
  /* The program's own, which it must not unload while their scopes are open. */
  instr_metric_read *read;
  instr_scope_hook *hook;
  void *data;
  struct clock clock;
  _Atomic uint64_t reading_at_reset;
};

struct scopes {
  _Atomic(struct instr_metric *) metrics[MOST_METRICS];
  struct index names;
  _Atomic(const char **) names_by_number; /* for hooks; copied when it is full */
  long pid;
};

/* scope_names.c. These take the lock if they must. */
struct instr_metric *built_in_metric(uint32_t index);
uint32_t scope_number(const char *name, const char *symbol, const char *file, unsigned line);

/* scope_calls.c */
/* What one opening and closing of a time scope takes, in nanoseconds. */
uint64_t measure_scope_cost(struct instr_metric *time);
/* Brings this thread's open scopes up to the present, for a report. */
void scopes_update_this_thread(void);
/* Call it before the header's count of resets rises. Needs the lock. */
void scopes_prepare_reset(void);

#endif
