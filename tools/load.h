/* Reads a RUN: a run folder, one live data file, or a JSON report. */
#ifndef INSTR_TOOLS_LOAD_H
#define INSTR_TOOLS_LOAD_H

#include "profile/snapshot.h"

#define DEFAULT_RUN "instr.out/latest"

/* Adds all that can be read. Returns false, having named each file and its
   fault on stderr, if anything could not. */
bool load_run(struct snapshot *snapshot, const char *path);

/* The same for a folder that may hold no data at all. Adds the number of live
   data files in it to *file_count. */
bool load_folder(struct snapshot *snapshot, const char *path, size_t *file_count);

/* load_json.c: adds the whole report, or names its fault and adds nothing. */
bool load_json_report(struct snapshot *snapshot, const char *path);

#endif
