/* Runs the user's command again and again, each time under another counter.
   A trial has its own process group, run folder and captured output. They are all
   cleaned up at exit, and after Ctrl-C. */
#ifndef INSTR_TOOLS_TRIAL_TRIAL_H
#define INSTR_TOOLS_TRIAL_TRIAL_H

#include "capture.h"
#include "shared/rows/snapshot.h"
#include "trace.h"

#include <regex.h>
#include <sys/types.h>

/* A variable's value that means none. Unlike an empty one, it costs a program that copies its
   environment as many allocations as a real one. */
#define NO_VALUE " "

struct trial_setup {
  char **command;
  const char *program; /* only processes of this name get the counter; or NULL */
  double timeout;      /* in seconds; 0 for none */
  const char *process; /* the INSTR_PROCESS value for the next trial, or NULL */
  bool replaces_heap;  /* libinstr-heap.so is preloaded, not libinstr-probe.so */
  bool inspects_hangs; /* a trial that times out gets its NOTE_THREADs */
  bool logs_reports;   /* the sanitizers write to the trace, not to the output */
  const regex_t *wanted_line;
  void (*when_interrupted)(void); /* called once the trials have been killed */
};

struct outcome {
  enum { OUTCOME_EXIT, OUTCOME_SIGNAL, OUTCOME_TIMEOUT } kind;
  int number;
};

struct trial {
  pid_t pid;    /* 0 when it is not running */
  pid_t leader; /* what that was */
  char *folder;
  double started;
  double seconds;
  struct outcome outcome;
  bool was_outlived; /* by others of its group, which were then killed */
  int pipe;
  struct capture output;
};

/* Call once. `trials` must last until exit. */
void trials_prepare(const struct trial_setup *setup, struct trial *trials, size_t count);

/* The LD_PRELOAD value of each trial. */
const char *trials_preload(void);

/* `spec` and `watch`, an INSTR_WATCH value, may be NULL. Exits if the command cannot start. */
void trial_start(struct trial *trial, const char *spec, const char *watch);
/* Returns the next trial to end, or NULL if none is running. */
struct trial *trials_wait(void);

/* These are for a trial that has ended, until trial_discard. */
void trial_load(const struct trial *trial, struct snapshot *snapshot);
void trial_trace(const struct trial *trial, struct trace *trace);
/* Only the setup's `wanted_line` is found in the middle of a long output. */
bool trial_output_matches(const struct trial *trial, const regex_t *regex);
/* Shows the end of its output on stderr. */
void trial_show_output(const struct trial *trial);
void trial_discard(struct trial *trial);

/* `spec` after any counters that the user's own INSTR_COUNTER holds. The caller
   frees it. */
char *full_counter_setting(const char *spec);

/* The number of hits that the counter `spec` saw. */
int64_t hits_seen(const struct snapshot *snapshot, const char *spec);

/* `ok`, `exit N`, `SIGSEGV` or `timeout`. */
struct outcome_name {
  char text[64];
};
struct outcome_name name_outcome(struct outcome outcome);
bool outcome_is_ok(struct outcome outcome);

#endif
