/* What went wrong in a trial, in any of its processes, and which of that is the same bug. */
#ifndef INSTR_TOOLS_SWEEP_FAULTS_H
#define INSTR_TOOLS_SWEEP_FAULTS_H

#include "results/results.h"
#include "trial/experiment.h"

/* It points into the trace, but for `failure`. */
struct fault {
  struct outcome_name failure; /* SIGSEGV, leak, timeout, or a sanitizer's name for it */
  const struct note *note;     /* NULL if only an exit status shows it */
  const char *difference;      /* for a wrong result, what is wrong; or NULL */
  const struct note *output;   /* for an ignored error, its NOTE_OUTPUT_FAILED */
};

struct faults {
  struct fault *items;
  size_t count;
};

/* What goes wrong with no help. A zeroed one is empty. */
struct clean_faults {
  struct table faults;
  /* Of a part that runs alone, the whole command's. A leak is measured against those, and a crash
     against the part's own, since the crashes of a run are counted. */
  const struct clean_faults *whole;
  struct arena arena;
};

/* The call that a trial was to fail, and did. */
struct failed_call {
  const struct note *note;
  const struct traced_process *in_clean_run;
  bool has_steady_number;
};

/* Those that the notes show and the clean runs lack, or else a signal or a timeout of the command
   itself. `failed` may be NULL. The caller frees `items`. */
struct faults find_faults(const struct trace *trace, struct outcome outcome,
                          const struct clean_faults *clean, const struct failed_call *failed);
void faults_push(struct faults *faults, struct fault fault);
void faults_add(struct faults *faults, const char *failure, const struct note *note);
void add_clean_faults(struct clean_faults *clean, const struct trace *trace);

/* Of a trial that hangs, or NULL. */
const struct note *likeliest_thread(const struct trace *trace);

/* A hash that is equal for two runs only if one hangs as the other does. Two places of one finding
   may have different ones. */
uint64_t way_of_hanging(const struct note *thread, struct stack failed);

bool is_leak(const struct note *note);
/* Texts that are equal for one bug, which the caller frees. `failed` is the failed call's stack,
   and `site` its gate, or NULL. A lasting text stays the same when lines move. The second is of the
   whole stack. */
char *fault_place(const struct fault *fault, struct stack failed, const struct site *site,
                  bool is_lasting);
char *fault_path(const struct fault *fault);

#endif
