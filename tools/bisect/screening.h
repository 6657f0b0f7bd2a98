/* Finds which function to search. It skips each in turn, and keeps those that cure the command. */
#ifndef INSTR_TOOLS_BISECT_SCREENING_H
#define INSTR_TOOLS_BISECT_SCREENING_H

#include "bisection.h"
#include "trial/usage.h"

/* A run that goes wrong ends as the failure does, or with an error of the command's own. One that
   is broken has crashed in another way. */
enum effect { UNTRIED, IS_CUT_SHORT, IS_BROKEN, GOES_WRONG, PASSES };

/* Skipping all the calls of one function. */
struct skip {
  const struct gated_function *function;
  int argument; /* that they return; zero for what they return anyway */
  enum effect effect;
  double seconds_allowed; /* in its latest run */
  struct outcome outcome; /* of that run */
  enum urgency { CAN_WAIT, IS_NEAR_A_CURE, IS_WITHIN_A_CURE } urgency;

  /* For one that passes. */
  int passes;
  int64_t *calls;     /* of each function, in such a run */
  const char *doubt;  /* why it is no cure, or NULL */
  double disturbance; /* how far those calls are from the failing run's */
  bool has_cure_within, yields_to_caller;

  /* For one of the likeliest cures. */
  bool is_probed;
  int64_t harmless_calls;    /* the first ones, with which the command still passes */
  const char *caller;        /* of the next, as a stack names it; or NULL */
  uint32_t detected, missed; /* a bit for each of the sabotages that were added to it */
  uint32_t masked; /* those of the missed that are detected if its first harmless calls execute */
  bool has_harmless_call; /* before the harmful one, or after */
};

struct screening {
  struct bisection *bisection;
  struct census census;
  struct skip *skips;
  size_t count;
  struct skip **cures; /* all that have passed. Once ranked, the likeliest is first. */
  size_t cure_count;

  double deadline; /* for the runs that are unlikely to change the answer */

  /* Of the untouched command. */
  struct outcome outcome;
  int crashes;
  int failures, misses;

  /* The most that it or a cure has needed, and how many times the usual limits a run may have. */
  double seconds;
  struct usage usage;
  int patience;
};

static inline bool has_time(const struct screening *screening) {
  return seconds_now() < screening->deadline;
}

/* skip.c: the runs */

/* Each field may be left out. */
struct skipping {
  const struct skip *skip;
  int64_t spared;        /* how many of its first calls execute after all */
  bool skips_only_first; /* in place of that */
  bool watches_next;     /* the first call that is skipped */
  const struct skip *sabotage;
  bool takes_census;
};
enum effect run_skipping(struct screening *screening, struct skipping skipping);
/* The same with no skip, until the command fails. Returns false if it will not. */
bool run_until_failure(struct screening *screening, bool takes_census);
/* How often a run must pass before that is more than chance. */
int passes_needed(const struct screening *screening);
double seconds_allowed(const struct screening *screening, const struct skip *skip);
/* Makes these the bisection's own counter, return value and limits. */
void adopt_skip(struct screening *screening, const struct skip *skip);

/* doubts.c and ranking.c: the evidence */

static inline bool is_cure(const struct skip *skip) {
  return skip->effect == PASSES && !skip->doubt;
}

static inline bool stops(const struct skip *skip, const struct gated_function *function) {
  return !skip->calls[function->index];
}

/* These two take no runs. The first gives a reason why a skip that passes is no cure, or NULL. */
const char *doubt_at_sight(const struct census *census, const struct skip *skip);
void rank_cures(struct screening *screening);
/* Runs the command to see whether the likeliest cures only hide the failure, and ranks again. */
void doubt_cures(struct screening *screening);

#endif
