/* Chooses and creates the run folder, and puts whole files into it. No file is ever
   written through a link that is found there. */
#ifndef INSTR_STORE_RUN_FOLDER_H
#define INSTR_STORE_RUN_FOLDER_H

#include "shared/base/arena.h"
#include "shared/base/sink.h"
#include "shared/rows/format.h"

/* Paths are absolute, since the program may change directory. */
struct run_folder {
  const char *start_folder; /* the working directory at the start, or "" */
  const char *path;
  bool chosen; /* by the user, so it may itself be a link */
};

struct new_file {
  const char *subfolder; /* made if need be; or NULL */
  const char *name;
  int (*fill)(long file, void *context);
  void *context;
  const char *writer; /* if other processes may write this file too, the stem of our own names */
  bool replaces;      /* a file of that name is known to be there */
};

/* These need the lock, and return 0 or an errno value. */

/* Sets `path` even when it fails. */
int run_folder_choose(struct run_folder *folder, const struct profile_header *header);

/* Adds a process's first file. If the folder is new, it appears with the file already in
   it, so that a kill at any moment leaves no run that cannot be read, and git is told to
   ignore it. */
int run_folder_create(const struct run_folder *folder, const struct new_file *file);

/* Writes under another name first, so a reader never sees part of a file. */
int run_folder_put(const struct run_folder *folder, const struct new_file *file,
                   struct arena *scratch);

/* The name of a process's files, without a suffix. No other process has it. */
void write_stem(struct sink *name, const struct profile_header *header, long pid, uint64_t started);

/* Keeps file names short, visible and harmless in a shell. */
void write_name_part(struct sink *name, const char *text);
enum { FILE_NAME_SIZE = 256 };

#endif
