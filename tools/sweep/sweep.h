/* instr sweep: sweep.c runs the trials, sweep_groups.c sorts what they showed, sweep_gaps.c says
   what they could not see, and sweep_report.c prints it all. */
#ifndef INSTR_TOOLS_SWEEP_SWEEP_H
#define INSTR_TOOLS_SWEEP_SWEEP_H

#include "trial/experiment.h"
#include "findings.h"
#include "search/hit_set.h"
#include "shared/spec/system_paths.h"

enum { FRAMES_SHOWN = 4 };

/* One trial's task. */
struct attempt {
  const struct traced_process *process; /* of the clean run */
  int64_t hit;
};

struct thread_stack {
  char **command;
  struct stack stack;
};

/* The runs with one bug, or with one orderly outcome at one site. */
struct group {
  struct outcome_name failure; /* empty for an orderly outcome */
  size_t *runs;                /* positions in the plan */
  size_t count;
  const char **calls; /* the different ones that were failed, described */
  size_t call_count;
  const char *kept_output; /* a path, or NULL */

  /* The rest is of the earliest run. */
  size_t example;
  struct outcome_name outcome;
  struct watched_row site;
  const char *call;
  struct stack stack;
  struct stack failure_stack;
  char **failure_command;
  int64_t leaked_bytes;
  const char *last_line;
  struct thread_stack *threads;
  size_t thread_count;
};

struct groups {
  struct group **items;
  size_t count;
  struct table by_key;
};

/* A program that ends by itself in the clean run, and did not when another process's call failed.
 */
struct bystander {
  const char *program;
  size_t runs;
  size_t first_run;
  size_t last_run;
};

struct sweep {
  struct experiment experiment;
  struct hit_range range;
  bool heap, persistent, by_stack, leaks;
  const char *keep;
  size_t jobs;

  struct trace clean;
  struct baseline baseline;
  bool clean_run_leaks;
  size_t unfinished_when_clean;
  int64_t total;
  struct attempt *plan;
  size_t planned;
  struct trial *trials;
  size_t *trial_runs;
  char **original_environment;
  char *variables; /* what a replay needs besides the counter, for the shell */

  size_t done, crashes, leaky_runs, unreached, unchecked, cut_short, kept_count;
  bool fails_calls; /* and not only functions' own gates */
  bool interrupted;
  struct groups groups;
  struct groups clean_groups;
  struct bystander *bystanders;
  size_t bystander_count;
  char **warnings;
  size_t warning_count;
  struct arena arena;
};

static inline bool is_finding(const struct group *group) { return *group->failure.text; }

/* sweep_groups.c */
void record_clean_run(struct sweep *sweep, const struct trial *trial, const struct trace *trace);
void record_run(struct sweep *sweep, const struct trial *trial, size_t run);
/* The flags of all that the process with this pid left. */
uint64_t flags_of(const struct trace *trace, pid_t pid);

/* sweep_gaps.c */
void warn_of_clean_run(struct sweep *sweep, const struct trace *earlier);
/* `failed` is the pid of the process whose call failed, or 0. */
void note_bystanders(struct sweep *sweep, const struct trace *trace, pid_t failed, size_t run);
void warn_of_trials(struct sweep *sweep);
/* Says on stderr why there is nothing to fail. */
void explain_no_allocations(const struct sweep *sweep);

/* sweep_report.c. The caller frees the first's result: a value for INSTR_COUNTER, or INSTR_HEAP. */
char *setting_that_fails(const struct sweep *sweep, int64_t hit);
void write_sweep_report(struct sweep *sweep);

#endif
