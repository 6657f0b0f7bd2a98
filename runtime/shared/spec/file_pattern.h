/* Patterns for source files, as the plugin and the command read them. */
#ifndef INSTR_SPEC_FILE_PATTERN_H
#define INSTR_SPEC_FILE_PATTERN_H

#include "shared/spec/pattern.h"

/* As pattern_parse, but a folder stands for all that is in it, and `./` and `../` start from each
   of `folders`: absolute paths, up to a NULL. */
bool file_pattern_parse(struct pattern *pattern, struct span text, const char *const *folders,
                        struct arena *arena, struct parse_error *error);

/* The ways to write a path in the current folder. A pattern may match any. */
enum { GIVEN_PATH, NORMAL_PATH, BASE_NAME, ABSOLUTE_PATH, RELATIVE_PATH, FILE_SPELLING_COUNT };
struct file_spellings {
  const char *paths[FILE_SPELLING_COUNT];
};
struct file_spellings spell_file(const char *path, const char *current_folder, struct arena *arena);

#endif
