/* instr sweep. clean.c learns what the command does with nothing failed, and parts.h which of its
   tests can run alone. plan.c chooses the calls to fail, and order.c the order. schedule.c starts
   a trial for each. trials.c judges it, and asks faults.c what went wrong and gaps.c what went
   unseen. silence.c, descriptors.c and check.c judge what it left. joint.c adds trials for
   processes that cannot be told apart. groups.c hands each run to tools/results, which sorts the
   runs by bug and prints them. */
#ifndef INSTR_TOOLS_SWEEP_SWEEP_H
#define INSTR_TOOLS_SWEEP_SWEEP_H

#include "faults.h"
#include "parts.h"
#include "places.h"
#include "results/results.h"
#include "search/hit_set.h"
#include "shared/spec/call_failures.h"
#include "shared/spec/programs.h"

#include <string.h>

enum { MOST_CLEAN_RUNS = 4 };

/* A run with nothing failed, and a summary that can be compared with another's. */
struct clean_run {
  struct trace trace;
  const char *folder; /* that it had */
  struct outcome outcome;
  double seconds;
  size_t killed; /* since they outlived the command */
  bool has_spare_variable;
  int64_t hits;
  size_t processes; /* with hits */
  struct table stacks;
  struct table programs;
  struct table descriptors; /* descriptors.c has it */
  struct span output;       /* with its stderr */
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
  const struct call_place *place;
  size_t position; /* in the plan; for one that is added later, that of its model */
  int64_t turn;    /* among the process's calls with that stack */
  uint64_t thread; /* or zero, if the threads do not always share those calls alike */
  int64_t turn_in_thread;
  bool is_by_stack;   /* a trial finds it by its stack and turn, since its number varies */
  bool is_last;       /* it stands for the last call with its stack, however many there are */
  bool waits_in_full; /* for the processes that outlive the command */
  bool is_alone;      /* its next trial runs only its part of the command */
  bool is_recheck;    /* of a call that has been tried alone */
  bool is_control; /* its next run fails nothing, to show what the trial is to be compared with */
  int tries, controls;
  int sightings;               /* how many of its trials in a row have differed in their output */
  const struct clean_run *run; /* that has its process */
  bool was_usurped;            /* a twin of its process has taken that one's turn */
  size_t twins;                /* for a joint trial, how many processes make the call; or zero */
  size_t joint;                /* the position in the plan of its joint trial; or zero */
  /* From its last try. */
  bool is_done, was_reached;
  enum harm { NO_HARM, LEAKED, WENT_WRONG, CRASHED } harm; /* the worst of all its runs */
  bool ends_unusually;                                     /* alone, and has had no recheck */
  const char *missing;                                     /* why that did not settle it, or NULL */
};

/* A trial that has ended. */
struct result {
  const struct trial *trial;
  size_t run;
  const struct note *failed; /* NULL if no call was */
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
  enum results_format format;
  struct hit_range range;
  bool heap, io, persistent, by_stack, leaks;
  struct within within;
  const char *keep;
  const char *reset;
  struct {
    const char *command; /* or NULL */
    double seconds;      /* after the clean run */
    bool has_accepted;   /* what the latest run left */
    bool had_accepted;   /* what the run before that left */
  } check;
  const char *source_root;
  size_t jobs;
  size_t most_runs;           /* or zero */
  double most_seconds;        /* or zero */
  int64_t shard, shard_count; /* zero without --shard */
  double started;
  struct trial *trials; /* one for each job, and one for --check */

  /* `clean` is the one that the plan is made from, and `again` the one most like it. The plan also
     has any other calls that those in `unlike` made. */
  struct clean_run *clean, *again, *unlike[MOST_CLEAN_RUNS];
  size_t unlike_count;
  struct clean_faults clean_faults;
  bool clean_run_leaks;
  struct parts parts;

  struct attempt
      *plan; /* beyond `planned` are joint trials, rechecks, and calls failed in place of others */
  size_t planned, plan_size;
  size_t *order; /* the positions of this shard's calls, as many as results.planned */

  struct results results;
  struct table announced; /* the places and paths of the findings so far */
  struct table hangs;     /* each way_of_hanging that has lasted a whole timeout */
  struct table written_files;
  struct table kept_files;   /* restore.c has it */
  struct table expectations; /* expected.c has it */
  struct bystander *bystanders;
  size_t bystander_count;
  bool has_kept_apart;
  bool waits_in_full; /* in every trial, since that has proved to be needed */
  struct arena arena;
};

