/* Reads a RUN: a run folder, one live data file, or a JSON report. */
#ifndef INSTR_TOOLS_LOAD_LOAD_H
#define INSTR_TOOLS_LOAD_LOAD_H

#include "shared/base/file_names.h"
#include "shared/rows/reader.h"

#define DEFAULT_RUN ALL_RUNS "/" LATEST_RUN

/* Adds all that can be read. Returns false, having named each file and its
   fault on stderr, if anything could not. */
bool load_run(struct snapshot *snapshot, const char *path);

/* The same for several runs, or for DEFAULT_RUN if there are none. It sorts
   `paths`, so that their order cannot show in the result. */
bool load_runs(struct snapshot *snapshot, char **paths, size_t count);

/* The same, but it also fails if a process has left a report and its live data is gone. */
bool load_whole_runs(struct snapshot *snapshot, char **paths, size_t count);

/* As load_runs, but each live data file or JSON report gets a finished snapshot of
   its own, which lasts for the visit. */
typedef void part_visitor(struct snapshot *part, void *context);
bool load_each_part(char **paths, size_t count, part_visitor *visit, void *context);
/* The same, but much faster for a large program: a live data file gives no row for what did not
   run, and no facts of the build. */
bool load_each_part_that_ran(char **paths, size_t count, part_visitor *visit, void *context);

bool is_live_data_name(const char *name);

/* As load_run, for a folder that may hold no data at all. Adds the number of live
   data files in it to *file_count. */
bool load_folder(struct snapshot *snapshot, const char *path, size_t *file_count);

/* As load_run, but it prints nothing. Returns NULL, or the first fault, for the caller to free. */
char *load_run_quietly(struct snapshot *snapshot, const char *path);

/* load_json.c: adds the whole report and returns NULL, or adds nothing and returns its fault,
   for the caller to free. */
char *load_json_report(struct snapshot *snapshot, const char *path, bool quiet);

/* The same for any JSON. The caller owns *report. */
struct json_t;
char *parse_json_file(struct json_t **report, const char *path, bool quiet);

/* liveness.c: whether a process that has recorded no end is running or has died. For any other,
   and for one that cannot be seen from here, it gives STATE_UNKNOWN. */
process_probe probe_process;
/* Whether its pid is one of this host and this pid namespace. */
bool is_pid_meaningful(const struct profile_header *header);

#endif
