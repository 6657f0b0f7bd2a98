/* The temporary folder through which `instr blame` and its stand-ins for the compiler talk.

     bin/        cc1, cc1plus and as: links to instr-gcc. COMPILER_PATH leads GCC here.
     plans/      how to compile each source, under the hash of its path; `default` for the rest
     commands/   what is needed to run a compile again outside the build
     cache/      what each compile and assembly gave
     journal     a `struct compile` for each compile since the file was last removed
     tainted     the files that were made under any plan but the plain one

   A plan is GCC flags, one a line, then an empty line and the plugin's plan if there is one.
   Nothing here is freed. */
#ifndef INSTR_TOOLS_BLAME_WORKSPACE_H
#define INSTR_TOOLS_BLAME_WORKSPACE_H

#include "base/words.h"
#include "base/files.h"

#define WORKSPACE_PREFIX "instr-blame-"

extern const char *workspace;

char *workspace_path(const char *folder, const char *name);
char *name_of_hash(uint64_t hash);

struct compile {
  const char *source;  /* a real path */
  const char *command; /* its name in commands/ */
  const char *plan;    /* the hash of its text */
  const char *result;  /* the stem of its files in cache/ */
  const char *code;    /* the hash of the assembly */
  const char *ending;  /* one of the below */
  const char *output;  /* what the driver makes of it */
  const char *target;  /* what make knows that by, if it is another file; or "" */
};

#define ENDED_CACHED "cached"
#define ENDED_COMPILED "compiled"
#define ENDED_REFUSED "refused"
#define ENDED_CRASHED "crashed"

void journal_add(const struct compile *compile);
/* Empties it. */
struct compile *journal_take(size_t *count);

struct command {
  const char *folder;
  const char *compiler;   /* the real cc1 */
  struct words arguments; /* without -o */
  struct words environment;
};

void command_save(const char *name, const struct command *command);
struct command command_load(const char *name);
/* The driver and its options. */
struct words command_of_driver(const struct command *command);
/* NULL if there is none. */
const char *command_source(const struct command *command);
bool command_has(const struct command *command, const char *prefix);

/* It never shows a reader part of the file. Exits if it cannot write. */
void replace_file(const char *path, struct span bytes);
/* A file of words, each ended by a zero byte. */
struct words read_words(const char *path);

#endif
