/* The parts of `instr run`. */
#ifndef INSTR_TOOLS_RUN_RUN_H
#define INSTR_TOOLS_RUN_RUN_H

#include "base/cli.h"
#include "shared/base/run_mark.h"
#include "shared/base/table.h"

#include <signal.h>
#include <sys/types.h>

/* Says that the process is within `instr run`, and holds that run's folder. */
#define ENCLOSING_RUN "INSTR_RUN"

/* mark.c: see run_mark.h */

/* Sets the variables of an enclosing `instr run` that the environment has lost. */
void recover_variables(void);
/* A descriptor of a memory file with the variables as they are now. */
int file_of_variables(void);
/* Marks this process, and so all that it starts. */
void take_mark(pid_t helper, bool gathers);
/* The sum of the pids that belong to this helper's run, or have its own `folder`, which may be
   NULL. So it is zero if there are none, and it changes as they come and go. */
uint64_t sum_of_stragglers(pid_t helper, const char *folder);

/* command.c: runs the command as if we were not there. */
struct command {
  char **words;
  pid_t pid;
  uint64_t started;  /* microseconds since 1970 */
  int status;        /* from waitpid, once it has ended */
  sigset_t own_mask; /* what we were started with */
  pid_t helper;
  int helper_socket; /* the helper ends when this is closed */
};

/* From here on we hold the signals that would end us, so that even an interrupted run is gathered.
 */
void command_start(struct command *command, bool gathers);
/* Passes signals on, and returns true once the command has ended, or false after this long. */
bool command_await(struct command *command, double seconds);
void command_dismiss_helper(const struct command *command);
/* Ends this process as the command ended. */
_Noreturn void command_imitate_end(const struct command *command);

/* gather.c: where the run is while the command runs, and where it ends up. Paths are absolute. */
struct run_place {
  char *live;  /* what the processes write to */
  char *stage; /* the temporary folder that holds it; NULL if `live` is the final folder */
  int held;    /* a descriptor of `live` in the stage, which shows whether it gets deleted */
  char *final;
  char *all_runs; /* the folder with the link to the latest; NULL if the user chose `final` */
};

/* A name for a file until it is whole, which no reader takes for live data. The caller frees it. */
char *draft_of(const char *path);

/* `output` may be NULL. Exits if there can be no such run. */
void place_choose(struct run_place *place, const char *output, const char *program, uint64_t now);
/* Puts the run in its final folder. While processes may still write to it, it `stays` in the stage
   too. Exits if it cannot, and what has not moved is then still in `live`. */
void place_gather(const struct run_place *place, bool stays);
/* Brings the final folder, which must be the current one, up to date with a run that stayed. */
void place_update(const struct run_place *place, bool stays);

/* tidy.c: compacts the files of processes that could not do so themselves, because they crashed,
   left by exec or _exit, or still had threads or children. It never exits. */
struct tidying {
  const char *folder;
  struct table settled; /* the files that need no second look, by a hash of the name */
  struct arena arena;
};

/* `is_last` once no parent can be about to record how its child ended. */
void tidy(struct tidying *tidying, bool is_last);
/* Writes the command's wait status into its file, if it has one. */
void record_end_of_command(const char *folder, const struct command *command);

#endif
