/* The temporary folder through which `instr blame` and its stand-ins for GCC's programs talk.

   - bin/       The stand-ins, which are links to instr-gcc. COMPILER_PATH leads GCC here.
   - plans/     How to make each unit, under the hash of its path. `default` is for the rest, and
                `lto` is for the plugin in lto1, which writes `lto.log`.
   - commands/  What is needed to run a step again outside the build.
   - good/      The steps of the build that --good gave, under the hash of each unit's path.
   - cache/     What each compile and assembly gave.
   - plain/     The plain build's objects, under the hash of each one's path.
   - unfinished/  The path of each output that is being written, under its hash.
   - trials/    What the runner of trials keeps.
   - seen/      Only while evidence is gathered: an empty file for each piece of unoptimised code,
                named by the hash of its bytes.
   - unseen     The inputs of links that are not in seen/.
   - journal    A `struct step` for each step since the file was last removed.
   - objects    For each assembly: the object's path and hash, the command, and the code's hash.
   - tainted    The files that may not be the plain build's.
   - recorded   The same, for what the good build has made.
   - swapped    The outputs of links that wait under another name while trials take their place.

   A unit is a source, or the output of a link. Its plan has these lines, and is plain with none:

     good BASELINE   start from the good build's command: a level such as -O0, or RECORDED
     bad BASELINE    start from the bad build's, as a plan with neither line does
     portable        the good command also has no flag that chooses a processor
     swap KEY        take this difference from the other build's command
     hunk KEY        take this hunk of the preprocessed source from the bad build
     record          this is the build that --good gave, so make the unit as it asks
     -FLAG           add this flag

   An empty line and the plugin's plan may follow. Nothing here is freed. */
#ifndef INSTR_TOOLS_STAND_IN_WORKSPACE_H
#define INSTR_TOOLS_STAND_IN_WORKSPACE_H

#include "base/words.h"
#include "base/files.h"

#define WORKSPACE_PREFIX "instr-blame-"
#define RECORDED "recorded"
#define SYSTEM_HUNKS "system"

extern const char *workspace;

static inline const char *or_else(const char *text, const char *other) {
  return text ? text : other;
}

char *workspace_path(const char *folder, const char *name);
char *hash_of_text(const char *text);
char *hash_of_bytes(struct span bytes);

struct plan {
  const char *baseline; /* or NULL */
  bool is_good, is_portable, is_recording;
  struct words swaps, hunks, flags;
  const char *steering; /* the plugin's plan, or "" */
};

struct plan plan_parse(const char *text);

/* One compile or link. */
struct step {
  const char *unit;    /* a whole path */
  const char *command; /* its name in commands/ */
  const char *plan;    /* the hash of its text */
  const char *result;  /* the stem of a compile's files in cache/; "" for a link */
  const char *code;    /* the hash of the assembly */
  const char *ending;  /* one of the below */
  const char *output;  /* what the driver makes of it */
  const char *seconds;
};

#define ENDED_CACHED "cached"
#define ENDED_DONE "done"
#define ENDED_REFUSED "refused"
#define ENDED_CRASHED "crashed"

bool has_ended(const struct step *step, const char *ending);
void step_append(const char *path, const struct step *step);
struct step *steps_read(const char *path, size_t *count);

struct command {
  const char *folder;
  const char *program;    /* the real cc1, collect2 or the like */
  struct words arguments; /* without -o */
  struct words environment;
};

void command_save(const char *name, const struct command *command);
struct command command_load(const char *name);
/* `start` is a name and "=". The result is "" if the environment has no such variable. */
const char *command_variable(const struct command *command, const char *start);
/* The driver and its options. */
struct words command_of_driver(const struct command *command);
/* NULL if there is none. */
const char *command_source(const struct command *command);
/* Whether the argument after this one is its value. */
bool command_takes_value(const struct command *command, const char *option);
bool command_has(const struct command *command, const char *prefix);
bool command_runs(const struct command *command, const char *program);
static inline bool compiles_fortran(const struct command *command) {
  return command_runs(command, "f951");
}
const char *command_path(const struct command *command, const char *path);

/* Where the object is, once that assembler's command has run on the code with that hash. */
char *cached_object(const char *command, const char *code);
/* The first input of a cached compile that has changed since, or NULL. */
const char *changed_input(const char *stem);
/* Changes whenever the file does. It is "" for what is not a regular file. */
const char *stamp_of(const char *path);

/* Whether both exist, and the first was last changed after the second. */
bool has_changed_since(const char *path, const char *other);

/* Whether the system's packages own the file, so that it is no part of the code under test. */
bool is_system_file(const char *path);

/* It never shows a reader part of the file. Exits if it cannot write. */
void replace_file(const char *path, struct span bytes);
/* A file of words, each ended by a zero byte. */
struct words read_words(const char *path);
void append_words(const char *path, struct words words);

#endif
