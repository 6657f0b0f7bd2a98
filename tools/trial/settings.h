/* What one run of the command is told. The same settings give the run's environment and the line
   that replays it, so the two cannot drift apart. */
#ifndef INSTR_TOOLS_TRIAL_SETTINGS_H
#define INSTR_TOOLS_TRIAL_SETTINGS_H

#include "base/words.h"
#include "trial/protocol.h"

#include <stdio.h>

/* With no library, the run has no journal, and the user's own variables. */
enum trial_library { NO_LIBRARY, PROBE_LIBRARY, HEAP_LIBRARY };

/* How the user's command started one of its programs, for a run of that program alone. */
struct origin {
  const char *folder;
  struct words changes; /* to the user's variables: NAME=VALUE, or NAME for one that is unset */
  const char *input;    /* a path, or NULL for the command's own */
  uint64_t birth;       /* as the whole command's trace has it */
};

/* In bytes, for all of a run's processes together. */
struct usage {
  int64_t resident;
  int64_t written; /* to files, pipes and all else */
};

struct trial_settings {
  struct words command;
  const struct origin *origin; /* NULL if that is the user's whole command */
  enum trial_library library;
  const char *variables[TRIAL_VARIABLE_COUNT]; /* NULL for one that is unset */
  bool has_spare_variable;                     /* to see whether their number matters */

  /* A replay has none of these. */
  struct survey survey;
  struct span list;  /* the bytes of LIST_FILE */
  double timeout;    /* in seconds; 0 for none */
  struct usage most; /* a run that is seen to use more is killed; zeros for no watch on that */
  double first_look; /* when to ask whether it hangs in a known way; 0 for never */
  double linger;     /* how long its other processes may go on after the command has ended */

  /* These are for a replay alone. */
  bool replay_needs_library;
  bool replay_keeps_status; /* if it leaks, since the clean run does too */
  bool counts_variables;    /* its hits depend on how many the environment has */
  bool is_wrapped;          /* the command only starts the program that is of interest */
};

/* Call once, before anything changes our own environment. `folder` lasts until exit. */
void settings_prepare(const char *folder);

/* For a run in this folder. All of it is in the arena, but the caller frees `items`. */
struct words trial_environment(const struct trial_settings *settings, const char *folder,
                               struct arena *arena);

/* Finds the changes between what such a run was given and the variables that one of its programs
   had. They are in the arena. Returns false if some change would undo a trial's own settings. */
bool find_changed_variables(struct words *changes, const struct trial_settings *settings,
                            const char *folder, struct words had, struct arena *arena);
/* False if a replay would show what may be a secret, or would need a name that no shell takes. */
bool can_show_changes(struct words changes);

/* A line for the shell, which the caller frees. With INSTR_BREAK or INSTR_HEAP_BREAK, it runs gdb.
 */
char *replay_line(const struct trial_settings *settings);

/* The redirection of stdin that ends such a line, if it needs one. */
void write_input(FILE *out, const struct trial_settings *settings);

/* `items`, which may be NULL, after those of the user's own INSTR_COUNTER. The caller frees it. */
char *with_users_counters(const char *items);

#endif
