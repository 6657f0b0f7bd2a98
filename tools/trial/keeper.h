/* A keeper is a process that starts runs of the command, one at a time, and owns all that they
   start.

   The kernel gives it each of their orphans, whatever group or session that has joined. So it
   learns how each ends, and can kill those that are left. It does so even if instr is killed.

   If instr has a terminal, the keeper has one of its own, and a run is in the foreground there. The
   run can then set its modes, and cannot leave the user's terminal in them. */
#ifndef INSTR_TOOLS_TRIAL_KEEPER_H
#define INSTR_TOOLS_TRIAL_KEEPER_H

#include "base/spawn.h"

struct keeper {
  pid_t pid;
  int line; /* readable when there is news */
};

struct keeper_news {
  enum {
    NEWS_CANNOT_START, /* `number` is the errno value. Nothing follows. */
    NEWS_STARTED,
    NEWS_ENDED,         /* `number` is the process's status, as waitpid gives it */
    NEWS_READ_TERMINAL, /* and got the end of input */
    NEWS_ALL_ENDED,     /* nothing follows */
  } kind;
  pid_t pid;
  int number;
};

/* The runs get `blocked_signals` as their mask. If `grace` is above zero, a run that outlasts instr
   gets SIGTERM, and is killed only after that many seconds. */
struct keeper keeper_start(const sigset_t *blocked_signals, double grace);
/* `output` is the run's stdout and stderr. A negative `input` stands for the terminal. `folder` is
 * NULL for the user's whole command. */
void keeper_run(struct keeper keeper, const char *folder, struct words command,
                struct words environment, int input, int output);
/* Returns false if there is no news yet. */
bool keeper_news(struct keeper keeper, struct keeper_news *news);
/* Kills all the processes of the run. Their news follows. */
void keeper_kill(struct keeper keeper);
/* Does that too, and waits until the keeper has gone. */
void keeper_dismiss(struct keeper keeper);

/* Those that are alive, parents before their children. The caller frees the result. */
pid_t *descendants_of(pid_t ancestor, size_t *count);

#endif
