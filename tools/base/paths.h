/* Where a file is, as seen from the user's folder. */
#ifndef INSTR_TOOLS_BASE_PATHS_H
#define INSTR_TOOLS_BASE_PATHS_H

#include "shared/render/report.h"
#include "shared/spec/file_pattern.h"

/* As it was at the first call. */
const char *current_folder(void);
/* False if `folder` is NULL. */
bool is_below(const char *path, const char *folder);
/* The top of the work tree that we are in, or else the current folder. It is NULL if that would be
   the home folder or one above it. */
const char *find_project(struct arena *arena);

/* Whether a file pattern matches some spelling of a path from `folder`, or what follows any slash
 * in `tail`. */
typedef bool pattern_test(const struct pattern *, const char *);
bool file_matches(pattern_test *test, const struct pattern *pattern, const char *path,
                  const char *folder, const char *tail);

#endif
