/* Starting other programs. */
#ifndef INSTR_TOOLS_BASE_SPAWN_H
#define INSTR_TOOLS_BASE_SPAWN_H

#include "words.h"

#include <signal.h>
#include <sys/types.h>

struct spawn {
  struct words command;     /* its first word is looked up in PATH */
  struct words environment; /* with no items, it is ours */
  /* The descriptors that become its stdin, stdout and stderr. Zero leaves it ours. */
  int files[3];
  const sigset_t *blocked_signals; /* NULL for none */
  bool has_own_group;
  const char *folder; /* or NULL for ours */
};

/* Returns the child's pid, or -1 with errno set. */
pid_t spawn_program(const struct spawn *spawn);
/* Also waits for the child. Returns its status as waitpid gives it, or -1 with errno set. */
int spawn_and_wait(const struct spawn *spawn);

#endif
