/* Under the names of GCC's own programs, instr-gcc stands in for them. It makes each unit as the
   workspace's plan says, and compiles only what it has not compiled before. */
#ifndef INSTR_TOOLS_STAND_IN_STAND_IN_H
#define INSTR_TOOLS_STAND_IN_STAND_IN_H

#include "workspace.h"

#define STAND_IN_NAMES "cc1 cc1plus f951 as collect2 lto1 "
/* With the name of a saved command: fill the cache and the journal, and leave the build alone. */
#define AGAIN_OPTION "--instr-again"

bool is_stand_in(const char *program);
int run_stand_in(char **argv);

/* Whether a compile has met a pragma or an attribute that sets the level of optimisation. */
bool sets_own_level(const struct step *step);

/* As with --coverage, or Fortran's modules. Only a compile can then bring the plain build back. */
bool writes_more_than_code(const struct command *command);

/* While evidence is gathered: whether the bytes with this hash were made from unoptimised code
 * alone. */
bool was_seen(const char *hash);

/* The last value of any of the options, or NULL. Each option has a space after it. */
const char *value_of(struct words words, const char *options);

/* The rest is for this folder alone. Each of these takes the command as the driver gave it, and
   returns the exit status. */
int stand_in_for_compiler(struct command given);
int stand_in_for_assembler(struct command given);
int stand_in_for_linker(struct command given);
int stand_in_for_lto(struct command given);
int compile_again(const char *name);

/* Returns the status, as waitpid gives it. `input` and `output` are paths, or NULL. */
int run_command(const struct command *command, const char *input, const char *output);
_Noreturn void become(const struct command *command);
/* The exit status for that of a child. It raises the signal that ended the child, if one did. */
int end_as(int status);
const char *ending_of(int status);

bool has_any_of(struct words words, const char *choices);
struct words without(struct words words, const char *option, size_t values);

const char *plan_for(const char *unit);
/* The flags that load the plugin with the plan in that file. */
struct words steering_flags(const char *plan_path);

/* A kill between these two may leave half a file, which make would trust. */
void note_unfinished(const char *output);
void note_finished(const char *output);
/* Notes that the output is not the plain build's. */
void taint(const char *output, const struct plan *plan);

bool gathers_evidence(void);
/* It does nothing unless evidence is being gathered. */
void note_as_seen(struct span code);

/* hunks.c. `paths` are the good and the bad build's preprocessed source, which it overwrites.
   Returns the first with those hunks of the second, and logs each: `hunk`, its key, its file, its
   first and last line, and whether the bad build drops it. */
const char *mix_hunks(const struct command *good, const char *paths[2], struct words keys,
                      const char *log_path);

/* own_levels.c. Whether a source may have `#pragma GCC optimize` or that attribute. */
bool may_set_own_level(struct span source);
/* Preprocessed source with `level` added to each of those, or NULL if it has none. */
const char *with_level_overridden(const char *source, const char *level);

#endif
