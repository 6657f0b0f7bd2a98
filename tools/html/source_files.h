/* The source files that a snapshot names, and the text of those that belong to its run. */
#ifndef INSTR_TOOLS_HTML_SOURCE_FILES_H
#define INSTR_TOOLS_HTML_SOURCE_FILES_H

#include "html.h"

struct source_file {
  const char *path; /* the snapshot's */
  size_t index;
  const char *problem;             /* why source_file_read gave no text; otherwise empty */
  uint64_t modified;               /* microseconds since 1970 */
  struct function_name *functions; /* that the run places in it */
  bool is_compiled;                /* the run says that the compiler read it */
};

/* It starts with only its options. The caller frees the arena. */
struct source_files {
  const struct html_options *options;
  struct arena arena;
  struct table table;
  const char *project; /* the real path of the work tree, or of the current folder; or NULL */
  size_t bytes_read;
  size_t refused; /* files that nothing shows to be the run's source */
};

/* Lists the files, with the most called first. Returns false when out of memory. */
bool source_files_gather(struct source_files *files, const struct snapshot *snapshot);
/* Returns NULL for a row that has no file. */
const struct source_file *source_files_find(const struct source_files *files, const char *path);
/* Returns the text, which the caller frees, or sets file->problem and returns NULL. */
char *source_file_read(struct source_files *files, struct source_file *file);

#endif
