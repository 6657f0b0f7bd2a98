/* Runs the user's command again and again, each time with other settings. A trial owns one run: its
   folder, its input and output, every process that it starts, and what those recorded. All of that
   is cleaned up at exit, and after Ctrl-C. */
#ifndef INSTR_TOOLS_TRIAL_RUN_H
#define INSTR_TOOLS_TRIAL_RUN_H

#include "capture.h"
#include "input.h"
#include "keeper.h"
#include "settings.h"
#include "shared/rows/snapshot.h"
#include "trace.h"

struct outcome {
  enum {
    OUTCOME_EXIT,
    OUTCOME_SIGNAL,
    OUTCOME_TIMEOUT,
    OUTCOME_TOO_MUCH_MEMORY,
    OUTCOME_TOO_MUCH_OUTPUT
  } kind;
  int number;
};

struct trial {
  /* These are for a trial that has ended, until it is started again. */
  struct outcome outcome;
  double seconds;     /* until the command itself ended */
  struct usage usage; /* the most that was seen, if the settings have a limit */
  char *folder;
  struct capture output;
  struct trace trace;
  size_t killed;           /* how many processes did not end in time */
  pid_t leader;            /* the command's own process */
  bool read_terminal;      /* where it got the end of input */
  bool left_input_unread;  /* if that was a pipe */
  bool filled_disk;        /* so a sanitizer, or the program, may have failed to write a file */
  bool will_fit_next_time; /* it lost records, but later runs get a larger journal */

  /* The rest is run.c's own. */
  bool seemed_known_hang;
  enum { TRIAL_IDLE, TRIAL_RUNNING, TRIAL_LINGERING, TRIAL_BEING_KILLED, TRIAL_OVER } stage;
  int pipe;
  struct trial_settings settings;
  struct arena arena;
  struct run_stdin input;
  uint64_t journal_size;
  double started;
  double next_look, next_weighing, next_reminder; /* seconds after that */
  int64_t written_before;                         /* by its keeper */
  struct observations seen;
};

struct runner_setup {
  const regex_t *wanted_line; /* to look for in all of each run's output; or NULL */
  const char
      *folder;  /* a new one for the trials' files, to have in place of one in TMPDIR; or NULL */
  double grace; /* seconds for a trial to tidy up, if instr is interrupted or killed */
  double seconds_to_reminder;     /* of --timeout, in a run that has none; or zero */
  void (*when_interrupted)(void); /* called once the trials have been killed; or NULL */
  void (*when_cut_short)(const struct trial *trial); /* before that, for each of them; or NULL */
  /* For a trial that is still running, whose trace has its threads. Without it, the threads of one
     that times out are not looked at. */
  bool (*is_known_hang)(const struct trial *trial);
};

/* Call once. `setup` and `trials` must last until exit. */
void trials_prepare(const struct runner_setup *setup, struct trial *trials, size_t count);

/* The settings' command must last until the trial ends. Exits if it cannot be run. If TMPDIR is too
   full to start it, the trial ends at once, and its trace says so. */
void trial_start(struct trial *trial, const struct trial_settings *settings);
/* Returns the next trial to end, or NULL if none is running. All its processes have gone. */
struct trial *trials_wait(void);
/* Both of those, when no other trial is running. It repeats a run whose journal was too small, and
 * exits if records were lost in another way. */
void trial_run(struct trial *trial, const struct trial_settings *settings);

/* The trace's, and any that a full disk may have caused. */
uint64_t trial_losses(const struct trial *trial);
/* From its start until trials_wait has returned it. */
bool trial_is_running(const struct trial *trial);
/* Gives a trial that is still running a trace of what it has done. */
void trial_read_so_far(struct trial *trial);
/* One that outlasts the trial, for the caller to free. */
void trial_copy_trace(const struct trial *trial, struct trace *copy);
/* What the instrumented programs counted. */
void trial_load(const struct trial *trial, struct snapshot *snapshot);
/* Only the setup's `wanted_line` is found in the middle of a long output. */
bool trial_output_matches(const struct trial *trial, const regex_t *regex);
/* Shows the end of its output on stderr. */
void trial_show_output(const struct trial *trial);

/* Such as `ok`, `exit N`, `SIGSEGV` or `timeout`. */
struct outcome_name {
  char text[64];
};
struct outcome_name name_outcome(struct outcome outcome);
/* As `$?` would have it. A run that hangs is killed. */
enum { SIGNALLED = 128 };
int shell_status(struct outcome outcome);
bool outcome_is_ok(struct outcome outcome);
bool is_same_outcome(struct outcome a, struct outcome b);

#endif
