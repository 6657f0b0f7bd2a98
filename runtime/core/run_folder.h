/* Chooses and creates the run folder, and puts whole files into it. */
#ifndef INSTR_CORE_RUN_FOLDER_H
#define INSTR_CORE_RUN_FOLDER_H

#include "common/arena.h"
#include "profile/format.h"

/* Paths are absolute, since the program may change directory. */
struct run_folder {
  const char *start_folder; /* the working directory at the start, or "" */
  const char *path;
};

/* These need the lock, and return 0 or an errno value. */

/* Sets `path` even when it fails. */
int run_folder_create(struct run_folder *folder, const struct profile_header *header);

/* The path of a process's files, without a suffix. No other process has it. */
const char *run_folder_stem(const struct run_folder *folder, const struct profile_header *header);

/* Makes the folder for snapshots, and sets *stem to the path of one, without a suffix. */
int run_folder_snapshot_stem(const struct run_folder *folder, const char *name, struct arena *arena,
                             const char **stem);

/* Has `fill` write a new file, then renames that to `path`. So a reader never
   sees part of a file, and a link planted at `path` is replaced, not followed. */
int replace_file(const char *path, int (*fill)(long file, void *context), void *context);

#endif
