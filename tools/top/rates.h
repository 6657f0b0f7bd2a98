/* A run's call counts at one moment, and how they have changed since the last. */
#ifndef INSTR_TOOLS_TOP_RATES_H
#define INSTR_TOOLS_TOP_RATES_H

#include "shared/rows/snapshot.h"

struct rate_row {
  const struct function_row *function;
  const char *label;
  uint64_t new_calls; /* since the sample before */
};

/* A zeroed sample is one that has not been taken. */
struct sample {
  struct snapshot snapshot;
  struct table rows; /* a rate_row for each function that has been called */
  double taken_at;
  double interval; /* seconds since the sample before; zero in the first */
  uint64_t calls;
  uint64_t new_calls;
  size_t running, finished, died; /* processes; _exit and exec count as finishing */
  bool was_reset;                 /* a count has gone down, in this sample or an earlier one */
  char *problem;                  /* what could not be read, or NULL */
};

/* Reads the run again, and prints nothing. If none of it can be read, the old
   counts stay and the result is false. */
bool sample_update(struct sample *sample, const char *run);
uint64_t sample_rate(const struct sample *sample, uint64_t new_calls);
void sample_free(struct sample *sample);

#endif
