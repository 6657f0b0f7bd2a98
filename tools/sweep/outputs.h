/* What one program of the user's gave in a run, with all that it started: its stdout, its stderr
   and the files that it wrote. outputs.c gathers that, complaints.c looks for a word of the failure
   in it, expected.c compares it with the clean runs, and silence.c judges a trial by it. */
#ifndef INSTR_TOOLS_SWEEP_OUTPUTS_H
#define INSTR_TOOLS_SWEEP_OUTPUTS_H

#include "agreement.h"
#include "shared/base/table.h"
#include "trial/run.h"

/* outputs.c */

struct written_file {
  uint64_t key;
  const char *path;
  uint32_t flags; /* of enum output_flag */
  uint64_t inode, read_at;
  struct sample sample;
};

struct outputs {
  bool has_succeeded;       /* it exited with status 0 */
  bool may_race;            /* it has threads, or several processes */
  bool is_unseen;           /* it is static, so all that is known is the command's whole output */
  struct sample streams[2]; /* by enum output_kind */
  struct table files;
  int64_t bytes_written;
  struct arena arena;
};

/* `first` is the program's own process. They point into the trace and into `captured`, which is the
   run's output. The caller frees the arena. */
void gather_outputs(struct outputs *outputs, const struct trace *trace,
                    const struct traced_process *first, struct span captured);

/* complaints.c */

/* What the clean runs say anyway. A zeroed one knows nothing. */
struct usual_words {
  struct table lines;
  struct table words;
  int64_t size_of_stderr;
};

void learn_words(struct usual_words *usual, const struct outputs *outputs, const char *program,
                 struct arena *arena);
/* On stderr, any line that is new in more than its numbers. Anywhere, a word such as `error`. */
bool has_complaint(const struct usual_words *usual, const struct outputs *outputs,
                   const char *program);
/* One that differs by more than its numbers from all that the clean runs print there. */
bool has_new_line_on_stdout(const struct usual_words *usual, const struct outputs *outputs);
bool speaks_of_failure(struct span line);

/* expected.c */

struct sweep;
struct attempt;

/* What the clean runs of one program have given. */
struct expectation {
  uint64_t key;
  const struct traced_process *first;
  bool has_succeeded;
  bool has_finding;
  bool is_flaky; /* a trial has differed, and then not */
  struct agreement output;
  struct table files;
  struct usual_words words;
  int64_t least_written, most_written;
};

struct departure {
  const char *text;   /* NULL for none */
  bool is_in_message; /* about failures, such as "0 errors" */
  bool is_of_missing_file;
  bool is_unknown; /* a file could not be read, so there may be one */
};

/* The outermost program of the user's that led to this process. */
const struct traced_process *program_of(const struct sweep *sweep,
                                        const struct traced_process *process);
/* For the program that has this call. It lasts until exit. */
struct expectation *expectation_for(struct sweep *sweep, const struct attempt *attempt);
/* Takes in another clean run. Returns whether that was unlike those before. */
bool learn_outputs(struct sweep *sweep, struct expectation *expected,
                   const struct outputs *outputs);
/* Its text is in the arena. */
struct departure find_departure(struct expectation *expected, const struct outputs *outputs,
                                struct arena *arena);
/* A database that cannot update its file keeps the data in a journal beside it, such as NAME-wal.
 */
bool has_new_journal(const struct expectation *expected, const struct outputs *outputs,
                     const struct written_file *file);
/* `file` may be NULL. */
bool is_seen_to_be_whole(struct expectation *expected, const struct written_file *file);

#endif