/* Otherwise the preloaded library fails the calls. */
static inline bool uses_gates(const struct sweep *sweep) { return !sweep->heap && !sweep->io; }

/* For a call of the clean run. */
static inline const struct part_member *member_of(const struct sweep *sweep,
                                                  const struct attempt *attempt) {
  return &sweep->parts.members[attempt->process->index];
}

/* clean.c */

/* Returns false if the command cannot be swept. The last clean run stays in sweep->trials[0]. */
bool learn_clean_runs(struct sweep *sweep);
/* One run with nothing failed, and with these settings. It stays in sweep->trials[0]. */
struct clean_run *run_survey(struct sweep *sweep, const struct trial_settings *settings);
void free_clean_run(struct clean_run *run);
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
char *replay_of(const struct sweep *sweep, struct attempt attempt, const char *failure,
                bool in_gdb);
/* How long the next trial of this call would take with nothing failed. */
double usual_seconds(const struct sweep *sweep, const struct attempt *attempt);

/* Which of a call's keys counts for this kind of coverage. */
static inline int depth_of_coverage(int kind) {
  return kind == SITES ? 0 : kind == SHORT_STACKS ? SHORT_STACK - 1 : DEPTHS;
}

/* order.c: leaves out the calls that others stand for, and sets sweep->order. */
void order_plan(struct sweep *sweep);

/* schedule.c */

void start_run(struct sweep *sweep, struct trial *trial, const struct trial_settings *settings);
/* For a run that takes this long with nothing failed. */
double timeout_for(const struct sweep *sweep, double usual);
void run_trials(struct sweep *sweep);

/* trials.c */

/* Records what a trial showed. Returns false if its call is to be tried again, which uses up one of
 * the spare tries. */
bool conclude_trial(struct sweep *sweep, const struct trial *trial, size_t run,
                    size_t *spare_tries);
/* Adds a call that is done with to the results. */
void account_for(struct sweep *sweep, const struct attempt *attempt);
bool is_known_hang(const struct sweep *sweep, const struct trial *trial);

/* silence.c and check.c. Each judge adds any fault that it finds, with its texts in the arena. Each
   control returns why it is of no use, or NULL. */

enum finality { IS_FINAL, CANNOT_TELL, NEEDS_CONTROL };

enum finality judge_silence(struct sweep *sweep, const struct result *result, struct faults *faults,
                            struct arena *arena);
const char *take_control(struct sweep *sweep, const struct result *result);
/* Exits if the --check command rejects it. */
void check_clean_run(struct sweep *sweep);
/* A rejection needs a control unless the run before was accepted, since the damage may be older. */
enum finality judge_with_check(struct sweep *sweep, const struct result *result,
                               struct faults *faults, struct arena *arena);
const char *check_control(struct sweep *sweep, const struct trial *control);

/* restore.c */

/* Call it before the first clean run, with NULL, and after each. */
void keep_files(struct sweep *sweep, const struct trace *trace);
/* Those that this run has written. */
void restore_files(struct sweep *sweep, const struct trace *trace);
bool is_always_restored(const struct sweep *sweep, const struct used_file *file);

/* descriptors.c */

void learn_descriptors(struct clean_run *run);
void forget_descriptors(struct clean_run *run);
void find_descriptor_leaks(const struct clean_run *run, const struct trace *trace,
                           struct faults *faults);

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

static inline void warn(struct sweep *sweep, const char *text) {
  add_remark(&sweep->results, text);
}

static inline struct remark *leave_untested(struct sweep *sweep, const char *reason,
                                            struct words command, int64_t hits) {
  return add_untested(&sweep->results, reason, command, hits);
}

/* Remarks on the programs of any run that the sweep could not get into. */
void find_unseen_programs(struct sweep *sweep, const struct trace *trace);
void find_gaps_of_clean_run(struct sweep *sweep, const struct trial *trial);
/* Why a trial with no finding does not show that the failure was harmless, or NULL if it does. */
const char *missing_evidence(struct sweep *sweep, const struct result *result);

/* Why the failed call was no true failure, or NULL if it was. */
const char *missing_failure(struct sweep *sweep, const struct note *failed);

void warn_of_bystanders(struct sweep *sweep);

/* groups.c */

/* With no fault, the run was orderly. */
void add_to_group(struct sweep *sweep, struct groups *groups, const struct result *result,
                  const struct fault *fault);
/* Call it once the results are finished. It keeps one file of output for each finding. */
void name_kept_outputs(struct sweep *sweep);
/* For SHOW_JOURNAL_OPTION. */
void show_journal(void);

#endif
