/* What one program of the user's gave in a run, with all that it started: its stdout, its stderr
   and the files that it wrote. outputs.c gathers that, complaints.c looks for a word of the failure
   in it, and silence.c judges a trial by it. */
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

#endif
