/* The source files that a snapshot names, and their text. Not thread-safe. */
#ifndef INSTR_TOOLS_EXPORT_HTML_SOURCES_H
#define INSTR_TOOLS_EXPORT_HTML_SOURCES_H

#include "profile/snapshot.h"

struct source_file {
  const char *path; /* the snapshot's */
  size_t index;
  const char *problem; /* why source_file_read gave no text; otherwise empty */
  uint64_t modified;   /* microseconds since 1970 */
};

/* A zeroed set is empty. The caller frees the arena. */
struct source_files {
  struct arena arena;
  struct table table;
  size_t bytes_read;
};

/* Lists the files, with the most called first. Returns false when out of memory. */
bool source_files_gather(struct source_files *files, const struct snapshot *snapshot);

/* Returns NULL for a row that has no file. */
const struct source_file *source_files_find(const struct source_files *files, const char *path);

/* Returns the text, which the caller frees, or sets file->problem and returns NULL. */
char *source_file_read(struct source_files *files, struct source_file *file);

#endif
