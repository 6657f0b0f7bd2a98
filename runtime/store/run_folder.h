/* Chooses and creates the run folder, and puts whole files into it. No file is ever
   written through a link that is found there. */
#ifndef INSTR_STORE_RUN_FOLDER_H
#define INSTR_STORE_RUN_FOLDER_H

#include "shared/base/arena.h"
#include "shared/base/file_names.h"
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

#endif
