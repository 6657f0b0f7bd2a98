/* instr sweep. clean.c learns what the command does with nothing failed, and plan.c chooses the
   calls to fail. trials.c fails each, and asks findings.c what went wrong and gaps.c what went
   unseen. joint.c adds trials for processes that cannot be told apart. groups.c sorts the runs by
   bug, and report.c and json.c print it all. */
#ifndef INSTR_TOOLS_SWEEP_SWEEP_H
#define INSTR_TOOLS_SWEEP_SWEEP_H

#include "findings.h"
#include "search/hit_set.h"
#include "shared/spec/programs.h"
#include "trial/experiment.h"

#include <string.h>

enum { FRAMES_SHOWN = 4, MOST_CLEAN_RUNS = 4 };

/* A run with nothing failed, and a summary that can be compared with another's. */
struct clean_run {
  struct trace trace;
  struct outcome outcome;
  double seconds;
  size_t killed; /* since they outlived the command */
  bool has_spare_variable;
  int64_t hits;
  size_t processes; /* with hits */
  struct table stacks;
  struct table programs;
};

/* The hits that one program had with one stack, in all its processes. */
struct stack_total {
  uint64_t key;
  int64_t count;
  int64_t most;     /* in one process */
  uint64_t sharing; /* a hash of how many each thread had */
};

struct program_total {
  uint64_t key;
  uint64_t order; /* a hash of which hits had which stacks */
  int64_t hits;
  size_t unseen_ends;
  size_t signalled;
};

/* A call to fail. */
struct attempt {
  const struct traced_process *process; /* of a clean run */
  const char *selector; /* its own, unless another process tends to take that turn */
  int64_t hit;          /* its number in that run */
  uint64_t stack;
  int64_t turn;    /* among the process's calls with that stack */
  uint64_t thread; /* or zero, if the threads do not always share those calls alike */
  int64_t turn_in_thread;
  bool is_by_stack;   /* a trial finds it by its stack and turn, since its number varies */
  bool is_last;       /* it stands for the last call with its stack, however many there are */
  bool waits_in_full; /* for the processes that outlive the command */
  int tries;
  const struct clean_run *run; /* that has its process */
  bool was_usurped;            /* a twin of its process has taken that one's turn */
  size_t twins;                /* for a joint trial, how many processes make the call; or zero */
  size_t joint;                /* the position in the plan of its joint trial; or zero */
  /* From its last try. */
  bool was_reached;
  const char *missing; /* why that did not settle it, or NULL */
};

/* A trial that has ended. */
struct result {
  const struct trial *trial;
  size_t run;
  const struct note *failed; /* NULL if no call was */
};

struct thread_stack {
  struct words command;
  struct stack stack;
};

/* The runs with one bug, or with one orderly outcome at one site. */
struct group {
  struct outcome_name failure; /* empty for an orderly outcome */
  size_t *runs;                /* positions in the plan */
  size_t count;
  struct words calls;      /* the different ones that were failed, described */
  const char *kept_output; /* a path, or NULL */
  /* The other blocks that the same failures leak. */
  struct group **other_leaks;
  size_t other_leak_count;

  /* The rest is of the earliest run, or of the earliest joint one. */
  size_t example;
  struct outcome_name outcome;
  struct site site;
  const char *call;
  struct stack stack;
  struct stack failure_stack;
  struct stack first_free;
  struct words failure_command;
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

/* Something that the report must say. */
struct remark {
  const char *text;
  bool leaves_untested; /* and so makes the sweep incomplete */
  bool is_beyond_reach; /* no sweep of this kind could fail that program's calls */
  int64_t hits;         /* of the plan that it concerns */
  struct words command; /* of the first process that it concerns */
};

/* A program that exits in the clean run, and that a signal ended when another's call failed. */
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
  const char *reset;
  size_t jobs;
  struct trial *trials;

  /* `clean` is the one that the plan is made from, and `again` the one most like it. The plan also
     has any other calls that those in `unlike` made. */
  struct clean_run *clean, *again, *unlike[MOST_CLEAN_RUNS];
  size_t unlike_count;
  struct baseline baseline;
  bool clean_run_leaks;

