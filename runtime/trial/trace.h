/* A process's part in a trial of bisect or sweep: whether INSTR_PROCESS means it, and what it
   leaves in INSTR_TRACE. The runtime and the preloaded libraries each have one of these. Nothing
   here takes a lock or calls libc's allocator. */
#ifndef INSTR_TRIAL_TRACE_H
#define INSTR_TRIAL_TRACE_H

#include "shared/spec/trace_format.h"

/* What a selector says of this program and its forks. */
struct selection {
  bool has_family;
  int64_t lineage; /* negative for all */
};

/* A zeroed one records nothing. */
struct tracer {
  struct trace_process *process; /* NULL until tracer_start */
  char folder[512];              /* empty for none */
  bool tells_stacks_apart;
  bool chosen;
  struct selection selection; /* by INSTR_PROCESS */
  /* How many programs with this hash of their words came earlier. Asking again would count anew. */
  struct turn {
    int64_t hash;
    long number;
  } turns[4];
  size_t turn_count;
  _Atomic uint64_t forks;
};

/* `flags` are the process's first. Returns false if INSTR_PROCESS is malformed. */
bool tracer_start(struct tracer *tracer, uint64_t flags);
/* Reads a value such as INSTR_PROCESS has. Returns false if it is malformed. */
bool tracer_select(struct tracer *tracer, const char *selector, struct selection *selection);
static inline bool is_selected(const struct tracer *tracer, struct selection selection) {
  return selection.has_family &&
         (selection.lineage < 0 || (uint64_t)selection.lineage == tracer->process->lineage);
}
static inline void tracer_before_fork(struct tracer *tracer) { tracer->forks++; }
void tracer_start_child(struct tracer *tracer);
/* Does nothing in a child of vfork. */
void tracer_set_flags(struct tracer *tracer, uint64_t flags);

/* Where the program's frames begin: `extra` frames beyond the one that resumes at `address`. */
struct first_frame {
  const void *address;
  unsigned extra;
};

void tracer_count_hit(struct tracer *tracer, int64_t hit);
/* These two unwind the stack. With a NULL address, a note has none. */
void tracer_count_stack(struct tracer *tracer, int64_t hit, struct first_frame first);
void tracer_note(const struct tracer *tracer, enum note_kind kind, int64_t number, const char *text,
                 struct first_frame first);
/* Marks how far the trial's output has come. */
void tracer_mark_output(const struct tracer *tracer);

#endif
