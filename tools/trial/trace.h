/* What the processes of a trial left in its folder: who they were, and what they noted. */
#ifndef INSTR_TOOLS_TRIAL_TRACE_H
#define INSTR_TOOLS_TRIAL_TRACE_H

#include "base/cli.h"
#include "shared/base/arena.h"
#include "shared/spec/trace_format.h"
#include "stack.h"

#include <sys/types.h>

/* A process may have two of these: the runtime's, and the preloaded library's. After exec it has
   new ones. */
struct traced_process {
  pid_t pid;
  const char *program; /* the executable's path */
  char **command;
  int64_t first_hit;
  int64_t hit_limit; /* the same, if it had none */
  bool forked;
  uint64_t flags;
  char *selector;
  /* With INSTR_TRACE_STACKS, the first and the last hit of each stack, in no order. */
  int64_t *stack_hits;
  size_t stack_hit_count;

  struct span words;
  uint64_t started;
  uint64_t family;
  uint64_t lineage;
};

struct note {
  enum note_kind kind;
  int64_t number;
  const char *text;
  struct stack stack;
  pid_t pid;
  uint64_t time;
  const struct traced_process *process; /* never NULL */
  int64_t blocks;                       /* of a leak */
};

/* Both lists are in order of time. */
struct trace {
  struct traced_process *processes;
  size_t count;
  struct note *notes;
  size_t note_count;
  struct arena arena;
};

/* Frees `path`, and the caller frees the string. That is empty if the file cannot be read. */
struct text read_whole(char *path);

void trace_load(struct trace *trace, const char *folder);
void trace_free(struct trace *trace);

static inline bool has_hits(const struct traced_process *process) {
  return process->hit_limit > process->first_hit;
}

int64_t count_hits(const struct trace *trace);

/* Gives each process with hits its INSTR_PROCESS value, or NULL if no other has any. `again` is a
   like run: words that differ there, such as temporary names, are left out. */
void trace_choose_selectors(struct trace *run, const struct trace *again);

/* A watched hit, or NULL. */
const struct note *trace_find_hit(const struct trace *trace, int64_t hit);

#endif
