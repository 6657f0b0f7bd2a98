#include "shared/spec/programs.h"

#include "shared/spec/pattern.h"

#include <string.h>

static void keep_file_names(struct alternative *list) {
  for (; list; list = list->next)
    for (const char *slash; (slash = strchr(list->expression, '/'));)
      list->expression = slash + 1;
}

static enum program_match match_item(struct span item, const char *name, struct arena *scratch,
                                     struct parse_error *error) {
  struct pattern pattern;
  if (!pattern_parse(&pattern, item, scratch, error))
    return PROGRAM_LIST_IS_BAD;
  keep_file_names(pattern.alternatives);
  keep_file_names(pattern.words);
  return pattern_matches(&pattern, name)        ? PROGRAM_MATCHES
         : pattern_matches_word(&pattern, name) ? PROGRAM_MATCHES_A_WORD
                                                : PROGRAM_DIFFERS;
}

enum program_match match_program(const char *list, const char *name, struct parse_error *error) {
  /* A program's name may hold a comma or a bracket. */
  enum program_match best = strcmp(list, name) == 0 ? PROGRAM_MATCHES : PROGRAM_DIFFERS;
  struct arena scratch = {0};
  struct span rest = span_of(list);
  for (struct span item; best != PROGRAM_MATCHES && span_next_item(&rest, &item);) {
    enum program_match match = match_item(item, name, &scratch, error);
    best = match > best ? match : best;
  }
  arena_free(&scratch);
  return best;
}

bool is_system_path(const char *path) {
  static const char folders[][16] = {
      "/bin/",       "/sbin/",       "/lib/",         "/lib32/",        "/lib64/",
      "/libx32/",    "/usr/bin/",    "/usr/sbin/",    "/usr/lib/",      "/usr/lib32/",
      "/usr/lib64/", "/usr/libx32/", "/usr/libexec/", "/usr/local/bin/"};
  for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
    if (strncmp(path, folders[i], strlen(folders[i])) == 0)
      return true;
  return false;
}
