/* The parts of `instr run`. */
#ifndef INSTR_TOOLS_RUN_RUN_H
#define INSTR_TOOLS_RUN_RUN_H

#include "base/cli.h"
#include "shared/base/table.h"

#include <sys/types.h>

/* gather.c: where the run is while the command runs, and where it ends up. Paths are absolute. */
struct run_place {
  char *live;  /* what the processes write to */
  char *stage; /* the temporary folder that holds it; NULL if `live` is the final folder */
  char *final;
  char *all_runs; /* the folder with the link to the latest; NULL if the user chose `final` */
};

/* `output` may be NULL. Exits if there can be no such run. */
void place_choose(struct run_place *place, const char *output, const char *program);
/* Moves the run to its final folder. Exits if it cannot, and what has not moved is still in `live`.
 */
void place_gather(const struct run_place *place, size_t still_running);

/* tidy.c: compacts the files of processes that could not do so themselves, because they crashed,
   left by exec or _exit, or still had threads or children. It never exits. */
struct tidying {
  const char *folder;
  struct table settled; /* the files that need no second look, by a hash of the name */
  struct arena arena;
};

/* While the command runs. */
void tidy_some(struct tidying *tidying);
/* Once it has ended, with this status from waitpid. Returns how many processes still write to the
   folder. */
size_t tidy_all(struct tidying *tidying, pid_t command, int status);

#endif
