/* The names of run folders and of the files in them. */
#ifndef INSTR_BASE_FILE_NAMES_H
#define INSTR_BASE_FILE_NAMES_H

#include "shared/base/sink.h"

#define ALL_RUNS "instr.out"
#define LATEST_RUN "latest"

/* Room for any one of these. */
enum { FILE_NAME_SIZE = 256 };

/* `started` is in microseconds since 1970. */

/* A new folder's name within ALL_RUNS. */
void write_run_name(struct sink *name, const char *program, long pid, uint64_t started);
/* The name of a process's files, without a suffix. No other process has it. */
void write_stem(struct sink *name, const char *program, const char *host, long pid,
                uint64_t started);

/* Keeps file names short, visible and harmless in a shell. */
void write_name_part(struct sink *name, const char *text);

#endif