  int64_t total;
  struct attempt *plan; /* beyond `planned` are joint trials, and calls failed in place of others */
  size_t planned, plan_size;

  size_t tried, failed, crashes, leaky_runs, kept_count;
  bool interrupted;
  struct groups groups;
  struct groups clean_groups;
  struct table hangs; /* each way_of_hanging that has lasted a whole timeout */
  struct table remarks;
  struct bystander *bystanders;
  size_t bystander_count;
  struct arena arena;
};

static inline bool is_finding(const struct group *group) { return *group->failure.text; }

static inline bool has_failure(const struct group *group, const char *failure) {
  return strcmp(group->failure.text, failure) == 0;
}

/* clean.c */

/* Returns false if the command cannot be swept. The last clean run stays in sweep->trials[0]. */
bool learn_clean_runs(struct sweep *sweep);
/* After the trials: does the command still do what it did at first? */
void check_state(struct sweep *sweep);
/* Zeros for what the run did not have. */
struct stack_total total_of_stack(const struct clean_run *run, const struct traced_process *process,
                                  uint64_t stack);
struct program_total total_of_program(const struct clean_run *run,
                                      const struct traced_process *process);
/* Adds up how the processes of each program ended, in `programs`. */
void count_ends(struct table *programs, const struct trace *trace,
                const struct traced_process *except, struct arena *arena);
struct program_total *program_total(struct table *programs, const struct traced_process *process,
                                    struct arena *arena);

/* plan.c */

void make_plan(struct sweep *sweep);
/* Returns its position. The plan may move. */
size_t extend_plan(struct sweep *sweep, struct attempt attempt);
/* For a run that fails that call, or nothing if it is NULL. The texts are in the arena. */
struct trial_settings settings_for(const struct sweep *sweep, const struct attempt *attempt,
                                   struct arena *arena);
/* A shell command, which the caller frees. */
char *replay_of(const struct sweep *sweep, const struct group *group, bool in_gdb);

/* trials.c */

void start_run(struct sweep *sweep, struct trial *trial, const struct trial_settings *settings);
void run_trials(struct sweep *sweep);
bool is_known_hang(const struct sweep *sweep, const struct trial *trial);

/* joint.c */

/* Whether its trials may have mistaken its process for a twin. */
bool needs_joint_trial(const struct attempt *attempt);
/* Call it after the planned trials. */
void plan_joint_trials(struct sweep *sweep);
/* Why a joint trial does not settle its call for all the twins, or NULL if it does. */
const char *missing_of_joint_trial(struct sweep *sweep, const struct result *result,
                                   bool has_faults);
/* Weighs the joint trial of a planned call in its verdict. */
void take_joint_verdict(const struct sweep *sweep, struct attempt *attempt);

/* gaps.c */

/* Each text is said once, and is copied. */
void warn(struct sweep *sweep, const char *text);
struct remark *leave_untested(struct sweep *sweep, const char *reason, struct words command,
                              int64_t hits);
bool is_complete(const struct sweep *sweep);

/* Remarks on the programs of any run that the sweep could not get into. */
void find_unseen_programs(struct sweep *sweep, const struct trace *trace);
void find_gaps_of_clean_run(struct sweep *sweep, const struct trial *trial);
/* Why a trial with no finding does not show that the failure was harmless, or NULL if it does. */
const char *missing_evidence(struct sweep *sweep, const struct result *result);

void warn_of_bystanders(struct sweep *sweep);

/* groups.c */

/* With no fault, the run was orderly. */
void add_to_group(struct sweep *sweep, struct groups *groups, const struct result *result,
                  const struct fault *fault);
/* Joins the leaks of one bug, and puts the worst first. */
void finish_groups(struct sweep *sweep);

/* report.c and json.c */

void write_sweep_report(struct sweep *sweep);
void write_sweep_json(struct sink *sink, const struct sweep *sweep);
/* As when a script goes on after a crash. */
bool is_hidden(const struct group *group);
/* The caller frees it. */
char *describe_remark(const struct remark *remark);
/* For SHOW_JOURNAL_OPTION. */
void show_journal(void);

#endif
