/* What the processes of a trial did and saw, from its journal and the sanitizers' logs. */
#ifndef INSTR_TOOLS_TRIAL_TRACE_H
#define INSTR_TOOLS_TRIAL_TRACE_H

#include "base/words.h"
#include "stack.h"
#include "trial/protocol.h"

#include <sys/types.h>

enum process_end { END_UNKNOWN, END_EXIT, END_EXEC, END_SIGNAL, END_KILLED_BY_US };

/* How processes that a selector cannot tell apart come to take their turns. The worst is last. */
enum start_order {
  STARTS_IN_TURN,
  STARTS_RACING, /* but their births tell afterwards which was which */
  STARTS_UNTOLD, /* threads start them, or a program that ran unseen */
};

/* From an origin record. Only the start of a program has one. */
struct traced_origin {
  struct words variables;
  uint64_t circumstances;
  uint32_t ignored_signals;
  int64_t input_offset;
  const char
      *input; /* the path of its stdin, or the kernel's name for it; NULL if that is closed */
};

/* One program in one process. After exec, that process is another of these. */
struct traced_process {
  size_t index; /* in the trace */
  pid_t pid;
  const char *program; /* the executable's path */
  uint64_t program_size;
  struct words command;
  struct span words; /* as a selector hashes them */
  const struct trait *traits;
  size_t trait_count;
  uint32_t flags;
  int64_t first_hit;
  int64_t hit_limit;    /* the same, if it had none */
  int64_t foreign_hits; /* among those, that sweep does not count as the program's */
  int64_t bytes_written;
  uint64_t inode_of_stdout; /* if it records its outputs */
  size_t family;            /* the index of the program's start, which its forks share */
  uint64_t lineage;
  uint64_t birth; /* a hash of the forks and launches that lead to it from the command */
  uint64_t launches;
  struct traced_process *parent; /* that launched it, or its family's start; NULL if unknown */
  bool is_from_thread;           /* as its launch was */
  size_t reaped_before;          /* the index of the first process to start after that; or zero */
  enum process_end end;
  int signal;
  bool has_noted_crash;
  struct traced_origin *origin; /* or NULL */
  /* From trace_choose_selectors. */
  const char *selector;
  const char *twins; /* a selector for it and all that only a turn tells from it; NULL if none */
  enum start_order order_of_twins;
};

/* A program that was run, and never recorded its start. */
struct unseen_launch {
  const char *path;
  bool keeps_variables;
  bool was_killed; /* perhaps before it could */
};

/* From a survey's tally and call records. */
struct stack_tally {
  const struct traced_process *process;
  struct raw_stack *stack;
  int64_t count, first_hit, last_hit;
  uint64_t thread;
};

struct listed_call {
  const struct traced_process *process;
  struct raw_stack *stack;
  int64_t hit, turn;
  uint64_t thread;
  int64_t turn_in_thread;
};

struct file_use {
  const struct traced_process *process;
  const char *path; /* as the process spelt it, after its folder */
  uint32_t flags;
  int64_t size;
  size_t processes_before; /* how many had started by then */
  int64_t modified;
};

/* From an output record, and the records of its bytes. */
struct traced_output {
  const struct traced_process *process;
  enum output_kind kind;
  uint32_t flags;
  const char *path;
  uint64_t inode, read_at, hash;
  int64_t size;
  struct span start; /* the bytes that were kept */
};

/* protocol.h says what the fields mean for each kind. No pointer is NULL, but for the stacks. */
struct note {
  enum note_kind kind;
  const struct traced_process *process;
  int64_t number;
  int64_t count;
  const char *text, *caller, *file, *value;
  unsigned line;
  struct raw_stack *stack, *other_stack;
  int64_t extra;
};

/* Beside the journal's own losses. The program may write anywhere in its memory. */
enum { LOST_TO_DAMAGE = 1 << 16 };

/* A zeroed one is empty. Its stacks point to it, so it cannot be copied. The lists are in order of
 * time, but logs and threads come last. */
struct trace {
  struct traced_process **processes;
  size_t count;
  struct note *notes;
  size_t note_count;
  struct stack_tally *tallies;
  size_t tally_count;
  struct listed_call *calls;
  size_t call_count;
  struct unseen_launch *unseen;
  size_t unseen_count;
  struct file_use *uses;
  size_t use_count;
  struct traced_output **outputs;
  size_t output_count;
  bool has_cut_outputs;
  uint64_t losses;
  struct arena arena;
};

/* What instr saw of a trial from outside. */
struct observations {
  const char *command;
  pid_t leader;
  uint64_t birth; /* of the leader */
  struct observed_end {
    pid_t pid;
    enum process_end how;
    int signal;
  } * ends;
  size_t end_count;
  struct observed_thread {
    pid_t pid;
    bool is_running;
    struct raw_stack *stack;
  } * threads;
  size_t thread_count;
};

void trace_load(struct trace *trace, const char *folder, const struct observations *seen);
/* From the bytes of a journal alone. */
void trace_read(struct trace *trace, struct span journal);
/* The note gets copies of its texts, and "" for any that is NULL. */
void trace_add_note(struct trace *trace, struct note note);
void trace_free(struct trace *trace);

/* Why records were lost, and what to do about it. It lasts until exit. */
const char *explain_losses(uint64_t losses);

static inline bool has_hits(const struct traced_process *process) {
  return process->hit_limit > process->first_hit;
}

static inline bool died_of_crash(const struct traced_process *process) {
  return process->end == END_SIGNAL && is_crash_signal(process->signal);
}

static inline const char *folder_of(const struct traced_process *process) {
  return span_length(process->words) ? process->words.begin : "";
}

static inline int exit_status_of(const struct traced_process *process) {
  return (int)(process->flags >> EXIT_STATUS_SHIFT);
}

static inline int64_t own_hits(const struct traced_process *process) {
  return process->hit_limit - process->first_hit - process->foreign_hits;
}

/* selectors.c. Gives each process with hits its selector, or NULL if no other has any. `again` is a
   like run: words that differ there, such as temporary names, are left out. */
void trace_choose_selectors(struct trace *run, const struct trace *again);

#endif
